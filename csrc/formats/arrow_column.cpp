#include "formats/arrow_column.hpp"

#include <cstdlib>

#include "formats/text.hpp"
#include "support/errors.hpp"
#include "support/limits.hpp"

namespace ocb {
namespace {

double units_per_second(char unit) {
  return unit == 'D' ? 1 / 86400.0 : unit == 'm' ? 1e3 : unit == 'u' ? 1e6 : unit == 'n' ? 1e9 : 1;
}

}  // namespace

ArrowColumn::Node::Node(const ArrowSchema& schema, const ArrowArray& its_array, size_t depth)
    : array(&its_array), name_hash(hash_name(schema.name ? schema.name : "")) {
  std::string_view format = schema.format;
  if (format[0] == 't' && format[1] != 'i') {
    per_second = units_per_second(format[2]);
    format = format == "tdD" || format == "tts" || format == "ttm" ? "i" : "l";
  }
  const auto read_as = [&]<class T>(std::string_view own, T) {
    if (format != own) return;
    type = Type::number;
    number = [](const Node& node, size_t at) { return static_cast<double>(node.item<T>(1, at)); };
  };
  read_as("c", int8_t{}), read_as("s", int16_t{}), read_as("i", int32_t{});
  read_as("C", uint8_t{}), read_as("S", uint16_t{}), read_as("I", uint32_t{});
  read_as("l", int64_t{}), read_as("L", uint64_t{}), read_as("f", 0.f), read_as("g", 0.0);
  if (format == "b") type = Type::boolean;
  if (format == "u" || format == "U") type = Type::text;
  if (format == "+l" || format == "+L" || format.starts_with("+w:")) type = Type::list;
  if (format.starts_with("+w:")) fixed_size = std::strtoul(schema.format + 3, nullptr, 10);
  if (format == "+s") type = Type::structure;
  if (format == "+m") type = Type::map;
  if (format == "+us:0,1") type = Type::either;
  has_wide_offsets = format == "U" || format == "+L";
  has_nulls = type != Type::null && type != Type::either && array->null_count && array->buffers[0];
  supported = (type != Type::null || format == "n") && format != "+w:0" && depth <= kDeepestNesting;
  if (!supported) return;
  if (schema.dictionary) {
    type = Type::dictionary;
    children.emplace_back(*schema.dictionary, *array->dictionary, depth);
    supported = format == "i" && children[0].type == Type::text;
  }
  for (int64_t at = 0; at < schema.n_children; ++at) {
    supported &=
        children.emplace_back(*schema.children[at], *array->children[at], depth + 1).supported;
  }
  if (supported && type == Type::map) supported = children[0].children[0].type == Type::text;
}

size_t ArrowColumn::Node::start(size_t at) const {
  if (fixed_size) return (array->offset + at) * fixed_size;
  return has_wide_offsets ? item<int64_t>(1, at) : item<int32_t>(1, at);
}

std::string_view ArrowColumn::Node::text(size_t at) const {
  return {static_cast<const char*>(array->buffers[2]) + start(at), start(at + 1) - start(at)};
}

[[gnu::noinline]] void ArrowColumn::Node::add(size_t at, uint64_t key, uint64_t tag_key,
                                              KeyedRows& rows) const {
  if (is_null(at)) return;
  if (rows.open_size() >= kMostNamedFeatures) {
    refuse("passes the limit of ", kMostNamedFeatures, " features");
  }
  // The children of a structure or a union share its offset.
  const size_t shared = array->offset + at;
  switch (type) {
    case Type::null:
      return;
    case Type::boolean:
      return rows.add(key, bit(1, at));
    case Type::number: {
      const double count = number(*this, at);
      const double value = per_second < 1 ? std::round(count / per_second) : count / per_second;
      if (std::abs(value) > kLargestNumber) refuse("holds ", value, ", outside ±", kLargestNumber);
      return std::isnan(value) ? void() : rows.add(key, value);
    }
    case Type::text: {
      const auto feature = text_feature(key, tag_key, text(at));
      return rows.add(feature.key, feature.value);
    }
    case Type::dictionary:
      return children[0].add(item<int32_t>(1, at), key, tag_key, rows);
    case Type::either:
      return children[item<int8_t>(0, at)].add(shared, key, tag_key, rows);
    case Type::structure:
      for (const Node& child : children) {
        const uint64_t own = hash_pair(tag_key, child.name_hash);
        child.add(shared, own, own, rows);
      }
      return;
    case Type::list: {
      uint64_t place = before_items(key);
      for (size_t i = start(at); i < start(at + 1); ++i) children[0].add(i, ++place, key, rows);
      return;
    }
    case Type::map:
      for (size_t i = start(at); i < start(at + 1); ++i) {
        const Node& pairs = children[0];
        const size_t pair = pairs.array->offset + i;
        const uint64_t own = hash_pair(tag_key, hash_name(pairs.children[0].text(pair)));
        pairs.children[1].add(pair, own, own, rows);
      }
  }
}

// Plain text is most cells of most tables, and is spared the general way.
[[gnu::flatten]] void ArrowColumn::add_cell(size_t row, KeyedRows& rows) const {
  if (root_.type != Type::text || root_.is_null(row) || rows.open_size() >= kMostNamedFeatures) {
    return root_.add(row, key_, key_, rows);
  }
  const auto [key, value] = text_feature(key_, key_, root_.text(row));
  rows.add(key, value);
}

ArrowColumn::ArrowColumn(const ArrowSchema& schema, const ArrowArray& array, uint64_t key)
    : root_(schema, array, 1), key_(key) {
  if (!supported() || root_.type != Type::dictionary) return;
  const Node& texts = root_.children[0];
  if (texts.has_nulls || texts.array->length > array.length) return;
  for (int64_t at = 0; at < texts.array->length; ++at) {
    categories_.push_back(text_feature(key, key, texts.text(at)));
  }
}

}  // namespace ocb

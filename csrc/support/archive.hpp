// State in and out. A part names its fields once, in `serialize(Archive&)`, for both directions.
//
//   archive("count", count_);                  a number, a flag or an enum
//   archive("weights", weights_);              a vector or a fixed array of numbers
//   archive("model", model_, arguments...);    another part, or a vector of a few
//   archive.optional("bias", bias_);           left as it is if the stored part lacks it
//   archive.records("cells", cells_, Column{"row", &Cell::row}, Column{"sum", &Cell::sum});
//
// Fields are found by name, so their order is free. Loading refuses a missing or unknown one.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "support/errors.hpp"
#include "support/state.hpp"

namespace ocb {

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// A member of a record: a number, or a C array of numbers.
template <class Record, class Member>
struct Column {
  std::string_view name;
  Member Record::* member;
  bool optional = false;  // if it is absent, records keep their default; never the first column
};
// Clang deduces an aggregate's arguments only from version 17.
template <class Record, class Member>
Column(std::string_view, Member Record::*, bool = false) -> Column<Record, Member>;

// Moves through a stored array in C order. The caller must stay within its shape.
template <class T>
class ArrayCursor {
 public:
  ArrayCursor(char* data, bool loading) : next_(data), loading_(loading) {}

  // Saves or loads the next `count` values.
  void operator()(T* values, size_t count) {
    if (count == 0 || !next_) return;
    loading_ ? std::memcpy(values, next_, count * sizeof(T))
             : std::memcpy(next_, values, count * sizeof(T));
    next_ += count * sizeof(T);
  }

 private:
  char* next_;  // null while the state is only measured
  bool loading_;
};

class Archive {
 public:
  // Runs `fields(archive)` over a part of the state. Loading leaves the state unchanged.
  template <class Fields>
  static void over(State& part, bool loading, const Archive* parent, Fields fields) {
    Archive archive(part, loading, parent);
    fields(archive);
    archive.finish();
  }

  // About how many bytes `fields(archive)` would save.
  template <class Fields>
  static size_t measure(Fields fields) {
    State part;
    size_t bytes = 0;
    Archive archive(part, false, nullptr);
    archive.measured_ = &bytes;
    fields(archive);
    return bytes;
  }

  bool loading() const { return loading_; }
  // Lets this part, but none within it, leave out what a prediction without uncertainty does not
  // need. Never for state that is stored.
  void abridge() { is_abridged_ = true; }
  bool is_abridged() const { return is_abridged_; }

  // Every part is at version 1 until it says otherwise here, before its fields. Returns the version
  // that is stored, so that a part can still read its earlier forms. A later one is refused.
  uint64_t version(uint64_t current);

  template <class T, class... Arguments>
  void operator()(std::string_view name, T& value, const Arguments&... arguments) {
    scope(name, [&](Archive& inner) { value.serialize(inner, arguments...); });
  }

  template <Number T>
  void operator()(std::string_view name, T& value) {
    if constexpr (std::is_enum_v<T>) {
      auto code = static_cast<std::underlying_type_t<T>>(value);
      (*this)(name, code);
      value = static_cast<T>(code);
    } else if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(real(name, value));
    } else if constexpr (std::is_signed_v<T>) {
      value = static_cast<T>(integer(name, value, std::numeric_limits<T>::max()));
    } else {
      value = static_cast<T>(natural(name, value, std::numeric_limits<T>::max()));
    }
  }

  template <Number T, size_t kCount>
  void operator()(std::string_view name, T (&values)[kCount]) {
    array<T>(name, {kCount})(values, kCount);
  }

  template <Number T, size_t kCount>
  void operator()(std::string_view name, std::array<T, kCount>& values) {
    array<T>(name, {kCount})(values.data(), kCount);
  }

  template <class T, class Allocator, class... Arguments>
  void operator()(std::string_view name, std::vector<T, Allocator>& values,
                  const Arguments&... arguments) {
    if constexpr (Number<T>) {
      const size_t count = length(name, values.size());
      auto cursor = array<T>(name, {count});
      values.resize(count);
      cursor(values.data(), count);
    } else {
      State& list = field(name, State::Kind::list);
      if (loading_) values.clear();
      for (size_t i = 0; i < values.size(); ++i) list.add("", State::Kind::part);
      size_t at = 0;
      for (State& item : list.children) {
        T& value = loading_ ? values.emplace_back() : values[at++];
        over(item, loading_, this, [&](Archive& inner) { value.serialize(inner, arguments...); });
      }
    }
  }

  // For a field that a part has gained. Returns whether it was there.
  template <class T, class... Arguments>
  bool optional(std::string_view name, T& value, const Arguments&... arguments) {
    if (!has(name)) return false;
    (*this)(name, value, arguments...);
    return true;
  }
  // Always true when saving.
  bool has(std::string_view name) const { return !loading_ || find(name); }

  // A nested part whose fields `fields(archive)` names.
  template <class Fields>
  void scope(std::string_view name, Fields fields) {
    over(field(name, State::Kind::part), loading_, this, fields);
  }

  // A vector of records, as one array for each column.
  template <class Records, class First, class... Others>
  void records(std::string_view name, Records& rows, First first, Others... others) {
    scope(name, [&](Archive& table) {
      const size_t count = table.length(first.name, rows.size());
      if (loading_) rows.clear();
      table.column(rows, count, first), (table.column(rows, count, others), ...);
    });
  }

  // For values that are padded or scattered in memory. Loading checks the shape here, so call this
  // before taking memory for them.
  template <Number T>
  ArrayCursor<T> array(std::string_view name, std::initializer_list<size_t> shape) {
    static_assert(!std::is_same_v<T, bool>, "not every stored byte is a bool");
    const char type = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
    return {array_data(name, type, sizeof(T), {shape.begin(), shape.size()}), loading_};
  }
  // The stored array's first dimension or, when saving, `present`.
  size_t length(std::string_view name, size_t present) const;

  // States an invariant that later code relies on, so that damaged state cannot break it.
  void expect(bool holds) const {
    if (loading_ && !holds) reject("", "is inconsistent");
  }

 private:
  Archive(State& part, bool loading, const Archive* parent);

  template <class Records, class Record, class Member>
  void column(Records& rows, size_t count, Column<Record, Member> which) {
    if (which.optional && !has(which.name)) return;
    using T = std::remove_extent_t<Member>;
    constexpr size_t kWidth = std::max<size_t>(std::extent_v<Member>, 1);
    auto cursor = std::is_array_v<Member> ? array<T>(which.name, {count, kWidth})
                                          : array<T>(which.name, {count});
    rows.resize(count);
    for (Record& row : rows) cursor(reinterpret_cast<T*>(&(row.*which.member)), kWidth);
  }

  State* find(std::string_view name) const;
  State& field(std::string_view name, State::Kind kind);
  double real(std::string_view name, double value);
  uint64_t natural(std::string_view name, uint64_t value, uint64_t largest);
  int64_t integer(std::string_view name, int64_t value, int64_t largest);
  char* array_data(std::string_view name, char type, size_t item_size,
                   std::span<const size_t> shape);
  void finish() const;
  [[noreturn]] void reject(std::string_view name, const char* fault) const;

  State& part_;
  bool loading_;
  const Archive* parent_;
  size_t* measured_ = parent_ ? parent_->measured_ : nullptr;
  bool is_abridged_ = false;
  uint64_t known_version_ = 1, stored_version_ = 1;
  std::vector<const State*> read_;
};

template <class Part>
void save_state(Part& part, State& state) {
  Archive::over(state, false, nullptr, [&](Archive& archive) { part.serialize(archive); });
}

template <class Part>
State state_of(Part& part) {
  State state;
  save_state(part, state);
  return state;
}

// `part` is to be dropped if this throws.
template <class Part>
void restore(Part& part, const State& state) {
  Archive::over(const_cast<State&>(state), true, nullptr,
                [&](Archive& archive) { part.serialize(archive); });
}

}  // namespace ocb

// Encodes the cells of an Arrow array in place, as the same values in a dict would be.
#pragma once

#include <string_view>
#include <vector>

#include "core/keyed_rows.hpp"

namespace ocb {

// The layouts of Arrow's C data interface.
struct ArrowSchema {
  const char *format, *name, *metadata;
  int64_t flags, n_children;
  ArrowSchema **children, *dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};
struct ArrowArray {
  int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray **children, *dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

class ArrowColumn {
 public:
  // The array must be valid, and outlive this. Its features go under `key`.
  ArrowColumn(const ArrowSchema& schema, const ArrowArray& array, uint64_t key);

  // False if it holds a type that is left to the host language.
  bool supported() const { return root_.supported; }

  // Adds one cell's features to the open row.
  void add(size_t row, KeyedRows& rows) const {
    if (categories_.empty()) return add_cell(row, rows);
    if (root_.is_null(row)) return;
    const auto [key, value] = categories_[root_.item<int32_t>(1, row)];
    rows.add(key, value);
  }

 private:
  enum class Type { null, number, boolean, text, dictionary, list, structure, map, either };

  struct Node {
    Node(const ArrowSchema& schema, const ArrowArray& array, size_t depth);

    template <class T>
    T item(int buffer, size_t at) const {
      return static_cast<const T*>(array->buffers[buffer])[array->offset + at];
    }
    bool bit(int buffer, size_t at) const {
      at += array->offset;
      return static_cast<const uint8_t*>(array->buffers[buffer])[at / 8] >> at % 8 & 1;
    }
    bool is_null(size_t at) const { return has_nulls && !bit(0, at); }
    // Where a text's bytes or a list's items start.
    size_t start(size_t at) const;
    std::string_view text(size_t at) const;
    void add(size_t at, uint64_t key, uint64_t tag_key, KeyedRows& rows) const;

    const ArrowArray* array;
    Type type = Type::null;
    double (*number)(const Node&, size_t) = nullptr;
    double per_second = 1;  // for times
    size_t fixed_size = 0;  // for lists that have one
    bool supported = true, has_nulls = false, has_wide_offsets = false;
    uint64_t name_hash;
    std::vector<Node> children;
  };

  void add_cell(size_t row, KeyedRows& rows) const;

  Node root_;
  uint64_t key_;
  std::vector<KeyedRows::Entry> categories_;  // of a dictionary of text, each encoded once
};

}  // namespace ocb

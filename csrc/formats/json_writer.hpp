// Numbers as JSON, several times sooner than the host writes them.
#pragma once

#include <charconv>
#include <string>

namespace ocb {

// Each finite value takes the shortest text that reads back exactly.
inline std::string json_list(const double* values, size_t count) {
  std::string text = "[";
  for (size_t i = 0; i < count; ++i) {
    char digits[32];
    if (i > 0) text += ',';
    text.append(digits, std::to_chars(digits, std::end(digits), values[i]).ptr);
  }
  return text += ']';
}

// Numbers in [0, 1] with a comma and a space between them, each as Python would write it.
inline std::string listed_shares(const double* values, size_t count) {
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    char digits[32];
    if (i > 0) text += ", ";
    const bool is_tiny = values[i] > 0 && values[i] < 1e-4;
    const auto format = is_tiny ? std::chars_format::scientific : std::chars_format::fixed;
    const char* end = std::to_chars(digits, std::end(digits), values[i], format).ptr;
    text.append(digits, end - digits).append(end == digits + 1 ? ".0" : "");
  }
  return text;
}

}  // namespace ocb

#include "formats/padded_cells.hpp"

#include <cstdint>

namespace ocb {

bool has_padded_cells(std::string_view text, char delimiter) {
  // Without branches, so that the loop is vectorised.
  const auto starts_one = [mark = static_cast<uint8_t>(delimiter)](uint8_t before, uint8_t first,
                                                                   uint8_t second) -> uint8_t {
    // Line breaks, spaces and the quote come before all other letters.
    return ((before <= '"') | (before == mark)) & (first == '0') & (second >= '0') &
           (second != mark);
  };
  uint8_t found = text.size() > 1 && starts_one('\n', text[0], text[1]);
  for (size_t at = 2; at < text.size(); ++at)
    found |= starts_one(text[at - 2], text[at - 1], text[at]);
  return found;
}

}  // namespace ocb

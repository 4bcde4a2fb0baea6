// Finds cells of delimited text that start as 007 or 0x1F do, which Arrow would take for integers.
#pragma once

#include <string_view>

namespace ocb {

bool has_padded_cells(std::string_view text, char delimiter);

}  // namespace ocb

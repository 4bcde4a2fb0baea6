// How the engine reports failure.
#pragma once

#include <cstddef>
#include <sstream>
#include <stdexcept>
#include <string>

namespace ocb {

// Code supplied by the host language failed. The host keeps the error itself.
struct HostError : std::runtime_error {
  HostError() : std::runtime_error("a callback failed") {}
};

// Rejects bad input, with the parts joined as the message. Python sees a ValueError.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const Parts&... parts) {
  std::ostringstream message;
  message.precision(15);
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

// Names an argument, and its row if the call is a batch.
struct Where {
  static constexpr size_t kSingle = static_cast<size_t>(-1);

  const char* argument;
  size_t row = kSingle;

  friend std::ostream& operator<<(std::ostream& out, const Where& where) {
    out << where.argument;
    return where.row == kSingle ? out : out << " (row " << where.row << ")";
  }
};

}  // namespace ocb

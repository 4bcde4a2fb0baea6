#include "platform/system.hpp"

#include <charconv>
#include <random>
#include <string>

#if !defined(_WIN32)
#include <pthread.h>
#include <sys/mman.h>
#endif

// LLVM's library has from_chars for doubles since version 20, and Apple's since macOS 26.
#if defined(_LIBCPP_VERSION) && !defined(_WIN32)
#define OCB_PARSE_BY_STRTOD
#include <locale.h>

#include <cerrno>
#include <cmath>
#include <cstdlib>
#endif
#if defined(__APPLE__)
#include <xlocale.h>
#endif

namespace ocb {

#if defined(_WIN32)
bool on_fork(void (*)(), void (*)()) { return false; }
#else
bool on_fork(void (*before)(), void (*in_child)()) {
  return pthread_atfork(before, nullptr, in_child) == 0;
}
#endif

uint64_t fresh_seed() {
#if defined(_WIN32)
  std::random_device device;
#else
  // The default source may be the processor's own, which is faulty on some models.
  std::random_device device("/dev/urandom");
#endif
  return uint64_t{device()} << 32 | device();
}

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] size_t bytes) {
#if defined(MADV_HUGEPAGE)
  const auto start = (reinterpret_cast<uintptr_t>(data) + kHugePageBytes - 1) & -kHugePageBytes;
  const auto end = (reinterpret_cast<uintptr_t>(data) + bytes) & -kHugePageBytes;
  if (start < end) madvise(reinterpret_cast<void*>(start), end - start, MADV_HUGEPAGE);
#endif
}

bool parse_double(std::string_view text, double& value) {
#if defined(OCB_PARSE_BY_STRTOD)
  static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string copy(text);
  if (text[0] == '+' || copy.find_first_not_of("0123456789.eE+-") != copy.npos) return false;
  char* end;
  errno = 0;
  value = strtod_l(copy.c_str(), &end, plain);
  return *end == 0 && !(errno == ERANGE && (value == 0 || std::isinf(value)));
#else
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
#endif
}

}  // namespace ocb

// The one function of bcryptprimitives.dll that Rust's library calls, for versions of Wine
// before 9.
#include <windows.h>
// This needs windows.h first.
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) {
  return RtlGenRandom(data, (ULONG)size);
}

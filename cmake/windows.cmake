# On Windows the compiler is always the Clang in the package ziglang, a requirement of the build.
# MSVC has no vector extensions, and MinGW's GCC spills AVX registers to a misaligned stack.
# This one also links its C++ library in, so that the module needs no DLL but Python's and Windows'.
set(script [[
import pathlib, sysconfig, ziglang
print(pathlib.Path(*ziglang.__path__).as_posix(), sysconfig.get_platform(), sep=";", end="")
]])
execute_process(COMMAND "${Python_EXECUTABLE}" -X utf8 -c "${script}" OUTPUT_VARIABLE found
                ENCODING UTF8 COMMAND_ERROR_IS_FATAL ANY)
list(POP_FRONT found zig_folder python_platform)
find_program(zig zig PATHS "${zig_folder}" NO_DEFAULT_PATH NO_CACHE REQUIRED)

# With a target, Zig compiles for any CPU of that kind, and not for this machine's.
if(python_platform STREQUAL "win-amd64")
  set(target x86_64-windows-gnu)
elseif(python_platform STREQUAL "win-arm64")
  set(target aarch64-windows-gnu)
else()
  message(FATAL_ERROR "oraclecb needs a 64-bit Python, and this one is for ${python_platform}")
endif()
set(CMAKE_CXX_COMPILER "${zig}" c++ -target ${target})
# Zig compiles its libraries on first use, once for each choice of these, so CMake's checks of the
# compiler get the same as the module.
set(CMAKE_CXX_FLAGS_INIT "-O2 -s")
# Zig does not take this feature to follow from the others.
set(extra_avx512_flags -mevex512)
# Before 3.12, Python's headers define it for MSVC alone.
set(extra_python_definitions MS_WIN64=)

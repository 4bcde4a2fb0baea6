# On Windows the compiler is always the Clang in the package ziglang, a requirement of the build.
# MSVC has no vector extensions, and MinGW's GCC spills AVX registers to a misaligned stack.
# This one also links its C++ library in, so that the module needs no DLL but Python's and Windows'.
find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(
  COMMAND "${Python_EXECUTABLE}" -X utf8 -c
          "import pathlib, sysconfig, ziglang; print(pathlib.Path(*ziglang.__path__).as_posix(), sysconfig.get_platform(), sep=';', end='')"
  OUTPUT_VARIABLE found ENCODING UTF8 COMMAND_ERROR_IS_FATAL ANY)
list(POP_FRONT found zig_folder python_platform)

# With a target, Zig compiles for any CPU of that kind, and not for this machine's.
if(python_platform STREQUAL "win-amd64")
  set(target x86_64-windows-gnu)
elseif(python_platform STREQUAL "win-arm64")
  set(target aarch64-windows-gnu)
else()
  message(FATAL_ERROR "oraclecb needs a 64-bit Python, and this one is for ${python_platform}")
endif()
set(CMAKE_CXX_COMPILER "${zig_folder}/zig.exe" c++ -target ${target})
set(CMAKE_CXX_FLAGS_RELEASE_INIT -g0)
set(CMAKE_MODULE_LINKER_FLAGS_RELEASE_INIT -s)

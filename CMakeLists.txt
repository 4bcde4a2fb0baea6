cmake_minimum_required(VERSION 3.21...4.0)
if(CMAKE_HOST_WIN32 OR CMAKE_SYSTEM_NAME STREQUAL "Windows")
  include(cmake/windows.cmake)
endif()
project(oraclecb LANGUAGES CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "oraclecb needs GCC 12+ or Clang 14+, for their vector extensions")
endif()

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(Threads REQUIRED)
include(CheckCXXSymbolExists)
include(UseCython)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(csrc src/oraclecb/include)
# Fused multiply-adds are explicit, so that equal inputs round alike wherever they are inlined.
add_compile_options(-ffp-contract=off -fno-math-errno)
set(warnings -Wall -Wextra -Wno-psabi)

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS csrc/*.cpp)
file(GLOB kernel_sources CONFIGURE_DEPENDS csrc/kernels/*.cpp)
list(REMOVE_ITEM engine_sources ${kernel_sources})

add_library(engine OBJECT ${engine_sources})
target_compile_options(engine PRIVATE ${warnings})

cython_transpile(src/oraclecb/_core.pyx LANGUAGE CXX OUTPUT_VARIABLE bindings
                 CYTHON_ARGS --fast-fail -I ${PROJECT_SOURCE_DIR}/src)
python_add_library(_core MODULE "${bindings}" WITH_SOABI)
target_compile_definitions(_core PRIVATE NPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION
                                         ${extra_python_definitions})
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(_core PRIVATE engine Python::NumPy Threads::Threads)

set(paths baseline)
# The compiler is asked, since the machine that builds may be of another kind.
check_cxx_symbol_exists(__x86_64__ cstddef for_x86)
if(for_x86)
  list(APPEND paths avx2 avx512)
  set(avx2_flags -mavx2 -mfma -mbmi2 -mpopcnt)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl
                   -mprefer-vector-width=512 ${extra_avx512_flags})
endif()
foreach(path IN LISTS paths)
  add_library(kernels_${path} OBJECT ${kernel_sources})
  target_compile_definitions(kernels_${path} PRIVATE OCB_PATH=${path})
  target_compile_options(kernels_${path} PRIVATE ${warnings} ${${path}_flags})
  target_link_libraries(_core PRIVATE kernels_${path})
  list(APPEND kernel_objects $<TARGET_OBJECTS:kernels_${path}>)
endforeach()

# A Windows machine may have no nm.
if(CMAKE_NM)
  add_custom_command(
    TARGET _core PRE_LINK
    COMMAND Python::Interpreter ${PROJECT_SOURCE_DIR}/csrc/kernels/check_exports.py ${CMAKE_NM}
            ${kernel_objects}
    COMMAND_EXPAND_LISTS VERBATIM)
endif()

install(TARGETS _core DESTINATION oraclecb)

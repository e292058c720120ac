cmake_minimum_required(VERSION 3.22)
project(matrix VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# A run spends its time in child processes and on the disk, so a quick build is worth more than -O3.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")

# Files of one folder instantiate much the same templates, so compiling several as one halves a build. The names in
# their unnamed namespaces must differ. The lint compiles each file alone.
option(CMAKE_UNITY_BUILD "Compile several files as one" ON)

option(MATRIX_TESTS "Build the unit tests" OFF)
option(MATRIX_WERROR "Treat compiler warnings as errors" OFF)
option(MATRIX_FUZZ "Build the fuzzers; needs clang" OFF)
set(MATRIX_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

if(MATRIX_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS")
  add_compile_options(-fsanitize=${MATRIX_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${MATRIX_SANITIZE})
endif()
if(MATRIX_FUZZ)
  string(APPEND CMAKE_CXX_FLAGS_RELEASE " -fsanitize=fuzzer-no-link -ffunction-sections")
endif()

# Designated initializers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<$<BOOL:${MATRIX_WERROR}>:-Werror>)
# GCC 12 reports overlaps inside std::string that cannot happen (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# From GCC 13, a returned reference is taken to dangle whenever any argument is a temporary.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options(-Wno-dangling-reference)
endif()
# Only Boost's headers are needed, and CMake's own module finds those without Boost's package files.
if(POLICY CMP0167)
  cmake_policy(SET CMP0167 OLD)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

include(cmake/layers.cmake)
include(cmake/embed.cmake)

add_subdirectory(orchestrator)

if(MATRIX_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
if(MATRIX_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

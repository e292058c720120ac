# The library `tree_sitter`: tree-sitter and its grammar of Python. The systems that we build on have no package of the
# grammar, and runtimes that are too old for it, so both are compiled from their source packages on the default index.

set(MATRIX_DOWNLOADS "${PROJECT_SOURCE_DIR}/.tools/downloads" CACHE PATH
    "The folder for the source packages of cmake/tree_sitter.txt; put them there to build with no network")
set(runtime tree-sitter-0.25.2)
set(grammar tree_sitter_python-0.23.6)
set(unpacked "${PROJECT_BINARY_DIR}/outside")

foreach(package IN ITEMS ${runtime} ${grammar})
  if(NOT EXISTS "${MATRIX_DOWNLOADS}/${package}.tar.gz")
    find_package(Python REQUIRED COMPONENTS Interpreter)
    execute_process(
      COMMAND "${Python_EXECUTABLE}" -m pip download --quiet --no-deps --ignore-requires-python --no-binary
              tree-sitter,tree-sitter-python --dest "${MATRIX_DOWNLOADS}" -r "${CMAKE_CURRENT_LIST_DIR}/tree_sitter.txt"
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
  if(NOT EXISTS "${unpacked}/${package}")
    file(ARCHIVE_EXTRACT INPUT "${MATRIX_DOWNLOADS}/${package}.tar.gz" DESTINATION "${unpacked}")
  endif()
endforeach()

set(core "${unpacked}/${runtime}/tree_sitter/core/lib")
# The grammar's package leaves out the runtime's headers. Two names in those have changed since it was generated.
file(COPY "${core}/src/alloc.h" "${core}/src/array.h" "${core}/src/parser.h" "${core}/src/ts_assert.h"
     DESTINATION "${unpacked}/${grammar}/src/tree_sitter")
set_source_files_properties("${unpacked}/${grammar}/src/parser.c" PROPERTIES COMPILE_OPTIONS
                            "-Dversion=abi_version;-DTSFieldMapSlice=TSMapSlice;-Wno-incompatible-pointer-types")
add_library(tree_sitter STATIC "${core}/src/lib.c" "${unpacked}/${grammar}/src/parser.c" "${unpacked}/${grammar}/src/scanner.c")
target_include_directories(tree_sitter SYSTEM PUBLIC "${core}/include" PRIVATE "${core}/src")
target_compile_options(tree_sitter PRIVATE -O2 -DNDEBUG -w)
if(MATRIX_SANITIZE MATCHES "undefined" AND CMAKE_C_COMPILER_ID STREQUAL "Clang")
  # The grammar declares its scanner's constructor with `()`, and the runtime calls it through a pointer to `(void)`.
  target_compile_options(tree_sitter PRIVATE -fno-sanitize=function)
endif()
set_target_properties(tree_sitter PROPERTIES UNITY_BUILD OFF)

if(SKBUILD)
  install(FILES "${unpacked}/${runtime}/LICENSE" DESTINATION "${SKBUILD_METADATA_DIR}/licenses/tree-sitter")
  install(FILES "${unpacked}/${grammar}/LICENSE" DESTINATION "${SKBUILD_METADATA_DIR}/licenses/tree-sitter-python")
endif()

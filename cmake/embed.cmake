# matrix_embed(<target> <function> <glob>...)
#
# Compiles files into a target. The generated `const matrix::EmbeddedFiles& matrix::<function>()` maps each
# file's name to its bytes; declare it where it is used (see text/embedded.hpp).
function(matrix_embed target function)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(output "${PROJECT_BINARY_DIR}/embedded/${function}.cpp")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DFUNCTION=${function}" "-DFILES=${files}" "-DOUTPUT=${output}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${files} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  foreach(file IN LISTS FILES)
    cmake_path(GET file FILENAME name)
    file(SIZE "${file}" size)
    file(READ "${file}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND entries "      {\"${name}\", {\"${bytes}\", ${size}}},\n")
  endforeach()
  file(WRITE "${OUTPUT}"
       "#include \"text/embedded.hpp\"\n"
       "namespace matrix {\n"
       "const EmbeddedFiles& ${FUNCTION}() {\n"
       "  static const EmbeddedFiles files{\n${entries}  };\n"
       "  return files;\n"
       "}\n"
       "}\n")
endif()

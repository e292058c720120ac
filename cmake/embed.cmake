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
  set_source_files_properties("${output}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  set(entries "")
  set(symbols "")
  set(number 0)
  foreach(file IN LISTS FILES)
    cmake_path(GET file FILENAME name)
    file(SIZE "${file}" size)
    # The hash makes the text change with the file, which compiler caches do not look into.
    file(SHA256 "${file}" hash)
    math(EXPR number "${number} + 1")
    set(symbol "matrix_${FUNCTION}_${number}")
    string(APPEND symbols "// ${hash}\n"
           "asm(R\"(.pushsection .rodata\n.global ${symbol}\n.hidden ${symbol}\n"
           "${symbol}: .incbin \"${file}\"\n.popsection)\");\n"
           "extern \"C\" const char ${symbol}[];\n")
    string(APPEND entries "      {\"${name}\", {${symbol}, ${size}}},\n")
  endforeach()
  file(WRITE "${OUTPUT}"
       "#include \"text/embedded.hpp\"\n"
       "${symbols}"
       "namespace matrix {\n"
       "const EmbeddedFiles& ${FUNCTION}() {\n"
       "  static const EmbeddedFiles files{\n${entries}  };\n"
       "  return files;\n"
       "}\n"
       "}\n")
endif()

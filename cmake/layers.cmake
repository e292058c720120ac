# matrix_layer(<folder> [USES <folder>...] [OUTSIDE <library>...])
#
# Makes the library of one source folder from its .cpp files. USES names folders that are made already, and the
# build fails if a file includes a header of any other. OUTSIDE libraries are private: they stay in this folder.
# A folder under commands/ may not name another one there.
function(matrix_layer folder)
  cmake_parse_arguments(ARG "" "" "USES;OUTSIDE" ${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME here)
  set(root "${CMAKE_CURRENT_SOURCE_DIR}")
  if(here STREQUAL folder)
    cmake_path(GET root PARENT_PATH root)
  endif()
  string(REPLACE "/" "_" name "matrix_${folder}")
  set(libraries ${ARG_USES})
  list(TRANSFORM libraries REPLACE "/" "_")
  list(TRANSFORM libraries PREPEND "matrix_")
  if(folder MATCHES "^commands/" AND ARG_USES MATCHES "(^|;)commands/")
    message(FATAL_ERROR "${folder} uses another command; what they share belongs in analysis/ or session/")
  endif()
  foreach(library IN LISTS libraries)
    if(NOT TARGET ${library})
      message(FATAL_ERROR "${folder} uses ${library}, which is not above it")
    endif()
  endforeach()

  file(GLOB_RECURSE files CONFIGURE_DEPENDS "${root}/${folder}/*.[ch]pp")
  set(checked "${PROJECT_BINARY_DIR}/${name}.checked")
  add_custom_command(
    OUTPUT "${checked}"
    COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${folder}" "-DUSES=${ARG_USES}" "-DFILES=${files}" "-DROOT=${root}"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${checked}"
    DEPENDS ${files} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMENT "Checking the includes of ${folder}"
    VERBATIM)
  list(FILTER files EXCLUDE REGEX "(/main\\.cpp|\\.hpp)$")
  add_library(${name} STATIC ${files} "${checked}")
  set_property(GLOBAL APPEND PROPERTY MATRIX_LAYERS ${name})
  target_include_directories(${name} PUBLIC "${root}")
  target_link_libraries(${name} PUBLIC ${libraries} fmt::fmt PRIVATE ${ARG_OUTSIDE})
  if(folder STREQUAL "text")
    target_precompile_headers(${name} PRIVATE "${PROJECT_SOURCE_DIR}/cmake/common_headers.hpp")
  elseif(TARGET matrix_text)
    target_precompile_headers(${name} REUSE_FROM matrix_text)
  endif()
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
  string(REPLACE ";" "|" allowed "${FOLDER};${USES}")
  foreach(file IN LISTS FILES)
    file(STRINGS "${file}" lines REGEX "^ *# *include")
    foreach(line IN LISTS lines)
      string(REGEX MATCH "([<\"])([^>\"]+)" ignored "${line}")
      set(header "${CMAKE_MATCH_2}")
      if(CMAKE_MATCH_1 STREQUAL "<" AND NOT EXISTS "${ROOT}/${header}" AND NOT EXISTS "${ROOT}/../${header}")
        continue()
      endif()
      if(NOT header MATCHES "^(${allowed})/" OR header MATCHES "\\.\\.")
        message(SEND_ERROR "${file} includes ${header}, whose folder ${FOLDER} does not name under USES")
      endif()
    endforeach()
  endforeach()
endif()

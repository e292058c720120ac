# matrix_layer(<folder> [USES <folder>...] [OUTSIDE <library>...])
#
# Makes the library of one source folder from its .cpp files. Its headers are reached as "<folder>/x.hpp"
# through an include root that holds nothing else, so including a folder that USES does not name fails to
# compile. OUTSIDE libraries are private: they stay in this folder.
function(matrix_layer folder)
  cmake_parse_arguments(ARG "" "DIRECTORY" "USES;OUTSIDE" ${ARGN})
  if(NOT ARG_DIRECTORY)
    set(ARG_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
  endif()
  string(REPLACE "/" "_" name "matrix_${folder}")
  list(TRANSFORM ARG_USES REPLACE "/" "_")
  list(TRANSFORM ARG_USES PREPEND "matrix_")

  set(root "${PROJECT_BINARY_DIR}/layers/${name}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${root}/${parent}")
  file(CREATE_LINK "${ARG_DIRECTORY}" "${root}/${folder}" SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${ARG_DIRECTORY}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  set_property(GLOBAL APPEND PROPERTY MATRIX_LAYERS ${name})
  target_include_directories(${name} PUBLIC "${root}")
  target_link_libraries(${name} PUBLIC ${ARG_USES} fmt::fmt PRIVATE ${ARG_OUTSIDE})
endfunction()

matrix_layer(reports DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" USES model)

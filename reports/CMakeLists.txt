find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)

matrix_layer(reports DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" USES model OUTSIDE pugixml::pugixml ZLIB::ZLIB)
matrix_embed(matrix_reports page_files page/*.mustache page/*.css page/*.js)

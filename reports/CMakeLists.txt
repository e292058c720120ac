find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)

matrix_layer(reports USES text packages model gpu history cover OUTSIDE pugixml::pugixml ZLIB::ZLIB)
matrix_embed(matrix_reports page_files page/*.mustache page/*.css page/*.js)

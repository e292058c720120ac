find_package(pugixml REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

matrix_layer(reports USES text packages model gpu history cover OUTSIDE pugixml::pugixml ZLIB::ZLIB PkgConfig::utf8proc)
matrix_embed(matrix_reports page_files page/*.mustache page/*.css page/*.js)

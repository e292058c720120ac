# A folder may use those above it. Each outside library is named once, by the folder that wraps it.

find_package(nlohmann_json 3.11 REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(yaml-cpp REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(git2 REQUIRED IMPORTED_TARGET libgit2)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(binary REQUIRED IMPORTED_TARGET libelf libzip)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)

matrix_layer(model OUTSIDE nlohmann_json::nlohmann_json)

matrix_layer(system/files USES model)
matrix_layer(system/binary USES system/files OUTSIDE PkgConfig::binary)

matrix_layer(diagnose USES model)

matrix_layer(steps/inspect USES system/binary)

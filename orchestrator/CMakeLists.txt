# A folder may use those above it, and names each one. Each outside library is named once, by the folder that wraps it.

find_package(nlohmann_json 3.11 REQUIRED)
find_package(Boost 1.81 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(yaml-cpp REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(Iconv REQUIRED)
pkg_check_modules(git2 REQUIRED IMPORTED_TARGET libgit2)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(binary REQUIRED IMPORTED_TARGET libelf libdw libzip)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
include("${PROJECT_SOURCE_DIR}/cmake/tree_sitter.cmake")

matrix_layer(text)
matrix_layer(mangling USES text)
matrix_layer(packages USES text)
matrix_layer(model USES text mangling packages OUTSIDE nlohmann_json::nlohmann_json)
matrix_layer(imports USES text packages model)
matrix_embed(matrix_imports import_tables "${CMAKE_CURRENT_SOURCE_DIR}/imports/standard_modules.txt")

matrix_layer(system/parser USES text imports OUTSIDE tree_sitter)
matrix_layer(system/files USES text model OUTSIDE Iconv::Iconv)
matrix_layer(system/signals)
matrix_layer(system/process USES text model system/files system/signals OUTSIDE Boost::headers
             Threads::Threads)
matrix_layer(system/git USES text packages model system/files OUTSIDE PkgConfig::git2)
matrix_layer(system/fetch USES text model system/files system/signals OUTSIDE PkgConfig::curl)
matrix_layer(system/cache USES text model system/files system/signals OUTSIDE OpenSSL::Crypto)
matrix_layer(system/binary USES text mangling model system/files OUTSIDE PkgConfig::binary PkgConfig::zstd)
matrix_layer(system/tar USES text system/files system/signals system/binary OUTSIDE PkgConfig::archive)

matrix_layer(gpu USES text packages model)
matrix_embed(matrix_gpu gpu_tables "${CMAKE_CURRENT_SOURCE_DIR}/gpu/*.tsv")
matrix_layer(fixes USES text packages model)
matrix_embed(matrix_fixes fix_tables "${CMAKE_CURRENT_SOURCE_DIR}/fixes/*.tsv")
matrix_layer(spec USES text packages model gpu system/files OUTSIDE yaml-cpp)
matrix_embed(matrix_spec shipped_recipes "${PROJECT_SOURCE_DIR}/recipes/*.yaml")
matrix_embed(matrix_spec shipped_matrices "${PROJECT_SOURCE_DIR}/matrices/*.yaml")
matrix_layer(abi USES text mangling packages model system/binary)
matrix_embed(matrix_abi abi_tables "${CMAKE_CURRENT_SOURCE_DIR}/abi/*.tsv")
matrix_layer(torchdb USES text packages model imports system/files system/binary abi)
matrix_embed(matrix_torchdb shipped_torches "${PROJECT_SOURCE_DIR}/torches/*.torch")
matrix_layer(diagnose USES text mangling packages model gpu fixes abi)
# Its `using namespace` must not reach other files.
set_source_files_properties(diagnose/explain.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
matrix_layer(engine USES packages model OUTSIDE Threads::Threads)
matrix_layer(history USES text packages model)
matrix_layer(cover USES packages model OUTSIDE Boost::headers)
matrix_layer(store USES text model system/files system/cache history OUTSIDE SQLiteCpp SQLite::SQLite3)
matrix_layer(cluster USES model system/signals system/process)

matrix_layer(services/tools USES text packages model system/signals system/process system/fetch system/cache)
matrix_layer(services/host USES packages model gpu system/files engine services/tools OUTSIDE ${CMAKE_DL_LIBS})
matrix_layer(services/probe USES text model system/files system/cache engine services/tools)
matrix_embed(matrix_services_probe agent_files "${CMAKE_CURRENT_SOURCE_DIR}/services/probe/agent/*.py")
matrix_layer(services/project_files USES text packages model system/files system/process gpu spec services/tools
             OUTSIDE tomlplusplus::tomlplusplus)
matrix_layer(services/credentials USES packages engine services/tools services/project_files)
matrix_layer(services/lock USES model system/cache engine)
matrix_layer(services/pythons USES packages model engine services/tools services/probe)
matrix_layer(services/mirrors USES system/git services/tools services/lock)
matrix_layer(services/resolve USES packages model services/tools services/project_files services/credentials
             services/lock services/pythons)
matrix_layer(services/axes USES packages model system/git engine services/pythons services/mirrors services/resolve)
matrix_layer(services/scan USES text packages model imports system/parser system/files system/signals system/fetch
             system/cache system/binary system/tar abi torchdb engine services/tools services/project_files)
matrix_embed(matrix_services_scan scan_scripts "${CMAKE_CURRENT_SOURCE_DIR}/services/scan/scripts/*.py")
matrix_layer(services/trees USES text packages model imports system/signals system/fetch system/cache system/binary system/tar
             abi engine services/tools services/project_files services/scan)
matrix_layer(services/install USES packages model system/files system/signals system/fetch system/cache system/binary abi engine
             services/tools services/host services/pythons services/resolve)
matrix_layer(services/build USES text packages model system/files system/git system/cache system/binary fixes engine
             services/tools services/pythons services/mirrors services/resolve services/install)
matrix_embed(matrix_services_build canary_files "${PROJECT_SOURCE_DIR}/recipes/canary/*")
matrix_embed(matrix_services_build build_scripts "${CMAKE_CURRENT_SOURCE_DIR}/services/build/scripts/*")
matrix_layer(analysis/analyzer USES imports system/parser abi torchdb diagnose engine services/tools services/scan)
matrix_layer(services/execute USES packages model system/files system/cache system/signals fixes torchdb diagnose engine services/tools
             services/probe services/scan services/install services/build analysis/analyzer)

matrix_layer(analysis/check USES imports mangling packages system/signals system/process abi torchdb diagnose engine
             services/tools services/host services/project_files services/pythons services/resolve services/scan
             services/axes services/install services/trees analysis/analyzer gpu system/files system/fetch system/tar)
matrix_layer(analysis/environment USES model imports diagnose engine services/tools services/host services/probe services/scan
             analysis/analyzer)
matrix_layer(analysis/search USES packages model system/signals gpu fixes abi torchdb diagnose engine services/tools
             services/resolve services/scan services/trees analysis/check)
matrix_layer(analysis/compare USES packages model imports system/parser gpu abi diagnose services/scan analysis/check)
matrix_layer(session USES text model system/files system/signals spec diagnose history store services/host
             services/project_files services/pythons services/axes services/execute analysis/check)

# No command uses another.
matrix_layer(commands/bisect USES packages model system/git torchdb engine history services/axes services/scan
             analysis/check session)
matrix_layer(commands/cache USES model system/signals system/cache services/tools session)
matrix_layer(commands/check USES packages model spec diagnose history services/trees analysis/check analysis/search
             session)
matrix_layer(commands/compare USES packages model spec diagnose engine services/axes analysis/check analysis/compare
             session)
matrix_layer(commands/doctor USES packages model system/signals fixes spec torchdb diagnose services/tools services/host
             services/project_files services/trees services/scan analysis/check analysis/environment analysis/search session)
matrix_layer(commands/export USES packages model system/files system/signals system/cache system/binary fixes abi
             torchdb diagnose services/tools services/scan services/install session)
matrix_layer(commands/find USES model gpu fixes spec torchdb diagnose services/tools services/host
             services/project_files analysis/check analysis/environment analysis/search session)
matrix_layer(commands/init USES text packages model system/files fixes spec services/project_files services/resolve
             services/build session)
matrix_embed(matrix_commands_init workflow_files "${CMAKE_CURRENT_SOURCE_DIR}/commands/init/workflow.yml")
matrix_layer(commands/issue USES text model system/fetch)
matrix_layer(commands/plan USES model engine session)
matrix_layer(commands/run USES model system/signals system/cache engine history store cluster services/tools
             services/install analysis/search session)
matrix_layer(commands/shell USES model system/process spec session)
matrix_layer(commands/torchdb USES packages model torchdb services/scan services/install analysis/check session)
add_subdirectory("${PROJECT_SOURCE_DIR}/reports" "${PROJECT_BINARY_DIR}/reports")
matrix_layer(cli USES text model system/files system/signals system/process system/git gpu spec history store
             services/host services/mirrors services/build session commands/bisect commands/cache commands/check
             commands/compare commands/doctor commands/export commands/find commands/init commands/plan commands/run
             commands/shell commands/issue commands/torchdb reports OUTSIDE CLI11::CLI11)
# Each command has an `Arguments` and an `execute` of its own.
set_target_properties(matrix_cli PROPERTIES UNITY_BUILD OFF)
target_compile_definitions(matrix_cli PRIVATE MATRIX_VERSION="${PROJECT_VERSION}")
target_compile_definitions(matrix_session PRIVATE MATRIX_VERSION="${PROJECT_VERSION}")

add_executable(matrix cli/main.cpp)
target_link_libraries(matrix PRIVATE matrix_cli)
if(MATRIX_SANITIZE)
  target_sources(matrix PRIVATE "${PROJECT_SOURCE_DIR}/tests/known_leaks.cpp")
endif()
set_target_properties(matrix PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

if(SKBUILD)
  install(TARGETS matrix DESTINATION torch_matrix)
  set(data "${SKBUILD_DATA_DIR}/share")
else()
  install(TARGETS matrix)
  set(data share)
endif()
install(DIRECTORY "${PROJECT_SOURCE_DIR}/schemas" DESTINATION "${data}/matrix")
if(NOT CMAKE_CROSSCOMPILING)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:matrix>\" manual OUTPUT_FILE \"${PROJECT_BINARY_DIR}/matrix.1\"
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES "${PROJECT_BINARY_DIR}/matrix.1" DESTINATION "${data}/man/man1")
endif()

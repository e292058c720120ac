# One libFuzzer program for each reader of other people's bytes. `./dev fuzz` builds and runs them.
function(matrix_fuzzer reader)
  add_executable(fuzz_${reader} ${reader}.cpp)
  target_link_libraries(fuzz_${reader} PRIVATE ${ARGN})
  target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer -Wl,--gc-sections)
endfunction()

# The readers use little of the model's JSON, which would take half of this build's time.
file(GLOB json "${PROJECT_SOURCE_DIR}/orchestrator/model/json/*.cpp")
list(FILTER json EXCLUDE REGEX "/(archives|fields|package|parse)\\.cpp$")
set_source_files_properties(${json} TARGET_DIRECTORY matrix_model PROPERTIES HEADER_FILE_ONLY ON)

pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)

matrix_fuzzer(matrix_file matrix_spec)
matrix_fuzzer(elf matrix_system_binary)
matrix_fuzzer(pe matrix_system_binary)
matrix_fuzzer(gpu_code matrix_system_binary)
matrix_fuzzer(pasted_error matrix_diagnose matrix_system_files)
matrix_fuzzer(set_file matrix_services_project_files)
matrix_fuzzer(image matrix_services_trees)
matrix_fuzzer(python_import matrix_system_parser)
matrix_fuzzer(torch_record matrix_torchdb)
matrix_fuzzer(wheel matrix_packages matrix_model matrix_system_binary PkgConfig::zip)
# The reader of a wheel's metadata is taken alone: its library would bring most of the program with it.
target_sources(fuzz_wheel PRIVATE "${PROJECT_SOURCE_DIR}/orchestrator/services/install/artifact.cpp")
target_include_directories(fuzz_wheel PRIVATE "${PROJECT_SOURCE_DIR}/orchestrator")

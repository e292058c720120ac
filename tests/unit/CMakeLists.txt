find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS main.cpp *_test.cpp)
add_executable(unit_tests ${sources})
target_include_directories(unit_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
# Tests spend their time in the code under test; optimising them only slows the build.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_definitions(unit_tests PRIVATE MATRIX_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
get_property(layers GLOBAL PROPERTY MATRIX_LAYERS)
target_link_libraries(unit_tests PRIVATE ${layers} nlohmann_json::nlohmann_json SQLiteCpp SQLite::SQLite3 GTest::gmock rapidcheck)
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_test(NAME unit_tests COMMAND unit_tests)

# What tests/e2e/test_packaging.py asks.
add_executable(packaging_answers packaging_answers.cpp)
target_link_libraries(packaging_answers PRIVATE matrix_packages)
set_target_properties(packaging_answers PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(unit_tests packaging_answers)

# What tests/e2e/test_gpu_code.py and test_windows_tables.py ask.
add_executable(binary_answers binary_answers.cpp)
target_link_libraries(binary_answers PRIVATE matrix_system_binary)
set_target_properties(binary_answers PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(unit_tests binary_answers)

# What ThreadSanitizer runs: the tests of all that threads share.
add_executable(threaded_tests EXCLUDE_FROM_ALL main.cpp engine_test.cpp store_test.cpp system_test.cpp)
target_link_libraries(threaded_tests PRIVATE matrix_engine matrix_store matrix_services_tools SQLiteCpp SQLite::SQLite3 GTest::gmock rapidcheck)
set_target_properties(threaded_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

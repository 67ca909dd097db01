# What the tests of the model and the layers above it share. Link it with taut_unit_tests(test_support).
add_library(test_support STATIC answers.c scene.c traces.c)
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(test_support PUBLIC taut_analysis taut_load PkgConfig::CMOCKA)
taut_sanitize(test_support)

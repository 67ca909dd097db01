add_executable(bench_format speed.c)
target_link_libraries(bench_format PRIVATE taut_format)
taut_sanitize(bench_format)

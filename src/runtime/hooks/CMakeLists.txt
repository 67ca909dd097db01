# What `taut cc` links into a program. Each file is a member of its own, so that only those it needs are taken.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(taut_hooks STATIC ${sources})
target_include_directories(taut_hooks PRIVATE ${PROJECT_SOURCE_DIR}/src)
set_target_properties(taut_hooks PROPERTIES OUTPUT_NAME taut-hooks C_VISIBILITY_PRESET hidden
	ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/taut)
target_compile_options(taut_hooks PRIVATE -O2 -g0 -fno-plt -fno-stack-protector -fno-lto -fasynchronous-unwind-tables)
add_dependencies(taut_runtime taut_hooks)
install(TARGETS taut_hooks ARCHIVE DESTINATION lib/taut)

# What `taut cc` links into a program. Each archive is linked whole: else libc's empty hooks would win after -lc, or
# under GCC's -flto. The functions are weak, so that a program's own take their place.
function(taut_hooks name)
	add_library(taut_${name} STATIC ${ARGN})
	target_include_directories(taut_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
	set_target_properties(taut_${name} PROPERTIES OUTPUT_NAME taut-${name} C_VISIBILITY_PRESET hidden
		ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/taut)
	target_compile_options(taut_${name} PRIVATE -O2 -g0 -fno-plt -fno-stack-protector -fno-lto
		-fasynchronous-unwind-tables)
	add_dependencies(taut_runtime taut_${name})
	install(TARGETS taut_${name} ARCHIVE DESTINATION lib/taut)
endfunction()

taut_hooks(hooks calls.c blocks.c)
taut_hooks(heap heap.c)
taut_hooks(new new.c)

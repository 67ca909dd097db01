# taut_java_agent(NAME) makes lib/taut/libtaut-NAME.so, a JVMTI agent, from the C files of the current folder.
function(taut_java_agent name)
	file(GLOB sources CONFIGURE_DEPENDS *.c)
	add_library(taut_${name}_agent MODULE ${sources})
	target_include_directories(taut_${name}_agent PRIVATE ${PROJECT_SOURCE_DIR}/src)
	target_include_directories(taut_${name}_agent SYSTEM PRIVATE ${TAUT_JDK}/include ${TAUT_JDK}/include/linux)
	set_target_properties(taut_${name}_agent PROPERTIES OUTPUT_NAME taut-${name} C_VISIBILITY_PRESET hidden
		LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/taut)
	# JVMTI's callbacks have parameters that few need.
	target_compile_options(taut_${name}_agent PRIVATE -O2 -Wno-unused-parameter)
	target_link_options(taut_${name}_agent PRIVATE LINKER:-z,now LINKER:-z,defs LINKER:--as-needed)
	target_link_libraries(taut_${name}_agent PRIVATE Threads::Threads)
	add_dependencies(taut_jvm taut_${name}_agent)
	install(TARGETS taut_${name}_agent LIBRARY DESTINATION lib/taut)
endfunction()

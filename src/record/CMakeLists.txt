taut_layer(record taut_symbols taut_preload taut_unwind taut_format taut_base)
add_dependencies(taut_record taut_runtime taut_mpi taut_jvm)
if(JIT_LIBRARIES_FOUND)
	target_compile_definitions(taut_record PUBLIC TAUT_HAS_JIT)
	target_link_libraries(taut_record PUBLIC PkgConfig::JIT_LIBRARIES m)
endif()
# Always optimised, since the program waits for them. Copies by vector registers stall behind the narrow stores that
# have just changed a cell.
set_source_files_properties(accesses/merge.c deps/accesses.c deps/control.c deps/links.c deps/shadow.c
	PROPERTIES COMPILE_OPTIONS "-O2;-fno-tree-vectorize")

taut_layer(instrument taut_base)
set(pass_version 0)
add_subdirectory(pass)
set_source_files_properties(memory.c PROPERTIES COMPILE_DEFINITIONS TAUT_PASS_VERSION=${pass_version})

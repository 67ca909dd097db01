# find_package(taut) gives taut::taut, for #include <taut.h>, and taut::program.
get_filename_component(taut_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
if(NOT TARGET taut::taut)
	add_library(taut::taut INTERFACE IMPORTED)
	set_target_properties(taut::taut PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${taut_prefix}/include")
	add_executable(taut::program IMPORTED)
	set_target_properties(taut::program PROPERTIES IMPORTED_LOCATION "${taut_prefix}/bin/taut")
endif()
unset(taut_prefix)

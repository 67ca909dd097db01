find_package(Python3 3.8 REQUIRED COMPONENTS Interpreter)

file(GLOB sources CONFIGURE_DEPENDS test_*.py)
foreach(source ${sources})
	get_filename_component(stem ${source} NAME_WE)
	string(REGEX REPLACE ^test_ e2e_ name ${stem})
	add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${stem}
		WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
	set_tests_properties(${name} PROPERTIES LABELS e2e TIMEOUT 300 ENVIRONMENT TAUT=${PROJECT_BINARY_DIR}/bin/taut)
endforeach()

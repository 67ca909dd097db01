taut_unit_tests(taut_record)
add_test(NAME runtime_imports COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/check_imports ${CMAKE_NM}
	$<TARGET_FILE:taut_runtime> ${CMAKE_CURRENT_SOURCE_DIR}/allowed_imports)
set_tests_properties(runtime_imports PROPERTIES LABELS unit)

taut_unit_tests(taut_symbols)

# What runs in a signal handler may call only itself, and what compilers use for copies and for their own checks.
if(NOT TAUT_SANITIZE)
	set(allowed " (unwind_|mem(cpy|set)$|__stack_chk_|_GLOBAL_OFFSET_TABLE_)")
	add_test(NAME unwind_is_freestanding COMMAND sh -c
		"calls=$(\"$0\" -u \"$1\" | grep ' U ') && ! echo \"$calls\" | grep -vE '${allowed}'"
		${CMAKE_NM} $<TARGET_FILE:taut_unwind>)
	set_tests_properties(unwind_is_freestanding PROPERTIES LABELS unit)
endif()

# What is installed beside the program and its libraries. Every file finds the others by a relative path.
include(CMakePackageConfigHelpers)
configure_file(taut.pc.in taut.pc @ONLY)
write_basic_package_version_file(tautConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(FILES ${PROJECT_SOURCE_DIR}/include/taut.h DESTINATION include)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/taut.pc DESTINATION share/pkgconfig)
install(FILES tautConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/tautConfigVersion.cmake DESTINATION share/cmake/taut)

install(FILES completions/taut.bash RENAME taut DESTINATION share/bash-completion/completions)
install(FILES completions/taut.zsh RENAME _taut DESTINATION share/zsh/site-functions)
install(FILES completions/taut.fish DESTINATION share/fish/vendor_completions.d)

install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE NOTICES DESTINATION share/doc/taut)
install(FILES ${PROJECT_BINARY_DIR}/viewer/node_modules/preact/LICENSE RENAME LICENSE.preact DESTINATION share/doc/taut)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples DESTINATION share/doc/taut)

# The program writes its own manual pages, from the tables behind its help.
if(NOT CMAKE_CROSSCOMPILING)
	set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
	add_custom_command(OUTPUT ${pages}/taut.1 DEPENDS taut write-manual VERBATIM COMMENT "Writing the manual pages"
		COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/write-manual $<TARGET_FILE:taut> ${pages})
	add_custom_target(manual ALL DEPENDS ${pages}/taut.1)
	install(DIRECTORY ${pages} DESTINATION share/man)
endif()

# The rewriter's jar. Its manifest names ASM where that is installed.
if(NOT TARGET taut_bytecodes_agent)
	return()
endif()
file(GLOB sources CONFIGURE_DEPENDS taut/*.java)
set(boot ${CMAKE_CURRENT_SOURCE_DIR}/boot)
set(jar ${PROJECT_BINARY_DIR}/lib/taut/taut-bytecodes.jar)
string(REPLACE " " "%20" asm ${TAUT_ASM_FOLDER})
file(CONFIGURE OUTPUT manifest CONTENT "Class-Path: ${asm}/asm.jar\n  ${asm}/asm-tree.jar\n")
# Joining strings must need no method handles, which would load classes in the middle of loading one.
set(javac ${TAUT_JAVAC} -J-XX:TieredStopAtLevel=1 -source 17 -target 17 -Xlint:-options -XDstringConcat=inline)
add_custom_command(OUTPUT ${jar} VERBATIM
	COMMAND ${CMAKE_COMMAND} -E rm -rf classes
	COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/lib/taut
	COMMAND ${javac} -cp ${TAUT_ASM_FOLDER}/asm.jar:${TAUT_ASM_FOLDER}/asm-tree.jar -d classes ${sources}
	COMMAND ${javac} --patch-module java.base=${boot} -d boot ${boot}/java/lang/TautCounts.java
	COMMAND ${CMAKE_COMMAND} -E copy boot/java/lang/TautCounts.class classes/taut/TautCounts.bin
	COMMAND ${TAUT_JDK}/bin/jar --create --no-compress --file ${jar} --manifest manifest -C classes taut
	DEPENDS ${sources} ${boot}/java/lang/TautCounts.java ${CMAKE_CURRENT_BINARY_DIR}/manifest)
add_custom_target(taut_rewriter ALL DEPENDS ${jar})
add_dependencies(taut_jvm taut_rewriter)
install(FILES ${jar} DESTINATION lib/taut)

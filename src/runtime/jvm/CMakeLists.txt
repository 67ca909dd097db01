# The agent needs a JDK's headers and its compiler, and then works in every JVM from 17 on.
add_custom_target(taut_jvm)
find_program(TAUT_JAVAC javac HINTS $ENV{JAVA_HOME}/bin DOC "The compiler of a JDK, 17 or later; OFF for no Java")
if(NOT TAUT_JAVAC OR CMAKE_CROSSCOMPILING)
	return()
endif()
get_filename_component(jdk ${TAUT_JAVAC} REALPATH)
get_filename_component(jdk ${jdk}/../.. ABSOLUTE)
if(EXISTS ${jdk}/include/jvmti.h)
	file(STRINGS ${jdk}/include/classfile_constants.h format REGEX "define JVM_CLASSFILE_MAJOR_VERSION")
	string(REGEX MATCH "[0-9]+" format "${format}")
endif()
if(NOT format GREATER_EQUAL 61)
	message(STATUS "${jdk} is no JDK of version 17 or later, so Java programs will have native frames only")
	return()
endif()
set(TAUT_JDK ${jdk} CACHE INTERNAL "")

# Compiled as a part of java.base, which --release does not allow.
set(hooks ${CMAKE_CURRENT_BINARY_DIR}/java/lang/TautHooks.class)
add_custom_command(OUTPUT ${hooks} DEPENDS TautHooks.java VERBATIM
	COMMAND ${TAUT_JAVAC} -J-XX:TieredStopAtLevel=1 -nowarn -Xlint:-options -source 17 -target 17
		--patch-module java.base=${CMAKE_CURRENT_SOURCE_DIR} -d ${CMAKE_CURRENT_BINARY_DIR}
		${CMAKE_CURRENT_SOURCE_DIR}/TautHooks.java)
set_source_files_properties(hooks.c PROPERTIES OBJECT_DEPENDS ${hooks} COMPILE_DEFINITIONS HOOKS_FILE="${hooks}")

file(GLOB sources CONFIGURE_DEPENDS *.c rewrite/*.c)
add_library(taut_jvm_agent MODULE ${sources})
target_include_directories(taut_jvm_agent PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(taut_jvm_agent SYSTEM PRIVATE ${jdk}/include ${jdk}/include/linux)
set_target_properties(taut_jvm_agent PROPERTIES OUTPUT_NAME taut-jvm C_VISIBILITY_PRESET hidden
	LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/taut)
# A signal handler reads its thread-local state. JVMTI's callbacks have parameters that few need.
target_compile_options(taut_jvm_agent PRIVATE -O2 -ftls-model=initial-exec -fno-omit-frame-pointer
	-Wno-unused-parameter)
target_link_options(taut_jvm_agent PRIVATE LINKER:-z,now LINKER:-z,defs LINKER:--as-needed)
target_link_libraries(taut_jvm_agent PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
add_dependencies(taut_jvm taut_jvm_agent)
install(TARGETS taut_jvm_agent LIBRARY DESTINATION lib/taut)

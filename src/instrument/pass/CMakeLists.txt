# The compiler pass of `taut cc --memory`. Clang loads it, so it links nothing and has no sanitizer.
find_program(LLVM_CONFIG NAMES llvm-config llvm-config-19 llvm-config-18 llvm-config-17 llvm-config-16 llvm-config-15
	llvm-config-14)
include(CheckLanguage)
check_language(CXX)
if(LLVM_CONFIG AND CMAKE_CXX_COMPILER AND NOT CMAKE_CROSSCOMPILING)
	execute_process(COMMAND ${LLVM_CONFIG} --version OUTPUT_VARIABLE version)
	execute_process(COMMAND ${LLVM_CONFIG} --includedir OUTPUT_VARIABLE headers OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT version MATCHES "^(1[4-9])\\." OR NOT EXISTS ${headers}/llvm/Passes/PassPlugin.h)
	message(STATUS "Without the headers of LLVM 14 to 19 and a C++ compiler there is no `taut cc --memory`")
	return()
endif()
set(major ${CMAKE_MATCH_1})
set(pass_version ${major} PARENT_SCOPE)

enable_language(CXX)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
add_library(taut_pass MODULE plugin.cpp)
target_include_directories(taut_pass PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(taut_pass SYSTEM PRIVATE ${headers})
# Optimising it would triple the time to build it, and save little of the time to compile with it.
target_compile_options(taut_pass PRIVATE -O0 -g0 -fno-rtti -fno-exceptions -Wall -Wextra -Wshadow
	$<$<BOOL:${TAUT_WERROR}>:-Werror>)
target_compile_definitions(taut_pass PRIVATE NDEBUG)
set_target_properties(taut_pass PROPERTIES CXX_STANDARD 17 OUTPUT_NAME taut-pass-${major}
	LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/taut)
add_dependencies(taut_instrument taut_pass)
install(TARGETS taut_pass LIBRARY DESTINATION lib/taut)

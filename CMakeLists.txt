cmake_minimum_required(VERSION 3.18)
project(taut VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
	set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

option(TAUT_TESTS "Build the tests" OFF)
option(TAUT_WERROR "Treat warnings as errors" OFF)
set(TAUT_SANITIZE "" CACHE STRING "Sanitizers for everything but the runtime, such as address,undefined")

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
	$<$<BOOL:${TAUT_WERROR}>:-Werror>)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/layers.cmake)
include(cmake/java.cmake)

# From the bottom of the pipeline to its top: a layer can link only those before it.
set(TAUT_LAYERS base format unwind runtime symbols record table model load replay analysis sql export instrument causal
	serve cli)
foreach(layer ${TAUT_LAYERS})
	if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
		add_subdirectory(src/${layer})
	endif()
endforeach()

add_subdirectory(metrics)
add_subdirectory(packaging)

add_custom_target(check_layers ALL VERBATIM COMMAND ${CMAKE_COMMAND} "-DLAYERS=${TAUT_LAYERS}"
	-DSOURCES=${PROJECT_SOURCE_DIR}/src -P ${PROJECT_SOURCE_DIR}/cmake/check_layers.cmake)

add_subdirectory(bench/analysis) # The viewer's tests use it with a build that has no others.
if(TAUT_TESTS)
	enable_testing()
	add_subdirectory(tests)
	add_subdirectory(bench/format)
	add_subdirectory(bench/symbols)
endif()

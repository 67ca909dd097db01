# Applies TAUT_SANITIZE to one target. The runtime never gets it: it lives in other people's programs.
function(taut_sanitize target)
	if(TAUT_SANITIZE)
		target_compile_options(${target} PRIVATE -fsanitize=${TAUT_SANITIZE} -fno-sanitize-recover=all)
		target_link_options(${target} PUBLIC -fsanitize=${TAUT_SANITIZE})
	endif()
endfunction()

# taut_layer(NAME LIBRARY...) makes the library taut_NAME from every C file under the current folder. Those in
# a folder called otf2 need that library.
function(taut_layer name)
	file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
	if(NOT OTF2_FOUND)
		list(FILTER sources EXCLUDE REGEX "(^|/)otf2/")
	endif()
	if(NOT JIT_LIBRARIES_FOUND)
		list(FILTER sources EXCLUDE REGEX "^java/jit/")
	endif()
	add_library(taut_${name} STATIC ${sources})
	target_include_directories(taut_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
	target_link_libraries(taut_${name} PUBLIC ${ARGN})
	# Otherwise GCC inlines no function of position-independent code that is not static.
	target_compile_options(taut_${name} PRIVATE -fno-semantic-interposition)
	taut_sanitize(taut_${name})
	set_property(GLOBAL APPEND PROPERTY TAUT_LAYER_LIBRARIES taut_${name})
endfunction()

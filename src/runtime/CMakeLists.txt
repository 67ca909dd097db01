# What both the recorder and the runtime need in order to start a program with the runtime in it.
add_library(taut_preload STATIC preload.c enterable.c text.c mpi/job.c)
target_include_directories(taut_preload PUBLIC ${PROJECT_SOURCE_DIR}/src)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c ../unwind/*.c)
list(FILTER sources EXCLUDE REGEX "/runtime/(mpi|hooks|jit|bytecodes|jvm|jvm/[a-z]*)/[^/]*$")
add_library(taut_runtime SHARED ${sources})
target_include_directories(taut_runtime PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
set_target_properties(taut_runtime PROPERTIES OUTPUT_NAME taut-runtime C_VISIBILITY_PRESET hidden
	LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/taut)

# Always optimised, since wrappers rely on tail calls and small frames. Fortified headers would define the very
# functions that it wraps. Cancellation and C++ exceptions unwind through it.
target_compile_options(taut_runtime PRIVATE -O2 -U_FORTIFY_SOURCE -fno-stack-protector -fno-builtin
	-fasynchronous-unwind-tables -ftls-model=initial-exec -fno-delete-null-pointer-checks
	$<$<C_COMPILER_ID:GNU>:-Wno-nonnull-compare>
	$<$<C_COMPILER_ID:Clang>:-Wno-pointer-bool-conversion -Wno-tautological-pointer-compare>)

# initfirst: other libraries' constructors start threads and read the environment. now: lazy binding needs kilobytes
# of stack, in whichever thread or signal handler first makes a call.
target_link_options(taut_runtime PRIVATE LINKER:-z,initfirst LINKER:-z,now LINKER:-z,defs LINKER:--as-needed)
target_link_libraries(taut_runtime PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
target_link_options(taut_runtime PRIVATE
	LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/versions-${CMAKE_SYSTEM_PROCESSOR}.map
	LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/tasks/versions.map)

install(TARGETS taut_runtime LIBRARY DESTINATION lib/taut)

add_subdirectory(hooks)
add_subdirectory(mpi)
add_subdirectory(jvm)
add_subdirectory(bytecodes)
add_subdirectory(jit)

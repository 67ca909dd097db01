# The files that the tests name are built by the compiler alone, so that no flag of the project's reaches them.
set(programs ${CMAKE_CURRENT_SOURCE_DIR}/programs)
set(compile ${CMAKE_C_COMPILER} -O2 -shared -fPIC -Wl,--build-id ${programs}/library.c)
file(GLOB sources ${programs}/*)

macro(fixture name)
	add_custom_command(OUTPUT ${name} COMMAND ${ARGN} DEPENDS ${sources} VERBATIM)
	list(APPEND fixtures ${name})
endmacro()

fixture(dwarf2.so ${compile} -gdwarf-2 -o dwarf2.so)
fixture(dwarf4.so ${compile} -gdwarf-4 -o dwarf4.so)
fixture(compressed.so ${compile} -gdwarf-5 -gz -o compressed.so)
fixture(split.so ${compile} -gdwarf-5 -gsplit-dwarf -o split.so)
fixture(moved/split.so ${CMAKE_COMMAND} -E rm -rf moved
	COMMAND ${CMAKE_COMMAND} -E make_directory built
	COMMAND ${CMAKE_COMMAND} -E chdir built ${compile} -g -gsplit-dwarf -o split.so
	COMMAND ${CMAKE_COMMAND} -E rename built moved)
fixture(symbols.so ${compile} -o symbols.so)
fixture(stripped.so ${CMAKE_COMMAND} -E make_directory folder/deeper
	COMMAND ${compile} -g -o folder/deeper/any-name
	COMMAND ${CMAKE_OBJCOPY} --strip-all folder/deeper/any-name stripped.so)
fixture(paired.so ${CMAKE_COMMAND} -E make_directory copies
	COMMAND ${compile} -g -o paired.debug
	COMMAND ${CMAKE_OBJCOPY} --strip-debug paired.debug copies/paired.so
	COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=paired.debug paired.debug paired.so)
fixture(linked.so ${compile} -g -Wl,--build-id=none -o linked.so
	COMMAND ${CMAKE_OBJCOPY} --only-keep-debug linked.so linked.debug
	COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=linked.debug linked.so)
fixture(stale.so ${compile} -g -Wl,--build-id=none -o stale.so
	COMMAND ${CMAKE_OBJCOPY} --only-keep-debug stale.so stale.debug
	COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=stale.debug stale.so
	COMMAND ${compile} -g -O1 -Wl,--build-id=none -o stale.debug)
fixture(static ${CMAKE_C_COMPILER} -static -Wl,--no-eh-frame-hdr ${programs}/empty.c -o static)

# Tests of these are skipped where the tools are missing.
find_program(GXX g++)
find_program(DWZ dwz)
find_program(GO go)
find_program(GFORTRAN gfortran)
if(GXX AND NOT CMAKE_CROSSCOMPILING)
	fixture(namespaces.so ${GXX} -O2 -g -shared -fPIC ${programs}/namespaces.cpp -o namespaces.so)
endif()
if(GFORTRAN AND NOT CMAKE_CROSSCOMPILING)
	fixture(fortran.so ${GFORTRAN} -g -shared -fPIC ${programs}/grids.f90 -o fortran.so)
endif()
if(DWZ AND CMAKE_C_COMPILER_ID STREQUAL GNU)
	fixture(dwz.so ${compile} -g -o dwz.so COMMAND ${compile} -g -o twin.so COMMAND ${DWZ} -m shared.debug dwz.so twin.so)
endif()
if(GO AND NOT CMAKE_CROSSCOMPILING)
	fixture(go-stripped ${CMAKE_COMMAND} -E env CGO_ENABLED=0 GOCACHE=${CMAKE_CURRENT_BINARY_DIR}/go-cache
		${GO} build "-ldflags=-s -w" -o go-stripped ${programs}/empty.go)
endif()

add_custom_target(symbols_fixtures DEPENDS ${fixtures})
taut_unit_tests(taut_symbols)
add_dependencies(symbols_names symbols_fixtures)
target_compile_definitions(symbols_names PRIVATE FIXTURES="${CMAKE_CURRENT_BINARY_DIR}/" PROGRAMS="${programs}/")

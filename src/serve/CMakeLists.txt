pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
get_property(below GLOBAL PROPERTY TAUT_LAYER_LIBRARIES)
list(FILTER below INCLUDE REGEX "^taut_(analysis|sql)$")
taut_layer(serve ${below} PkgConfig::MICROHTTPD resolv)

include(${PROJECT_SOURCE_DIR}/viewer/bundle.cmake)
add_dependencies(taut_serve viewer)
set_source_files_properties(assets.c PROPERTIES COMPILE_DEFINITIONS ASSETS="${VIEWER_ASSETS}"
	OBJECT_DEPENDS "${VIEWER_ASSETS}/main.js;${VIEWER_ASSETS}/main.css")

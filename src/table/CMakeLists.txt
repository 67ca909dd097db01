pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)
taut_layer(table taut_base PkgConfig::YAJL)

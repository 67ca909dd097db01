pkg_check_modules(COMPRESSION REQUIRED IMPORTED_TARGET libzstd zlib)
taut_layer(format taut_base PkgConfig::COMPRESSION)

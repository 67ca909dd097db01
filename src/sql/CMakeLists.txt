pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.38)
taut_layer(sql taut_analysis PkgConfig::SQLITE)

taut_unit_tests(taut_sql)

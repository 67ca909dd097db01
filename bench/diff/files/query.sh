#!/bin/sh
# With the argument "+", the join cannot use the index.
sqlite3 :memory: "create table t(id integer primary key, name text);
	insert into t select value, hex(randomblob(12)) from generate_series(1, 200000);
	create index names on t(name);
	select count(*) from t a cross join t b on $1b.name = a.name where a.id <= 40;"

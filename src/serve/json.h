// Writes a route's JSON. Each function takes the value's key, which is NULL inside an array and at the top.
#pragma once

#include "table/answer.h"

#include <yajl/yajl_gen.h>

void json_object(yajl_gen json, const char *key);
void json_end_object(yajl_gen json);
void json_array(yajl_gen json, const char *key);
void json_end_array(yajl_gen json);

void json_integer(yajl_gen json, const char *key, int64_t value);
void json_flag(yajl_gen json, const char *key, bool value);
// NaN and a NULL text are absent: left out of an object, and null in an array. Text may hold any bytes.
void json_real(yajl_gen json, const char *key, double value);
void json_text(yajl_gen json, const char *key, const char *text);
// As base64, which the page's decodeBytes() reads.
void json_bytes(yajl_gen json, const char *key, const uint8_t *bytes, size_t size_bytes);

// The page's `TableData`: the columns with their units, at most `max_rows` rows, and how many there were.
void json_table(yajl_gen json, const char *key, const struct table *table, size_t max_rows);
// The page's `Answer`: "warnings", "figures" and their "units" by key, and "tables" by name.
void json_answer(yajl_gen json, const char *key, const struct answer *answer, size_t max_rows);

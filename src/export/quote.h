#pragma once

#include <stdio.h>

// Writes any bytes as a JSON string, with its quotes.
void quote_json(FILE *out, const char *text);

// Writes the text form of a trace, which trace_read() reads back to the same records.
#pragma once

#include "format/records.h"

#include <stdio.h>

// One line, safe for a terminal. The record must be one that trace_read() could have given, though NULL text counts as
// empty. The caller checks `out` for errors.
void record_write_text(FILE *out, const struct record *record);

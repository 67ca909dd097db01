// From names back to addresses: walks all of a binary's code, in stretches that have one set of names.
#pragma once

#include "symbols/symbols.h"

// Called for each of a stretch's `symbol` records: its inlined functions, innermost first, and then the real one.
typedef void stretch_visitor(void *context, uint64_t start, uint64_t end, const struct record_symbol *symbol);

// Visits the stretches in the order of their addresses, with the names that symbols_name() gives. Of `request` it takes
// the binary, which must be open, the folders, `is_program` and `wants_system_lines`.
enum naming symbols_each_stretch(const struct symbols_request *request, stretch_visitor *visit, void *context);

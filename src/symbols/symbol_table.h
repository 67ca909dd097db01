// Names from ELF's symbol tables and relocations. A table is read once for all places, and is never sorted.
#pragma once

#include "symbols/image.h"
#include "symbols/place.h"

// Gives each place the best symbol that covers it, unless it has a better one. A symbol without a size covers the
// places whose `start` it is, so call frame information should set that first.
void symbol_table_name_functions(const struct binary *binary, place_vec *places);
void symbol_table_name_variables(const struct binary *binary, place_vec *places);

// Names the places in the PLT after the functions that they lead to.
void symbol_table_name_stubs(const struct binary *binary, place_vec *places);

// The address of an exported symbol, or 0.
uint64_t symbol_table_address(const struct binary *binary, const char *name);
// The same for any symbol, unless the file is stripped.
uint64_t symbol_table_own_address(const struct binary *binary, const char *name);

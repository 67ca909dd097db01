// Numbers as JSON and CSV both write them.
#pragma once

#include "table/render.h"

// An integer in full, a real to 15 significant digits, a flag as true or false. Empty for any other cell.
struct number_text number_for_programs(enum unit unit, struct cell cell);

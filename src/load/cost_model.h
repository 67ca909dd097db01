// Reads a cost model: lines of a bytecode and its price. docs/bytecodes.md has the rules.
#pragma once

#include "base/error.h"
#include "model/prices.h"

#include <stdio.h>

struct error *cost_model_read(FILE *file, const char *name, struct prices *prices);

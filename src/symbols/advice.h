// What would give a module better names.
#pragma once

#include "format/records.h"

// A phrase without a capital or a full stop, or an empty one if nothing would help. The caller frees it.
char *advice_for(const char *path, enum naming source);

// The OTF2 library prints its errors, unless they are caught.
#pragma once

#include <stdbool.h>

// Forgets those so far, and keeps the first of those to come.
void otf2_errors_catch(void);

bool otf2_errors_happened(void);

// It lasts until the next otf2_errors_catch().
const char *otf2_errors_first(void);

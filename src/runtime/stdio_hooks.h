// stdio reads and writes through tables of functions inside glibc, and never reaches a wrapped read or write. These
// put our functions into those tables.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// For ordinary streams. False if glibc's tables are not as expected.
bool stdio_hooks_install(void);

// For every stream of the same kind as this one from popen, whose table has no public name.
void stdio_hooks_install_for(FILE *stream);
bool stdio_is_from_popen(FILE *stream);

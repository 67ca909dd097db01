// The text of a report: the verdict first, and what to type next last.
#pragma once

#include "cli/output.h"

// Its context is the trace's path, or NULL.
text_printer first_screen_print;

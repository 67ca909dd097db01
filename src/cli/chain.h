// The chain from a stall's cause to the stall, as text.
#pragma once

#include "table/answer.h"

#include <stdio.h>

// The tables are those of struct chain_story. `usual` heads the times that it is compared with.
void chain_print(FILE *out, const struct table *links, const struct table *alternatives, const char *departure,
		 const char *usual);

// The text of `taut path --at`.
void chain_print_moment(FILE *out, const struct answer *answer, void *context);

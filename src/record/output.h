// The trace's file, private to its owner. An earlier file of that name becomes FILE.old, but only once the program has
// started: a mistyped command costs no recording.
#pragma once

#include "base/error.h"

struct output {
	int descriptor;
	char *path;  // With links resolved; NULL for a device or a pipe.
	char *aside; // Where the earlier file waits, or NULL.
};

struct error *output_init(struct output *output, const char *path);
// Unless the output was kept, this removes it and puts the earlier file back.
void output_deinit(struct output *output);

void output_keep(struct output *output);

// Whether the file is still there.
struct error *output_check_linked(const struct output *output);

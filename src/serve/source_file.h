// Reads the source files that a trace names. A trace may come from a stranger and name any path, so only files under
// the current folder and the source roots are read.
#pragma once

#include "base/error.h"
#include "serve/session.h"

struct source_file {
	char *path; // Without symbolic links.
	char *text;
	bool is_newer; // Than the trace's file.
};

// `name` must be a frame's file, exactly. Under a source root, a file also fits the longest end of that name which
// exists there, since the program may have been built elsewhere. After an error there is nothing to deinit.
struct error *source_file_init(struct source_file *file, const struct session *session, const char *name);
void source_file_deinit(struct source_file *file);

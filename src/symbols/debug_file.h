// The search for a module's other files. Whatever is returned has been checked to belong to the same build, and is
// the caller's to close; NULL means that there is none.
#pragma once

#include "symbols/image.h"
#include "symbols/symbols.h"

// The file at `path`, if it has this build id, which must not be empty.
struct binary *debug_file_open_matching(const char *path, const char *build_id);

struct debug_file {
	struct binary *binary;
	bool skips_lines; // It is one of the system's, whose DWARF the request does not want.
};

// The file that offers the best names, if those are better than the module's own: from the request's folders, beside
// the module, or among the system's. `binary` is the module, or NULL if that is missing. With `asks_servers`, one that
// would otherwise have no symbol table is looked for on the servers that DEBUGINFOD_URLS names, if any.
struct debug_file debug_file_find(const struct symbols_request *request, const struct binary *binary,
				  const char *build_id, bool asks_servers);

// The file that dwz made for `binary`, which knows it by this name and build id.
struct binary *debug_file_find_shared(const struct symbols_request *request, const struct binary *binary,
				      const char *name, const char *build_id);

// The search for a module's other files. Whatever is returned has been checked to belong to the same build, and is
// the caller's to close; NULL means that there is none.
#pragma once

#include "symbols/image.h"
#include "symbols/symbols.h"

// The file at `path`, if it has this build id, which must not be empty.
struct binary *debug_file_open_matching(const char *path, const char *build_id);

// The file with this build id that offers the best names, at any depth of the request's folders.
struct binary *debug_file_in_folders(const struct symbols_request *request, const char *build_id);

// By its debug link, beside the binary.
struct binary *debug_file_beside(const struct binary *binary);

// Among the distribution's, by build id or else by the debug link of `binary`, which may be NULL.
struct binary *debug_file_of_system(const struct binary *binary, const char *build_id);

// From the debuginfod servers, only if DEBUGINFOD_URLS names some.
struct binary *debug_file_from_server(const char *build_id);

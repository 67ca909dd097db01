// Turns a module's addresses into the records that name them. The recorder calls this when the program has ended, and
// the loader again for `--symbols`. Different modules may be named at once, on different threads.
#pragma once

#include "format/records.h"
#include "symbols/binary.h"

// `id` is the number of a frame or of an object in the trace.
struct symbols_address {
	uint32_t id;
	uint64_t elf_address;
};

struct symbols_request {
	uint32_t module;
	// The module's file, if it is open. If NULL, the file is looked for in the folders and at `path` ("[vdso]"
	// too), and used only if its build id is `build_id`. Without a build id, nothing can be matched.
	struct binary *binary;
	const char *path, *build_id;

	// Folders of debug files or unstripped binaries, searched at any depth and matched by build id.
	const char *const *folders;
	size_t folder_count;
	// The system's debug files are large and compressed, so only their symbol tables are read, unless this is set
	// or the module is the program itself. A module's own DWARF, and any in the folders, is always read.
	bool wants_system_lines;
	bool is_program;

	const struct symbols_address *frames; // In any order.
	size_t frame_count;
	const struct symbols_address *variables;
	size_t variable_count;

	// Receives first one `naming` record; then, frame by frame, its `symbol` records (at least one); then an
	// `object` record, with only `id` and `name`, for each variable that has a name. Texts are never NULL, and last
	// only for the call. If no file is found, the `naming` record is "missing", and is the only one.
	void (*put)(void *context, const struct record *record);
	void *context;
};

// Returns the source that the `naming` record states.
enum naming symbols_name(const struct symbols_request *request);

// A symbol as a person knows it: demangled, with C++'s parameter list, and without a version, Rust's hash or a
// compiler's suffix such as ".cold". The caller frees it.
char *symbols_readable_name(const char *symbol);

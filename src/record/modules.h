// The files whose code the program has mapped, and the frames and variables in them that the trace mentions.
// A file is opened as soon as its mapping is known, so that it can be named even if it is deleted or rebuilt later.
#pragma once

#include "base/map.h"
#include "base/string_set.h"
#include "base/vec.h"
#include "record/sink.h"
#include "record/tracker.h"
#include "symbols/symbols.h"

struct module {
	char *path;
	struct binary *binary; // NULL if the file could not be read; addresses are then offsets in the file.
	int descriptor;        // With a binary, to learn whether the file has been overwritten.
	uint64_t version;
	uint32_t number; // From 1, in the order in which they were mapped.
	uint32_t id;     // Given when the trace first mentions the module.
	bool is_counted, is_program, is_runtime;
	bool is_code_map, is_python; // A perf-PID.map file, in which addresses are live ones.
	bool is_generated;           // No file: its frames are named as they are defined.
	VEC(struct symbols_address) frames, variables;
};

struct modules {
	struct sink sink;
	VEC(struct module *) all;
	struct map by_file; // (hash of the path and the inode, time of last change) to the index in `all`, plus one.
	uint32_t defined_count;
	VEC(struct module *) generated;
	struct map counted_sites;    // The frames that tracker_counted_frame() has looked at.
	struct string_set unentered; // The first few programs that ran without the runtime.
	struct map frame_ids;        // By module and address.
};

void modules_deinit(struct modules *modules);

// The files are mapped, and the program may cut one short, as cp does when it overwrites it. After this call the
// missing pages read as zeros instead of ending the process.
void modules_survive_truncation(void);

// A process and its nearest recorded ancestors. If it has ended, one of them may still see the same files.
struct lineage {
	int32_t pids[4];
};

// The module behind one of the process's executable mappings, or NULL for generated code.
struct module *modules_find(struct modules *modules, const struct lineage *lineage,
			    const struct tracker_mapping *mapping);

// The process's perf-PID.map file as a module, or NULL if it has none yet. `*known` remembers the answer.
struct module *modules_find_code_map(struct modules *modules, int32_t pid, struct module **known);

// Marks the module as a program that was run, and notes what cannot be recorded in it.
void modules_mark_program(struct modules *modules, struct module *module);

// See tracker_add_unentered(). The note is written by modules_name().
void modules_add_unentered(struct modules *modules, const char *path);

// These define the module or the frame when it is new. A frame with no module has its live address, and a caller has no
// hint.
uint32_t modules_id(struct modules *modules, struct module *module);
uint32_t modules_frame(struct modules *modules, struct module *module, uint64_t elf_address, bool is_caller);

uint32_t modules_named_frame(struct modules *modules, const char *path, uint64_t address, struct record_symbol symbol);

// Asks for the object to be named after the variable at its address.
void modules_add_variable(struct modules *modules, const struct record_object *object);

// Writes the names of every frame and variable. `folders` hold further debug files.
void modules_name(struct modules *modules, const char *const *folders, size_t folder_count);

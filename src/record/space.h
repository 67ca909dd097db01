// One address space: where its code and its shared memory lie. The kernel reports no unmapping, so a region lasts
// until something else is mapped over it.
#pragma once

#include "record/modules.h"

struct region {
	uint64_t start, end;   // Live addresses.
	struct module *module; // Of code; NULL if it was generated.
	uint64_t bias_bytes;   // Live address less ELF address, or for shared memory less offset in the file.
	uint64_t file;         // Of shared memory.
};

// Sorted, and without overlaps.
typedef VEC(struct region) region_vec;

struct space {
	region_vec code, shared;
	struct module *code_map; // Names its generated code, or NULL.
	uint32_t code_map_misses;
	struct lineage lineage;
	uint32_t thread_count; // Those that still use it.
	uint32_t exec_thread;  // Set from an exec until the program's own file is mapped.
	int64_t began_ns;
	uint32_t previous;   // The process's space before its exec.
	bool has_no_program; // Nothing has been mapped yet.
};

void space_deinit(struct space *space);

// Gives `space` the regions and the ancestors of `parent`, as fork does.
void space_inherit(struct space *space, const struct space *parent);

// `module` is that of an executable mapping. Returns whether any code was replaced.
bool space_map(struct space *space, const struct tracker_mapping *mapping, struct module *module);

// Whether space_map() would change what a known address stands for.
bool space_would_replace(const struct space *space, const struct tracker_mapping *mapping);

// NULL if none holds the address.
const struct region *region_at(const region_vec *regions, uint64_t live_address);

// The code of the module among whose variables the address lies, or NULL.
const struct region *space_owner_of_variable(const struct space *space, uint64_t live_address);

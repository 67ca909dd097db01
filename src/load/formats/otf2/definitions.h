// The global definitions of an OTF2 archive. They may come in any order, so each keeps the numbers of those it names.
#pragma once

#include "base/string_set.h"

#include <otf2/otf2.h>

struct otf2_location {
	OTF2_LocationRef id;
	OTF2_StringRef name;
	OTF2_LocationGroupRef process;
	bool has_only_metrics;
};

struct otf2_group {
	VEC(uint64_t) members; // Ranks among all ranks.
	bool is_self;
	bool has_world_ranks; // Events name its members by those, and not by their places in it.
};

struct otf2_communicator {
	OTF2_CommRef id;
	OTF2_StringRef name;
	OTF2_GroupRef groups[2]; // The second is undefined, except in an intercommunicator.
};

struct otf2_region {
	OTF2_StringRef name, description, file;
	uint32_t line;
};

struct otf2_process {
	OTF2_StringRef name;
	OTF2_SystemTreeNodeRef node;
};

// Start as all zeros.
struct otf2_definitions {
	uint64_t ticks_per_second, zero_ticks;
	VEC(struct otf2_location) locations;
	VEC(OTF2_LocationRef) ranks;
	VEC(struct otf2_group) groups;
	VEC(struct otf2_communicator) communicators;
	VEC(struct otf2_region) regions;
	VEC(struct otf2_process) processes;
	struct string_set texts;
	struct map indexes; // From a kind and an id to the index, plus one.
	struct map places;  // From a group's index and a rank to its place there, plus one.
};

OTF2_ErrorCode otf2_definitions_read(struct otf2_definitions *definitions, OTF2_Reader *reader);
void otf2_definitions_deinit(struct otf2_definitions *definitions);

// Empty if it is not defined.
const char *otf2_string(const struct otf2_definitions *definitions, OTF2_StringRef id);
const char *otf2_process_name(const struct otf2_definitions *definitions, OTF2_LocationGroupRef id);
const char *otf2_process_host(const struct otf2_definitions *definitions, OTF2_LocationGroupRef id);

// NULL if it is not defined.
const struct otf2_region *otf2_region(const struct otf2_definitions *definitions, OTF2_RegionRef id);
const struct otf2_communicator *otf2_communicator(const struct otf2_definitions *definitions, OTF2_CommRef id);

// One rank's view of a communicator.
struct otf2_membership {
	uint32_t number, size;
	const struct otf2_group *peers; // Those that it sends to.
};

// False if the rank is not in it.
bool otf2_membership(const struct otf2_definitions *definitions, const struct otf2_communicator *communicator,
		     uint32_t rank, struct otf2_membership *membership);

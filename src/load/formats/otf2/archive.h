// An OTF2 archive while it is being read: its regions become slices, and its MPI events the calls of ranks.
#pragma once

#include "load/formats/otf2/definitions.h"
#include "load/formats/timeline.h"

#define NO_RANK UINT32_MAX

// A visit to a region in which a rank dealt with others.
struct otf2_call {
	int64_t from_ns, to_ns;
	uint32_t track, stack;
	const char *routine;
};

// An MPI event, as the archive states it.
struct otf2_operation {
	uint64_t bytes, request; // A request is never 0.
	uint32_t call;           // An index.
	uint32_t rank;
	OTF2_CommRef communicator;
	uint32_t peer, tag; // The peer, or the root, is a rank within the communicator.
	uint8_t kind;       // That of its record, or 0 once it is withdrawn.
	uint8_t pattern;
	bool is_set_up; // MPI_Init or MPI_Finalize, for which the archive has no event.
};

struct otf2_archive {
	struct import *import;
	struct otf2_definitions definitions;
	struct timeline timeline;
	VEC(struct otf2_call) calls;
	VEC(struct otf2_operation) operations;
	struct map process_ranks; // From a process to its rank, plus one.
	int64_t end_ns;
	int64_t silent_ns; // In MPI functions without an event.
	uint64_t unopened, samples;
	uint64_t defined, undefined; // Locations with and without definitions of their own.
};

// events.c. Adds what the location has, up to any damage, to the track. Slices that never end have UNFINISHED.
OTF2_ErrorCode otf2_read_events(struct otf2_archive *archive, OTF2_Reader *reader, const struct otf2_location *location,
				uint32_t track);

// messages.c. The first is for before timeline_finish(), and the second for after it.
void otf2_settle_messages(struct otf2_archive *archive);
void otf2_put_messages(struct otf2_archive *archive);

// archive.c
void otf2_read(struct import *import);

// What the parts of the OTF2 writer share. A thread is the location of its number less one.
#pragma once

#include "export/export.h"

#include <otf2/otf2.h>

// One MPI event, in the call where it belongs.
struct otf2_mark {
	uint32_t thread, event; // Those of the call.
	uint32_t call;
	uint32_t index; // Of the message, or of the party to a collective.
	uint8_t kind;
};

struct otf2_messages {
	const struct model *model;
	VEC(struct otf2_mark) marks; // By thread, in the order of writing.
	size_t next;
	struct map communicators; // From a job and an id to the archive's id, plus one.
	VEC(struct otf2_team {
		const char *name;
		u32_vec ranks;
	})
	teams;             // By the archive's id.
	struct map places; // From such an id and a rank to its place there, plus one.
};

// messages.c
void otf2_messages_init(struct otf2_messages *messages, const struct model *model);
void otf2_messages_deinit(struct otf2_messages *messages);
// Writes the thread's MPI events that come before a region is entered or left at this time. `is_fresh` says that the
// region which is left was entered at the same time.
void otf2_messages_write(struct otf2_messages *messages, OTF2_EvtWriter *events, uint32_t thread, int64_t time_ns,
			 bool is_leaving, bool is_fresh);

// writer.c. `path` is the anchor if it ends in ".otf2", and otherwise a folder for "traces.otf2".
struct error *otf2_write(const struct export_job *job, const char *path);

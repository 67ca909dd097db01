// A trace's records of sharing. One that names something which is not defined is passed over, with a warning.
#pragma once

#include "model/model.h"

// All zeros is an empty one.
struct trace_sharing {
	struct map data, accesses; // A key to its index, plus one.
	struct map cpus;
	bool has_strays;
};

void trace_sharing_deinit(struct trace_sharing *sharing);

// Takes those that name no thread.
void trace_sharing_define(struct trace_sharing *sharing, struct model *model, const struct record *record);

// The threads are the model's numbers for the record's.
void trace_sharing_add_transfers(struct trace_sharing *sharing, struct model *model,
				 const struct record_transfers *record, uint32_t from, uint32_t to);
void trace_sharing_add_home(struct trace_sharing *sharing, struct model *model, const struct record_home *record,
			    uint32_t thread);

// The events of one location. The library turns those of calling contexts into enter and leave by itself.
#include "base/duration.h"
#include "format/derived.h"
#include "format/otf2/errors.h"
#include "load/formats/otf2/archive.h"

#include <string.h>

struct visit {
	int64_t from_ns;
	uint32_t slice; // Its index plus one, or 0 for a region that is left out.
	uint32_t stack;
	uint32_t call; // Its index plus one, once it has an operation.
	const char *name;
};

struct walk {
	struct otf2_archive *archive;
	uint32_t track, rank;
	VEC(struct visit) open;
	struct map frames;  // By region.
	struct map pending; // From a request to the operation that began it, plus one.
	int64_t time_ns;
};

static int64_t advance(struct walk *walk, OTF2_TimeStamp ticks)
{
	const struct otf2_definitions *definitions = &walk->archive->definitions;
	__int128 scaled = (__int128)(int64_t)(ticks - definitions->zero_ticks) * SECOND_NS;
	__int128 time_ns = (scaled + definitions->ticks_per_second / 2) / definitions->ticks_per_second;
	walk->time_ns = (int64_t)CLAMP(time_ns, walk->time_ns, INT64_MAX / 2);
	walk->archive->end_ns = MAX(walk->archive->end_ns, walk->time_ns);
	return walk->time_ns;
}

static OTF2_CallbackCode go_on(const struct walk *walk)
{
	return import_has_failed(walk->archive->import) ? OTF2_CALLBACK_INTERRUPT : OTF2_CALLBACK_SUCCESS;
}

static bool is_routine(const char *name)
{
	return strncmp(name, "MPI_", strlen("MPI_")) == 0;
}

// An operation belongs to the region that it lies in if that is an MPI function, and is otherwise a call of no length.
static OTF2_CallbackCode add(void *context, OTF2_TimeStamp ticks, struct otf2_operation operation)
{
	struct walk *walk = context;
	struct otf2_archive *archive = walk->archive;
	int64_t time_ns = advance(walk, ticks);
	if (walk->rank == NO_RANK)
		return go_on(walk);
	struct visit *inner = walk->open.count ? vec_last(&walk->open) : NULL;
	struct visit *visit = inner && is_routine(inner->name) ? inner : NULL;
	if (!visit || !visit->call)
		vec_push(&archive->calls,
			 (struct otf2_call){ visit ? visit->from_ns : time_ns, visit ? UNFINISHED : time_ns,
					     walk->track, inner ? inner->stack : 0, visit ? visit->name : "MPI" });
	if (visit && !visit->call)
		visit->call = (uint32_t)archive->calls.count;
	operation.call = (visit ? visit->call : (uint32_t)archive->calls.count) - 1;
	operation.rank = walk->rank;
	vec_push(&archive->operations, operation);
	if (operation.request)
		map_set(&walk->pending, operation.request, 0,
			operation.kind == RECORD_MESSAGE_DONE || operation.kind == RECORD_MESSAGE_RECEIVE
				? 0
				: archive->operations.count);
	return go_on(walk);
}

static struct otf2_operation *begun_by(struct walk *walk, uint64_t request)
{
	uint64_t found = map_get(&walk->pending, request, 0);
	return found ? &walk->archive->operations.items[found - 1] : NULL;
}

static enum collective_pattern pattern_of(OTF2_CollectiveOp operation)
{
	switch (operation) {
	case OTF2_COLLECTIVE_OP_BARRIER:
	case OTF2_COLLECTIVE_OP_ALLGATHER:
	case OTF2_COLLECTIVE_OP_ALLTOALL:
	case OTF2_COLLECTIVE_OP_ALLREDUCE:
	case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
		return PATTERN_ALL;
	case OTF2_COLLECTIVE_OP_BCAST:
	case OTF2_COLLECTIVE_OP_SCATTER:
	case OTF2_COLLECTIVE_OP_SCATTERV:
		return PATTERN_FROM_ROOT;
	case OTF2_COLLECTIVE_OP_GATHER:
	case OTF2_COLLECTIVE_OP_GATHERV:
	case OTF2_COLLECTIVE_OP_REDUCE:
		return PATTERN_TO_ROOT;
	case OTF2_COLLECTIVE_OP_SCAN:
	case OTF2_COLLECTIVE_OP_EXSCAN:
		return PATTERN_PREFIX;
	default:
		return PATTERN_LOOSE;
	}
}

static struct otf2_operation collective(OTF2_CollectiveOp kind, OTF2_CommRef communicator, uint32_t root,
					uint64_t sent_bytes, uint64_t received_bytes)
{
	enum collective_pattern pattern = pattern_of(kind);
	return (struct otf2_operation){ .bytes = pattern == PATTERN_FROM_ROOT ? received_bytes : sent_bytes,
					.communicator = communicator,
					.peer = root,
					.kind = RECORD_COLLECTIVE,
					.pattern = pattern };
}

// The library's callbacks have many parameters, and most are of no use here.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)
#define EVENT                                                                                                          \
	OTF2_LocationRef location, OTF2_TimeStamp ticks, uint64_t position, void *context,                             \
		OTF2_AttributeList *attributes
#define MESSAGE uint32_t peer, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes
#define AS_OPERATION(record, number)                                                                                   \
	((struct otf2_operation){ bytes, number, .communicator = communicator, peer, tag, .kind = (record) })

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef id)
{
	struct walk *walk = context;
	struct otf2_archive *archive = walk->archive;
	const struct otf2_definitions *definitions = &archive->definitions;
	const struct otf2_region *region = otf2_region(definitions, id);
	struct visit visit = { advance(walk, ticks), .stack = walk->open.count ? vec_last(&walk->open)->stack : 0,
			       .name = region ? otf2_string(definitions, region->name) : "[undefined region]" };
	if (!region || strcmp(otf2_string(definitions, region->description), DERIVED_MARK) != 0) {
		uint32_t frame = (uint32_t)map_get(&walk->frames, id, 0);
		if (!frame) {
			struct import_place place = { visit.name, .module = is_routine(visit.name) ? "MPI" : NULL };
			place.file = region && region->line ? otf2_string(definitions, region->file) : NULL;
			place.line = place.file && *place.file ? region->line : 0;
			map_set(&walk->frames, id, 0, frame = import_frame(archive->import, place));
		}
		timeline_add_slice(&archive->timeline, walk->track, visit.from_ns, UNFINISHED, frame);
		visit.slice = (uint32_t)archive->timeline.tracks.items[walk->track].slices.count;
		visit.stack = import_stack(archive->import, visit.stack, frame);
	}
	vec_push(&walk->open, visit);
	return go_on(walk);
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef id)
{
	struct walk *walk = context;
	struct otf2_archive *archive = walk->archive;
	int64_t time_ns = advance(walk, ticks);
	archive->unopened += !walk->open.count;
	if (!walk->open.count)
		return go_on(walk);
	struct visit *visit = vec_last(&walk->open);
	if (!visit->call && (strcmp(visit->name, "MPI_Init") == 0 || strcmp(visit->name, "MPI_Init_thread") == 0 ||
			     strcmp(visit->name, "MPI_Finalize") == 0))
		add(walk, ticks,
		    (struct otf2_operation){ .kind = RECORD_COLLECTIVE, .pattern = PATTERN_LOOSE, .is_set_up = true });
	if (visit->call)
		archive->calls.items[visit->call - 1].to_ns = time_ns;
	else if (is_routine(visit->name))
		archive->silent_ns =
			MIN(archive->silent_ns + MIN(time_ns - visit->from_ns, MAX_TIME_NS), INT64_MAX / 2);
	if (visit->slice)
		archive->timeline.tracks.items[walk->track].slices.items[visit->slice - 1].to_ns = time_ns;
	walk->open.count--;
	return go_on(walk);
}

static OTF2_CallbackCode on_send(EVENT, MESSAGE)
{
	return add(context, ticks, AS_OPERATION(RECORD_MESSAGE_SEND, 0));
}

static OTF2_CallbackCode on_receive(EVENT, MESSAGE)
{
	return add(context, ticks, AS_OPERATION(RECORD_MESSAGE_RECEIVE, 0));
}

static OTF2_CallbackCode on_send_begun(EVENT, MESSAGE, uint64_t request)
{
	return add(context, ticks, AS_OPERATION(RECORD_MESSAGE_SEND, request + 1));
}

static OTF2_CallbackCode on_receive_ended(EVENT, MESSAGE, uint64_t request)
{
	return add(context, ticks, AS_OPERATION(RECORD_MESSAGE_RECEIVE, request + 1));
}

static OTF2_CallbackCode on_send_ended(EVENT, uint64_t request)
{
	return add(context, ticks, (struct otf2_operation){ .request = request + 1, .kind = RECORD_MESSAGE_DONE });
}

// For a collective too, which says what it was only when it ends.
static OTF2_CallbackCode on_request(EVENT, uint64_t request)
{
	return add(context, ticks, (struct otf2_operation){ .request = request + 1, .kind = RECORD_MESSAGE_POST });
}

static OTF2_CallbackCode on_cancelled(EVENT, uint64_t request)
{
	struct otf2_operation *begun = begun_by(context, request + 1);
	if (begun)
		begun->kind = 0;
	return go_on(context);
}

static OTF2_CallbackCode on_collective(EVENT, OTF2_CollectiveOp kind, OTF2_CommRef communicator, uint32_t root,
				       uint64_t sent_bytes, uint64_t received_bytes)
{
	return add(context, ticks, collective(kind, communicator, root, sent_bytes, received_bytes));
}

static OTF2_CallbackCode on_collective_ended(EVENT, OTF2_CollectiveOp kind, OTF2_CommRef communicator, uint32_t root,
					     uint64_t sent_bytes, uint64_t received_bytes, uint64_t request)
{
	struct otf2_operation *begun = begun_by(context, request + 1);
	struct otf2_operation whole = collective(kind, communicator, root, sent_bytes, received_bytes);
	if (!begun)
		return add(context, ticks, whole);
	whole.request = begun->request;
	whole.call = begun->call;
	whole.rank = begun->rank;
	*begun = whole;
	return on_send_ended(location, ticks, position, context, attributes, request);
}

static OTF2_CallbackCode on_sample(EVENT, OTF2_CallingContextRef stack, uint32_t distance,
				   OTF2_InterruptGeneratorRef generator)
{
	((struct walk *)context)->archive->samples++;
	return OTF2_CALLBACK_SUCCESS;
}

// NOLINTEND(misc-unused-parameters)

static void listen_to(OTF2_Reader *reader, OTF2_EvtReader *events, struct walk *walk)
{
	OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
	OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
	OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
	OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
	OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_receive);
	OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_send_begun);
	OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_send_ended);
	OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_request);
	OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_receive_ended);
	OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on_cancelled);
	OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective);
	OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_request);
	OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on_collective_ended);
	OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, on_sample);
	OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, walk);
	OTF2_EvtReaderCallbacks_Delete(callbacks);
}

OTF2_ErrorCode otf2_read_events(struct otf2_archive *archive, OTF2_Reader *reader, const struct otf2_location *location,
				uint32_t track)
{
	OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location->id);
	if (!events)
		return OTF2_ERROR_FILE_INTERACTION;
	// The location's own definitions map its ids to the global ones, and correct its clock. It need not have any.
	uint64_t count;
	OTF2_DefReader *own = OTF2_Reader_GetDefReader(reader, location->id);
	OTF2_ErrorCode status = own ? OTF2_Reader_ReadAllLocalDefinitions(reader, own, &count) : OTF2_SUCCESS;
	if (own)
		OTF2_Reader_CloseDefReader(reader, own);
	else
		otf2_errors_catch();
	++*(own ? &archive->defined : &archive->undefined);
	struct walk walk = { archive, track, (uint32_t)map_get(&archive->process_ranks, location->process, 0) - 1,
			     .time_ns = INT64_MIN / 2 + 1 };
	listen_to(reader, events, &walk);
	if (status == OTF2_SUCCESS)
		status = OTF2_Reader_ReadAllLocalEvents(reader, events, &count);
	OTF2_Reader_CloseEvtReader(reader, events);
	vec_deinit(&walk.open);
	map_deinit(&walk.frames);
	map_deinit(&walk.pending);
	return status;
}

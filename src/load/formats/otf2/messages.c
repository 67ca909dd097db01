// Hands on an archive's MPI events as the records that taut's own runtime would have made.
#include "base/duration.h"
#include "base/memory.h"
#include "format/writer.h"
#include "load/formats/otf2/archive.h"

#include <inttypes.h>
#include <string.h>

// The communicator of MPI_Init and MPI_Finalize. Those of the archive have their id plus one, and above that the rank
// if each has its own.
#define SET_UP_COMMUNICATOR (UINT64_C(1) << 63)

// An operation in the terms of a record.
struct resolved {
	uint64_t communicator, peer;
	struct otf2_membership membership;
	const char *name;
};

static bool names_communicator(const struct otf2_operation *operation)
{
	return operation->kind == RECORD_MESSAGE_SEND || operation->kind == RECORD_MESSAGE_RECEIVE ||
	       operation->kind == RECORD_COLLECTIVE;
}

static bool resolve(const struct otf2_archive *archive, const struct otf2_operation *operation, struct resolved *found)
{
	const struct otf2_definitions *definitions = &archive->definitions;
	*found = (struct resolved){
		SET_UP_COMMUNICATOR, 0, { operation->rank, (uint32_t)definitions->ranks.count, NULL }, "start and end"
	};
	if (operation->is_set_up)
		return true;
	const struct otf2_communicator *communicator = otf2_communicator(definitions, operation->communicator);
	if (!communicator || !otf2_membership(definitions, communicator, operation->rank, &found->membership))
		return false;
	const struct otf2_group *peers = found->membership.peers;
	found->name = otf2_string(definitions, communicator->name);
	found->communicator = strcmp(found->name, "MPI_COMM_WORLD") == 0
				      ? 0
				      : map_pair(peers->is_self ? operation->rank + 1 : 0, communicator->id) + 1;
	if (peers->is_self || operation->peer == OTF2_COLLECTIVE_ROOT_SELF)
		found->peer = operation->rank;
	else if (peers->has_world_ranks || operation->peer >= peers->members.count)
		found->peer = peers->has_world_ranks ? operation->peer : NO_RANK;
	else
		found->peer = peers->members.items[operation->peer];
	return operation->kind == RECORD_COLLECTIVE || found->peer < definitions->ranks.count;
}

// Withdraws the operations that make no sense, and counts the messages that have both ends.
static void check_operations(struct otf2_archive *archive, bool *has_any)
{
	struct map surplus[2] = { 0 }; // By channel: of sends, and of receives.
	uint64_t strays = 0;
	vec_each(operation, &archive->operations) {
		struct resolved found;
		if (!names_communicator(operation))
			continue;
		if (!resolve(archive, operation, &found)) {
			operation->kind = 0;
			strays++;
		}
		*has_any |= operation->kind && !operation->is_set_up;
		if (!operation->kind || operation->kind == RECORD_COLLECTIVE)
			continue;
		bool is_receive = operation->kind == RECORD_MESSAGE_RECEIVE;
		uint64_t route = is_receive ? map_pair((uint32_t)found.peer, operation->rank)
					    : map_pair(operation->rank, (uint32_t)found.peer);
		uint64_t channel = map_pair(operation->communicator, operation->tag);
		uint64_t waiting = map_get(&surplus[!is_receive], route, channel);
		if (waiting)
			map_set(&surplus[!is_receive], route, channel, waiting - 1);
		else
			map_add(&surplus[is_receive], route, channel, 1);
		archive->import->source.flows += waiting > 0;
	}
	map_deinit(&surplus[0]);
	map_deinit(&surplus[1]);
	if (strays)
		import_warn(archive->import,
			    "MPI events whose communicator or peer is not defined (%" PRIu64 ") are left out", strays);
}

void otf2_settle_messages(struct otf2_archive *archive)
{
	bool has_any = false;
	check_operations(archive, &has_any);
	if (!has_any) {
		archive->calls.count = archive->operations.count = 0;
		return;
	}
	struct timeline *timeline = &archive->timeline;
	vec_each(track, &timeline->tracks)
		track->is_backdrop = true;
	int64_t from_ns = archive->end_ns;
	vec_each(call, &archive->calls) {
		call->to_ns = MIN(call->to_ns, archive->end_ns);
		from_ns = MIN(from_ns, call->from_ns);
		timeline->tracks.items[call->track].is_backdrop = false;
		timeline_cover(timeline, call->track, call->from_ns, call->to_ns);
	}
	size_t others = 0;
	vec_each(track, &timeline->tracks)
		others += track->is_backdrop && track->slices.count;
	if (others)
		import_warn(archive->import,
			    "of OTF2, taut reads only the dependencies between ranks, so predictions leave out the %zu "
			    "threads and streams that make no MPI call, and time spent waiting for them counts as work",
			    others);
	double share = (double)archive->silent_ns / (double)archive->definitions.ranks.count /
		       (double)MAX(archive->end_ns - from_ns, 1);
	if (share >= 0.02)
		import_warn(archive->import,
			    "the ranks spend %.0f%% of their time in MPI calls for which the archive names no message; "
			    "any waiting there counts as work, so a gain may be far off",
			    100 * MIN(share, 1));
}

static struct record record_of(const struct otf2_operation *operation, const struct resolved *found,
			       const char *routine)
{
	uint64_t request = operation->request;
	switch (operation->kind) {
	case RECORD_MESSAGE_SEND:
		return (struct record){
			RECORD_MESSAGE_SEND,
			.message_send = { found->peer, operation->tag, found->communicator, operation->bytes, request,
					  strcasestr(routine, "ssend") != NULL, strcasestr(routine, "bsend") != NULL }
		};
	case RECORD_MESSAGE_RECEIVE:
		return (struct record){ RECORD_MESSAGE_RECEIVE,
					.message_receive = { found->peer, operation->tag, found->communicator,
							     operation->bytes, .request = request } };
	case RECORD_COLLECTIVE:
		return (struct record){ RECORD_COLLECTIVE,
					.collective = { operation->pattern, found->communicator, found->peer,
							operation->bytes, .request = request } };
	case RECORD_MESSAGE_POST:
		return (struct record){ RECORD_MESSAGE_POST, .message_post.request = request };
	default:
		return (struct record){ RECORD_MESSAGE_DONE, .message_done.request = request };
	}
}

static const char *bounded(struct import *import, const char *text)
{
	return string_set_format(&import->texts, "%.*s", TRACE_MAX_TEXT_BYTES / 2, text);
}

static void put_operation(struct otf2_archive *archive, const struct otf2_operation *operation, struct map *told)
{
	const struct otf2_call *call = &archive->calls.items[operation->call];
	struct import *import = archive->import;
	struct resolved found = { 0 };
	if (names_communicator(operation))
		resolve(archive, operation, &found);
	size_t count = told->count;
	if (map_number(told, operation->rank, 0) > count) {
		OTF2_LocationGroupRef process = archive->definitions.locations.items[call->track].process;
		const char *host = bounded(import, otf2_process_host(&archive->definitions, process));
		import_put(import, (struct record){ RECORD_RANK, .rank = { call->track + 1, operation->rank,
									   archive->definitions.ranks.count,
									   .host = host, .cpus = "" } });
	}
	count = told->count;
	if (map_number(told, operation->rank, found.communicator) > count)
		import_put(import,
			   (struct record){ RECORD_MEMBER,
					    .member = { call->track + 1, found.communicator, found.membership.number,
							found.membership.size, bounded(import, found.name) } });
	timeline_put(&archive->timeline, call->track, call->from_ns, record_of(operation, &found, call->routine));
}

void otf2_put_messages(struct otf2_archive *archive)
{
	struct import *import = archive->import;
	struct map told = { 0 }; // Ranks and their communicators.
	const struct otf2_call *open = NULL;
	const struct otf2_call *done = NULL;
	for (size_t i = 0; i <= archive->operations.count && !import_has_failed(import); i++) {
		const struct otf2_operation *operation =
			i < archive->operations.count ? &archive->operations.items[i] : NULL;
		const struct otf2_call *call = operation ? &archive->calls.items[operation->call] : NULL;
		// Waits do not nest, so where one MPI function calls another, the first to begin an operation has all.
		if (open && call && call->track == open->track && call->from_ns < open->to_ns)
			call = open;
		if (open && call != open)
			timeline_put(&archive->timeline, open->track, (done = open)->to_ns,
				     (struct record){ .kind = RECORD_RESUME });
		if (call && call != open) {
			int64_t from_ns =
				done && done->track == call->track ? MAX(call->from_ns, done->to_ns) : call->from_ns;
			timeline_put(&archive->timeline, call->track, from_ns,
				     (struct record){ RECORD_WAIT,
						      .wait = { CALL_MESSAGE, import_routine(import, call->routine),
								.stack = call->stack } });
		}
		open = call;
		if (call && operation->kind)
			put_operation(archive, operation, &told);
	}
	map_deinit(&told);
}

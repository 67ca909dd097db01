// The beginning and end of MPI, and communicators. A communicator's id comes from its members and from which collective
// of its parent made it, on which they all agree without a word. Failing a parent, it comes from how many others of
// just those members were made before it.
#include "base/map.h"
#include "runtime/mpi/job.h"
#include "runtime/mpi/wrappers.h"

#include <stdlib.h>

void *const *library_functions;
static struct table communicators, groups;
static bool is_initialised;
static struct communicator world;
static struct communicator nameless = { .id = 1 }; // Its messages match none.

void taut_mpi_bind(void *const *real_functions, void **wrappers)
{
	library_functions = real_functions;
#define AS_BINDING(name, argument_count) wrappers[ROUTINE_##name] = (void *)wrap_##name;
	TAUT_ROUTINES(AS_BINDING)
}

// Takes over `made`, which may be NULL.
static struct group *keep_group(struct group *made)
{
	struct group *known = made ? table_find(&groups, made->entry.key) : NULL;
	if (known)
		free(made);
	else if (made)
		table_put(&groups, &made->entry);
	return known ?: made;
}

// NULL without the memory for it. Frees the handle.
static struct group *group_of(MPI_Group handle)
{
	int size = 0;
	MPI_Group all;
	PMPI_Group_size(handle, &size);
	struct group *group = calloc(1, sizeof *group + (size_t)size * sizeof *group->ranks);
	int *own_ranks = calloc((size_t)size + 1, sizeof *own_ranks);
	if (group && own_ranks && PMPI_Comm_group(MPI_COMM_WORLD, &all) == MPI_SUCCESS) {
		for (int i = 0; i < size; i++)
			own_ranks[i] = i;
		PMPI_Group_translate_ranks(handle, size, own_ranks, all, group->ranks);
		PMPI_Group_free(&all);
		for (; group->size < size; group->size++)
			group->entry.key = map_hash(group->entry.key + 1, (uint64_t)group->ranks[group->size]);
	}
	free(own_ranks);
	PMPI_Group_free(&handle);
	return keep_group(group);
}

static struct communicator describe(MPI_Comm handle)
{
	struct communicator described = { 0 };
	if (!is_initialised) // A program may use sessions alone, and then has no MPI_COMM_WORLD.
		return described;
	int is_inter = 0;
	MPI_Group group;
	PMPI_Comm_test_inter(handle, &is_inter);
	PMPI_Comm_rank(handle, &described.rank);
	PMPI_Comm_size(handle, &described.size);
	PMPI_Comm_group(handle, &group);
	described.peers = described.members = group_of(group);
	described.is_inter = is_inter;
	if (!is_inter || !described.members)
		return described;
	PMPI_Comm_remote_group(handle, &group);
	described.peers = group_of(group);
	struct group *both = described.peers ? calloc(1, sizeof *both) : NULL;
	if (both)
		both->entry.key = described.members->entry.key + described.peers->entry.key;
	described.members = keep_group(both);
	return described;
}

// `parent` has yet to count the collective that made it, and may be NULL.
static struct communicator *add_communicator(MPI_Comm handle, struct communicator described,
					     const struct communicator *parent)
{
	struct communicator *made = described.members ? malloc(sizeof *made) : NULL;
	if (!made)
		return &nameless;
	*made = described;
	made->entry.key = (uintptr_t)handle;
	uint64_t birth = parent ? map_hash(parent->id + 1, parent->collective_count) : made->members->made++;
	made->id = map_hash(made->members->entry.key, birth) >> 16 | 2;
	made->collective_count = 0;
	table_put(&communicators, &made->entry);
	return made;
}

struct communicator *communicator_of(MPI_Comm handle)
{
	if (handle == MPI_COMM_WORLD)
		return &world;
	return table_find(&communicators, (uintptr_t)handle) ?: add_communicator(handle, describe(handle), NULL);
}

static void add_member(struct mpi_call *call, const struct communicator *communicator)
{
	if (!communicator->is_inter && communicator != &nameless)
		add_operation(call, (struct operation){ .act = INTRODUCE_MEMBER,
							.communicator = communicator->id,
							.peer = (uint32_t)communicator->rank,
							.tag = (uint32_t)communicator->size });
}

static void add_world(struct mpi_call *call)
{
	int level = MPI_THREAD_SINGLE;
	PMPI_Query_thread(&level);
	calls_overlap = level == MPI_THREAD_MULTIPLE;
	is_initialised = true;
	world = describe(MPI_COMM_WORLD);
	world.peers = NULL;
	add_operation(call, (struct operation){ .act = INTRODUCE_RANK,
						.communicator = job_id(),
						.peer = (uint32_t)world.rank,
						.tag = (uint32_t)world.size });
	add_collective(call, &world, PATTERN_ALL, 0, 0, NULL);
}

static void end_world(struct mpi_call *call)
{
	is_initialised = false;
	add_collective(call, &world, PATTERN_ALL, 0, 0, NULL);
}

WRAP(Init, (int *count, char ***arguments), (count, arguments), add_world(&call))
WRAP(Init_thread, (int *count, char ***arguments, int wanted, int *given), (count, arguments, wanted, given),
     add_world(&call))
WRAP(Finalize, (void), (), end_world(&call))

// `parent` is what its makers had in common, unless that is only the new one.
static void add_made(struct mpi_call *call, MPI_Comm parent, MPI_Comm made)
{
	if (made != MPI_COMM_NULL)
		add_member(call,
			   add_communicator(made, describe(made), parent == made ? NULL : communicator_of(parent)));
	if (parent != MPI_COMM_NULL)
		add_collective(call, communicator_of(parent), PATTERN_LOOSE, 0, 0, NULL);
}

// The copy cannot be asked anything until its request has ended.
static void add_copy(struct mpi_call *call, MPI_Comm parent, MPI_Comm made, const MPI_Request *request)
{
	add_member(call, add_communicator(made, *communicator_of(parent), communicator_of(parent)));
	add_collective(call, communicator_of(parent), PATTERN_LOOSE, 0, 0, request);
}

// clang-format off
WRAP(Comm_dup, (MPI_Comm old, MPI_Comm *made), (old, made), add_copy(&call, old, *made, NULL))
WRAP(Comm_dup_with_info, (MPI_Comm old, MPI_Info info, MPI_Comm *made), (old, info, made),
     add_copy(&call, old, *made, NULL))
WRAP(Comm_idup, (MPI_Comm old, MPI_Comm *made, MPI_Request *request), (old, made, request),
     add_copy(&call, old, *made, request))
WRAP(Comm_split, (MPI_Comm old, int colour, int key, MPI_Comm *made), (old, colour, key, made),
     add_made(&call, old, *made))
WRAP(Comm_split_type, (MPI_Comm old, int type, int key, MPI_Info info, MPI_Comm *made), (old, type, key, info, made),
     add_made(&call, old, *made))
WRAP(Comm_create, (MPI_Comm old, MPI_Group group, MPI_Comm *made), (old, group, made), add_made(&call, old, *made))
WRAP(Comm_create_group, (MPI_Comm old, MPI_Group group, int tag, MPI_Comm *made), (old, group, tag, made),
     add_made(&call, *made, *made))
WRAP(Cart_create, (MPI_Comm old, int count, const int *sizes, const int *periods, int reorder, MPI_Comm *made),
     (old, count, sizes, periods, reorder, made), add_made(&call, old, *made))
WRAP(Cart_sub, (MPI_Comm old, const int *kept, MPI_Comm *made), (old, kept, made), add_made(&call, old, *made))
WRAP(Graph_create, (MPI_Comm old, int count, const int *index, const int *edges, int reorder, MPI_Comm *made),
     (old, count, index, edges, reorder, made), add_made(&call, old, *made))
WRAP(Dist_graph_create,
     (MPI_Comm old, int count, const int *nodes, const int *degrees, const int *targets, const int *weights,
      MPI_Info info, int reorder, MPI_Comm *made),
     (old, count, nodes, degrees, targets, weights, info, reorder, made), add_made(&call, old, *made))
WRAP(Dist_graph_create_adjacent,
     (MPI_Comm old, int in, const int *sources, const int *in_weights, int out, const int *targets,
      const int *out_weights, MPI_Info info, int reorder, MPI_Comm *made),
     (old, in, sources, in_weights, out, targets, out_weights, info, reorder, made), add_made(&call, old, *made))
WRAP(Intercomm_create, (MPI_Comm own, int leader, MPI_Comm bridge, int other_leader, int tag, MPI_Comm *made),
     (own, leader, bridge, other_leader, tag, made), add_made(&call, *made, *made))
WRAP(Intercomm_merge, (MPI_Comm old, int is_high, MPI_Comm *made), (old, is_high, made), add_made(&call, old, *made))
// clang-format on

// Forgotten first, since another thread may be given the same handle as soon as it is free.
static int end_communicator(enum routine routine, uint64_t site, MPI_Comm *handle)
{
	struct mpi_call call;
	bool is_outermost = taut_mpi_begin(&call, routine, site, false);
	if (handle)
		free(table_take(&communicators, (uintptr_t)*handle));
	int result = ((__typeof__(&MPI_Comm_free))library_functions[routine])(handle);
	return is_outermost ? end_call(&call, result) : result;
}

int wrap_Comm_free(MPI_Comm *handle)
{
	return end_communicator(ROUTINE_Comm_free, CALLER, handle);
}

int wrap_Comm_disconnect(MPI_Comm *handle)
{
	return end_communicator(ROUTINE_Comm_disconnect, CALLER, handle);
}

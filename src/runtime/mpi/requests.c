// Requests, and the calls that start and end them. A handle may be given out again as soon as its request ends, and a
// library may use one handle for all sends that ended at once. So a call takes its requests out of the table before it
// begins, and puts back those that it did not end.
#include "runtime/mpi/wrappers.h"

#include <stdlib.h>

enum {
	FEW_REQUESTS = 16
};

struct request {
	struct entry entry;
	struct event_operation operation; // The one that begins it. Its request is 0 while it is not active.
	const struct group *peers;
	bool is_persistent;
};

static struct table requests;
static uint32_t last_number;

static void start(const struct wait *wait, struct request *request)
{
	// Relaxed: the number publishes nothing. It is odd, and so never 0.
	request->operation.request =
		1 + (calls_overlap ? __atomic_add_fetch(&last_number, 2, __ATOMIC_RELAXED) : (last_number += 2));
	taut_mpi_add(wait, &request->operation);
}

void add_request(const struct wait *wait, MPI_Request handle, struct event_operation operation,
		 const struct group *peers, bool is_persistent)
{
	struct request *request = malloc(sizeof *request);
	if (!request)
		return;
	*request = (struct request){ { .key = (uintptr_t)handle }, operation, peers, is_persistent };
	if (!is_persistent)
		start(wait, request);
	table_put(&requests, &request->entry);
}

void add_receipt(const struct wait *wait, struct event_operation operation, const struct group *peers,
		 const MPI_Status *status)
{
	if (status->MPI_SOURCE == MPI_PROC_NULL)
		return;
	MPI_Count bytes = 0;
	PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
	operation.kind = RECORD_MESSAGE_RECEIVE;
	operation.peer = world_rank(peers, status->MPI_SOURCE);
	operation.tag = (uint32_t)status->MPI_TAG;
	operation.bytes = bytes > 0 ? (uint64_t)bytes : 0;
	taut_mpi_add(wait, &operation);
}

static void start_all(const struct wait *wait, int count, const MPI_Request *handles)
{
	for (int i = 0; i < count; i++) {
		struct request *request = table_find(&requests, (uintptr_t)handles[i]);
		if (request)
			start(wait, request);
	}
}

WRAP(Start, (MPI_Request * handle), (handle), start_all(&wait, 1, handle))
WRAP(Startall, (int count, MPI_Request *handles), (count, handles), start_all(&wait, count, handles))

int wrap_Request_free(MPI_Request *handle)
{
	struct wait wait;
	if (!BEGIN(Request_free))
		return LIBRARY(Request_free)(handle);
	if (handle)
		free(table_take(&requests, (uintptr_t)*handle));
	return end_call(&wait, LIBRARY(Request_free)(handle));
}

// One call of the wait or the test family.
struct completion {
	struct wait *wait;
	int count;
	MPI_Request *handles;
	MPI_Status *statuses; // The program's, or else our own.
	struct request **taken;
	void *memory;
	bool has_ended_any;
	struct request *few_taken[FEW_REQUESTS];
	MPI_Status few_statuses[FEW_REQUESTS];
};

static void completion_init(struct completion *completion, struct wait *wait, int count, MPI_Request *handles,
			    MPI_Status *statuses, bool ignores_statuses)
{
	completion->wait = wait;
	completion->count = handles ? count : 0;
	completion->handles = handles;
	completion->has_ended_any = false;
	completion->memory = NULL;
	completion->taken = completion->few_taken;
	completion->statuses = ignores_statuses ? completion->few_statuses : statuses;
	if (count > FEW_REQUESTS) {
		completion->taken = completion->memory = malloc((size_t)count * (sizeof(void *) + sizeof *statuses));
		completion->count = completion->memory ? completion->count : 0;
		completion->statuses =
			ignores_statuses && completion->memory ? (MPI_Status *)(completion->taken + count) : statuses;
	}
	for (int i = 0; i < completion->count; i++)
		completion->taken[i] =
			handles[i] == MPI_REQUEST_NULL ? NULL : table_take(&requests, (uintptr_t)handles[i]);
}

// `was_chosen`: the call would have been content with another.
static void complete(struct completion *completion, int index, int status_index, bool was_chosen)
{
	struct request *request = index >= 0 && index < completion->count ? completion->taken[index] : NULL;
	if (!request || !request->operation.request)
		return;
	struct event_operation operation = request->operation;
	const MPI_Status *status = &completion->statuses[status_index];
	int is_cancelled = 0;
	if (operation.kind == RECORD_MESSAGE_POST)
		PMPI_Test_cancelled(status, &is_cancelled);
	operation.flags |= was_chosen && completion->count > 1 ? OPERATION_ANY_SOURCE : 0;
	if (operation.kind == RECORD_MESSAGE_POST && !is_cancelled)
		add_receipt(completion->wait, operation, request->peers, status);
	else
		taut_mpi_add(completion->wait,
			     &(struct event_operation){ .kind = RECORD_MESSAGE_DONE, .request = operation.request });
	request->operation.request = 0;
	completion->has_ended_any = true;
}

static int completion_end(struct completion *completion, int result, bool is_test)
{
	for (int i = completion->count; i-- > 0;) {
		if (completion->taken[i] && completion->handles[i] != MPI_REQUEST_NULL)
			table_put(&requests, &completion->taken[i]->entry);
		else
			free(completion->taken[i]);
	}
	free(completion->memory);
	taut_mpi_end(completion->wait, is_test && !completion->has_ended_any);
	return result;
}

static void complete_all(struct completion *completion)
{
	for (int i = 0; i < completion->count; i++)
		complete(completion, i, i, false);
}

static void complete_some(struct completion *completion, int count, const int *indexes)
{
	for (int i = 0; i < count; i++)
		complete(completion, indexes[i], i, true);
}

// clang-format off
#define COMPLETION(name, parameters, arguments, count, ignoring, is_test, has_ended, then)                             \
	int wrap_##name parameters                                                                                     \
	{                                                                                                              \
		struct wait wait;                                                                                      \
		if (!taut_mpi_begin(&wait, ROUTINE_##name, CALLER, is_test))                                           \
			return LIBRARY(name) arguments;                                                                \
		struct completion completion;                                                                          \
		completion_init(&completion, &wait, count, handles, statuses, statuses == (ignoring));                 \
		statuses = completion.statuses;                                                                        \
		int result = LIBRARY(name) arguments;                                                                  \
		if (result == MPI_SUCCESS && (has_ended))                                                              \
			then;                                                                                          \
		return completion_end(&completion, result, is_test);                                                   \
	}
#define MANY int count, MPI_Request *handles

COMPLETION(Wait, (MPI_Request *handles, MPI_Status *statuses), (handles, statuses),
	   1, MPI_STATUS_IGNORE, false, true, complete_all(&completion))
COMPLETION(Test, (MPI_Request *handles, int *done, MPI_Status *statuses), (handles, done, statuses),
	   1, MPI_STATUS_IGNORE, true, *done, complete_all(&completion))
COMPLETION(Waitall, (MANY, MPI_Status *statuses), (count, handles, statuses),
	   count, MPI_STATUSES_IGNORE, false, true, complete_all(&completion))
COMPLETION(Testall, (MANY, int *done, MPI_Status *statuses), (count, handles, done, statuses),
	   count, MPI_STATUSES_IGNORE, true, *done, complete_all(&completion))
COMPLETION(Waitany, (MANY, int *index, MPI_Status *statuses), (count, handles, index, statuses),
	   count, MPI_STATUS_IGNORE, false, true, complete_some(&completion, 1, index))
COMPLETION(Testany, (MANY, int *index, int *done, MPI_Status *statuses), (count, handles, index, done, statuses),
	   count, MPI_STATUS_IGNORE, true, *done, complete_some(&completion, 1, index))
COMPLETION(Waitsome, (MANY, int *ended, int *indexes, MPI_Status *statuses), (count, handles, ended, indexes, statuses),
	   count, MPI_STATUSES_IGNORE, false, true, complete_some(&completion, *ended, indexes))
COMPLETION(Testsome, (MANY, int *ended, int *indexes, MPI_Status *statuses), (count, handles, ended, indexes, statuses),
	   count, MPI_STATUSES_IGNORE, true, true, complete_some(&completion, *ended, indexes))
// clang-format on

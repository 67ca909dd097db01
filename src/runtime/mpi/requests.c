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
	struct operation operation; // Its request is 0 while it is not active, and else `number`.
	uint64_t number;
	const struct group *peers;
};

static struct table requests;
static struct entry *spare_requests; // Not used while calls overlap.
static uint32_t last_number;

// A spare one keeps its number, which makes the trace smaller.
static struct request *request_create(void)
{
	struct request *request = calls_overlap ? NULL : (struct request *)spare_requests;
	if (request)
		spare_requests = request->entry.next;
	else if ((request = malloc(sizeof *request))) // Relaxed: the number publishes nothing. It is odd, so never 0.
		request->number = 1 + __atomic_fetch_add(&last_number, 2, __ATOMIC_RELAXED);
	return request;
}

static void request_destroy(struct request *request)
{
	if (calls_overlap) {
		free(request);
	} else if (request) {
		request->entry.next = spare_requests;
		spare_requests = &request->entry;
	}
}

static bool is_receive(const struct request *request)
{
	return request->operation.act == ACT_RECEIVE || request->operation.act == ACT_ANY_RECEIVE;
}

static inline void start(struct mpi_call *call, struct request *request)
{
	request->operation.request = request->number;
	if (is_receive(request))
		add_operation(call, (struct operation){ .act = ACT_POST, .request = request->operation.request });
	else
		add_operation(call, request->operation);
}

void add_request(struct mpi_call *call, MPI_Request handle, const struct operation *operation,
		 const struct group *peers, bool is_persistent)
{
	struct request *request = request_create();
	if (!request)
		return;
	request->entry.key = (uintptr_t)handle;
	request->operation = *operation;
	request->peers = peers;
	if (!is_persistent)
		start(call, request);
	table_put(&requests, &request->entry);
}

void add_receipt(struct mpi_call *call, uint64_t act, uint64_t communicator, uint64_t request,
		 const struct group *peers, const MPI_Status *status)
{
	if (status->MPI_SOURCE == MPI_PROC_NULL)
		return;
	MPI_Count bytes = 0;
	PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
	add_operation(call, (struct operation){ .act = act,
						.communicator = communicator,
						.peer = world_rank(peers, status->MPI_SOURCE),
						.tag = (uint32_t)status->MPI_TAG,
						.bytes = bytes > 0 ? (uint64_t)bytes : 0,
						.request = request });
}

static void start_all(struct mpi_call *call, int count, const MPI_Request *handles)
{
	for (int i = 0; i < count; i++) {
		struct request *request = table_find(&requests, (uintptr_t)handles[i]);
		if (request)
			start(call, request);
	}
}

WRAP(Start, (MPI_Request * handle), (handle), start_all(&call, 1, handle))
WRAP(Startall, (int count, MPI_Request *handles), (count, handles), start_all(&call, count, handles))

int wrap_Request_free(MPI_Request *handle)
{
	struct mpi_call call;
	if (!BEGIN(Request_free))
		return LIBRARY(Request_free)(handle);
	if (handle)
		request_destroy(table_take(&requests, (uintptr_t)*handle));
	return end_call(&call, LIBRARY(Request_free)(handle));
}

// One call of the wait or the test family.
struct completion {
	struct mpi_call *call;
	int count;
	MPI_Request *handles;
	MPI_Status *statuses; // The program's, or else our own.
	struct request **taken;
	void *memory;
	bool has_ended_any;
	bool has_errors; // Each status says whether its request has ended.
	struct request *few_taken[FEW_REQUESTS];
	MPI_Status few_statuses[FEW_REQUESTS];
};

static void completion_init(struct completion *completion, struct mpi_call *call, int count, MPI_Request *handles,
			    MPI_Status *statuses, bool ignores_statuses)
{
	completion->call = call;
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
	const struct operation *operation = &request->operation;
	const MPI_Status *status = &completion->statuses[status_index];
	if (completion->has_errors && !has_happened(status->MPI_ERROR))
		return;
	int is_cancelled = 0;
	if (is_receive(request))
		PMPI_Test_cancelled(status, &is_cancelled);
	if (is_receive(request) && !is_cancelled)
		add_receipt(completion->call, was_chosen && completion->count > 1 ? ACT_ANY_RECEIVE : operation->act,
			    operation->communicator, operation->request, request->peers, status);
	else
		add_operation(completion->call, (struct operation){ .act = ACT_DONE, .request = operation->request });
	request->operation.request = 0;
	completion->has_ended_any = true;
}

static int completion_end(struct completion *completion, int result, bool is_test)
{
	for (int i = completion->count; i-- > 0;) {
		if (completion->taken[i] && completion->handles[i] != MPI_REQUEST_NULL)
			table_put(&requests, &completion->taken[i]->entry);
		else
			request_destroy(completion->taken[i]);
	}
	if (completion->memory)
		free(completion->memory);
	taut_mpi_end(completion->call, is_test && !completion->has_ended_any);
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
		struct mpi_call call;                                                                                      \
		if (!taut_mpi_begin(&call, ROUTINE_##name, CALLER, is_test))                                           \
			return LIBRARY(name) arguments;                                                                \
		struct completion completion;                                                                          \
		completion_init(&completion, &call, count, handles, statuses, statuses == (ignoring));                 \
		statuses = completion.statuses;                                                                        \
		int result = LIBRARY(name) arguments;                                                                  \
		completion.has_errors = result != MPI_SUCCESS && is_of_class(result, MPI_ERR_IN_STATUS);               \
		if (completion.has_errors || (has_happened(result) && (has_ended)))                                    \
			then;                                                                                          \
		return completion_end(&completion, result, is_test);                                                   \
	}
#define MANY int count, MPI_Request *handles

COMPLETION(Wait, (MPI_Request *handles, MPI_Status *statuses), (handles, statuses),
	   1, MPI_STATUS_IGNORE, false, true, complete_all(&completion))
COMPLETION(Test, (MPI_Request *handles, int *done, MPI_Status *statuses), (handles, done, statuses),
	   1, MPI_STATUS_IGNORE, true, *done, complete_all(&completion))
// This one leaves the request to be freed, by a wait or otherwise.
#define handles (&handle)
COMPLETION(Request_get_status, (MPI_Request handle, int *done, MPI_Status *statuses), (handle, done, statuses),
	   1, MPI_STATUS_IGNORE, true, *done, complete_all(&completion))
#undef handles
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

#include "analysis/messages/traffic.h"

#include "analysis/messages/waits.h"
#include "base/memory.h"

struct route {
	uint32_t from, to_number;
	int64_t count;
	double bytes;
};

struct routine_row {
	uint32_t function;
	int64_t count;
	double time_ns, wait_ns, bytes;
};

static struct cell cell_bytes(double bytes)
{
	return cell_integer((int64_t)MIN(bytes, 0x1p62));
}

static int compare_routes(const void *left, const void *right)
{
	const struct route *a = left;
	const struct route *b = right;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes)
				    : COMPARE(map_pair(a->from, a->to_number), map_pair(b->from, b->to_number));
}

static void add_matrix(const struct messages *messages, struct answer *answer)
{
	static const struct column columns[] = { { "job", NULL, UNIT_ID },
						 { "from", "From rank", UNIT_ID },
						 { "to", "To rank", UNIT_ID },
						 { "messages", "Messages", UNIT_COUNT },
						 { "bytes", "Bytes", UNIT_COUNT } };
	VEC(struct route) routes = { 0 };
	struct map numbers = { 0 };
	struct route all = { 0 };
	vec_each(message, &messages->sent) {
		if (!messages->calls.items[message->send].event)
			continue;
		size_t index = map_number(&numbers, message->from, message->to_number) - 1;
		if (index == routes.count)
			vec_push(&routes, (struct route){ .from = message->from, .to_number = message->to_number });
		routes.items[index].count++;
		routes.items[index].bytes += (double)message->bytes;
		all.count++;
		all.bytes += (double)message->bytes;
	}
	vec_sort(&routes, compare_routes);
	answer_set(answer, "messages", UNIT_COUNT, cell_integer(all.count));
	answer_set(answer, "bytes", UNIT_COUNT, cell_bytes(all.bytes));
	struct table *table = answer_add_table(answer, "matrix", columns, COUNT_OF(columns));
	vec_each(route, &routes) {
		const struct rank *from = &messages->ranks.items[route->from];
		TABLE_ROW(table, cell_integer(from->job), cell_integer(from->number), cell_integer(route->to_number),
			  cell_integer(route->count), cell_bytes(route->bytes));
	}
	vec_deinit(&routes);
	map_deinit(&numbers);
}

static int compare_routines(const void *left, const void *right)
{
	const struct routine_row *a = left;
	const struct routine_row *b = right;
	return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns) : COMPARE(a->function, b->function);
}

// Row 0 takes whatever lies outside the kept part.
static struct routine_row *row_of(struct routine_row *rows, const struct model *model, uint32_t number)
{
	const struct message_call *call = &model->messages.calls.items[number];
	return &rows[call->event ? stack_frame(&model->code, call_stack(model, call))->function : 0];
}

static void add_routines(const struct model *model, struct answer *answer)
{
	static const struct column columns[] = { { "name", "Routine", UNIT_TEXT },
						 { "calls", "Calls", UNIT_COUNT },
						 { "time_ns", "Time", UNIT_NS },
						 { "wait_ns", "Waiting", UNIT_NS },
						 { "bytes", "Bytes", UNIT_COUNT } };
	const struct messages *messages = &model->messages;
	size_t count = model->code.functions.count;
	struct routine_row *rows = must_calloc(count, sizeof *rows);
	for (uint32_t i = 1; i < messages->calls.count; i++) {
		const struct message_call *call = &messages->calls.items[i];
		struct routine_row *row = row_of(rows, model, i);
		row->function = (uint32_t)(row - rows);
		row->count++;
		row->time_ns += (double)(call->to_ns - call->from_ns);
		row->wait_ns += is_rank_wait(call) ? (double)(call->ready_ns - call->from_ns) : 0;
	}
	vec_each(message, &messages->sent)
		row_of(rows, model, message->send)->bytes += (double)message->bytes;
	vec_each(party, &messages->parties)
		row_of(rows, model, party->begin)->bytes += (double)party->bytes;
	qsort(rows, count, sizeof *rows, compare_routines);
	struct table *table = answer_add_table(answer, "routines", columns, COUNT_OF(columns));
	for (const struct routine_row *row = rows; row < rows + count; row++)
		if (row->function)
			TABLE_ROW(table, cell_text(model->code.functions.items[row->function].name),
				  cell_integer(row->count), cell_time(row->time_ns), cell_time(row->wait_ns),
				  cell_bytes(row->bytes));
	free(rows);
}

void traffic_answer(const struct model *model, struct answer *answer)
{
	const struct messages *messages = &model->messages;
	int64_t count = 0;
	vec_each(collective, &messages->collectives) {
		const struct message_call *call =
			&messages->calls
				 .items[collective->party_count ? messages->parties.items[collective->first_party].begin
								: 0];
		count += call->event && !call_is_set_up(call);
	}
	answer_set(answer, "collectives", UNIT_COUNT, cell_integer(count));
	add_matrix(messages, answer);
	add_routines(model, answer);
}

#include "analysis/budget.h"

#include "analysis/words.h"
#include "base/memory.h"

enum use {
	USE_RUNNING,
	USE_RUNNABLE,
	USE_LOCKS,
	USE_THREADS,
	USE_IO,
	USE_SLEEP,
	USE_UNEXPLAINED,
	USE_MESSAGES, // Last, since it has a row only where there are ranks.
	USE_COUNT
};

static enum use use_of(const struct block *block)
{
	if (block->cause == CAUSE_UNEXPLAINED)
		return USE_UNEXPLAINED;
	if (block->call == CALL_LOCK || block->call == CALL_READ_LOCK)
		return USE_LOCKS;
	if (block->call == CALL_MESSAGE)
		return USE_MESSAGES;
	if (block->cause == CAUSE_THREAD || block->call == CALL_JVM)
		return USE_THREADS;
	return block->call >= CALL_READ ? USE_IO : USE_SLEEP;
}

static void add_thread_time(const struct model *model, struct answer *answer)
{
	static const char *const names[USE_COUNT] = { "running", "runnable", "on locks",    "waiting for other threads",
						      "on I/O",  "asleep",   "unexplained", "waiting in MPI" };
	static const struct column columns[] = { { "state", "State", UNIT_TEXT },
						 { "time_ns", "Time", UNIT_NS },
						 { "share", "Share", UNIT_FRACTION } };
	double times_ns[USE_COUNT] = { 0 };
	double total_ns = 0;
	threads_each(thread, model) {
		if (thread->is_housekeeping)
			continue;
		total_ns += (double)(thread->to_ns - thread->from_ns);
		times_ns[USE_RUNNING] += (double)thread->state_ns[STATE_RUNNING];
		times_ns[USE_RUNNABLE] += (double)thread->state_ns[STATE_RUNNABLE];
		vec_each(block, &thread->blocks)
			times_ns[use_of(block)] += (double)(block->woken_ns - block->from_ns);
	}
	struct table *table = answer_add_table(answer, "thread_time", columns, COUNT_OF(columns));
	for (int use = 0; use < (has_ranks(&model->messages) ? USE_COUNT : USE_MESSAGES); use++)
		TABLE_ROW(table, cell_text(names[use]), cell_integer((int64_t)MIN(times_ns[use], 0x1p62)),
			  cell_real(times_ns[use] / total_ns));
}

static int compare_running(const void *left, const void *right)
{
	const struct thread *a = *(const struct thread *const *)left;
	const struct thread *b = *(const struct thread *const *)right;
	return a->state_ns[STATE_RUNNING] != b->state_ns[STATE_RUNNING]
		       ? COMPARE(b->state_ns[STATE_RUNNING], a->state_ns[STATE_RUNNING])
		       : COMPARE(a, b);
}

static void add_threads(const struct model *model, struct answer *answer)
{
	static const struct column columns[] = {
		{ "pid", "Process", UNIT_ID },
		{ "tid", "Thread", UNIT_ID },
		{ "name", "Name", UNIT_TEXT },
		{ "entry", "Entry", UNIT_TEXT },
		{ "lifetime_ns", "Lifetime", UNIT_NS },
		{ "running_ns", "Running", UNIT_NS },
		{ "runnable_ns", "Runnable", UNIT_NS },
		{ "waiting_ns", "Waiting", UNIT_NS },
		{ "unexplained_ns", "Unexplained", UNIT_NS },
	};
	VEC(const struct thread *) sorted = { 0 };
	threads_each(thread, model)
		vec_push(&sorted, thread);
	vec_sort(&sorted, compare_running);
	struct table *table = answer_add_table(answer, "threads", columns, COUNT_OF(columns));
	vec_each(each, &sorted) {
		const struct thread *thread = *each;
		TABLE_ROW(table, cell_integer(thread->pid), cell_integer(thread->tid), cell_text(thread->name),
			  cell_text(thread->entry ? stack_function(&model->code, thread->entry)->name : NULL),
			  cell_integer(thread->to_ns - thread->from_ns), cell_integer(thread->state_ns[STATE_RUNNING]),
			  cell_integer(thread->state_ns[STATE_RUNNABLE]), cell_integer(thread->state_ns[STATE_WAITING]),
			  cell_integer(thread->unexplained_ns));
	}
	vec_deinit(&sorted);
}

struct wait_row {
	int64_t time_ns, count;
	const struct block *first;
};

static int compare_waits(const void *a, const void *b)
{
	return compare_times(b, a);
}

static void add_waits(const struct model *model, struct answer *answer)
{
	static const struct column columns[] = { { "call", "Call", UNIT_TEXT },
						 { "object", "On", UNIT_TEXT },
						 { "function", "Function", UNIT_TEXT },
						 { "count", "Waits", UNIT_COUNT },
						 { "time_ns", "Time", UNIT_NS } };
	const struct code *code = &model->code;
	struct map numbers = { 0 };
	VEC(struct wait_row) rows = { 0 };
	threads_each(thread, model) {
		vec_each(block, &thread->blocks) {
			if (block->cause != CAUSE_OUTSIDE || thread->is_housekeeping)
				continue;
			uint32_t number =
				map_number(&numbers, map_pair(block->call, model->objects.items[block->object].family),
					   stack_owner_function(code, block->stack));
			if (number > rows.count)
				vec_push(&rows, (struct wait_row){ .first = block });
			rows.items[number - 1].time_ns =
				MIN(rows.items[number - 1].time_ns + block->woken_ns - block->from_ns, INT64_MAX / 2);
			rows.items[number - 1].count++;
		}
	}
	vec_sort(&rows, compare_waits);
	struct table *table = answer_add_table(answer, "waits", columns, COUNT_OF(columns));
	vec_each(row, &rows) {
		const struct block *block = row->first;
		TABLE_ROW(table, cell_text(call_name(block->call)),
			  cell_text(block->object ? model->objects.items[block->object].name : NULL),
			  cell_text(block->stack ? stack_function(code, stack_owner(code, block->stack))->name : NULL),
			  cell_integer(row->count), cell_integer(row->time_ns));
	}
	vec_deinit(&rows);
	map_deinit(&numbers);
}

void budget_answer(const struct model *model, struct answer *answer)
{
	add_threads(model, answer);
	add_thread_time(model, answer);
	add_waits(model, answer);
}

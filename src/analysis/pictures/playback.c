#include "analysis/pictures/playback.h"

#include "analysis/pictures/activity.h"
#include "analysis/words.h"
#include "base/memory.h"

enum {
	MAX_MESSAGES = 4000
};

struct player {
	int64_t ran_ns;
	const struct thread *thread;
	bool is_present; // At the moment that was asked for.
};

struct stage {
	const struct model *model;
	struct scope scope;
	VEC(struct player) cast;
	struct profile profile;
	struct answer *answer;
	struct table *spans, *work, *holds, *threads;
	u32_vec locks;
	struct map lock_numbers, counted_locks;
};

static size_t changes_until(const struct stage *stage, int64_t time_ns)
{
	size_t count = 0;
	vec_each(player, &stage->cast)
		count += count_until(&player->thread->spans, time_ns) + count_until(&player->thread->events, time_ns);
	return count;
}

// Ends the stretch as late as the limit allows, but always after its beginning.
static void shorten(struct stage *stage, size_t max_changes)
{
	size_t allowed = changes_until(stage, stage->scope.from_ns) + max_changes;
	int64_t fits_ns = stage->scope.from_ns + 1;
	while (fits_ns < stage->scope.to_ns) {
		int64_t middle_ns = fits_ns + (stage->scope.to_ns - fits_ns + 1) / 2;
		if (changes_until(stage, middle_ns - 1) <= allowed)
			fits_ns = middle_ns;
		else
			stage->scope.to_ns = middle_ns - 1;
	}
}

static int compare_start(const void *a, const void *b)
{
	return COMPARE(((const struct player *)a)->thread, ((const struct player *)b)->thread);
}

static int compare_ran(const void *a, const void *b)
{
	int order = COMPARE(((const struct player *)b)->is_present, ((const struct player *)a)->is_present);
	order = order ? order : compare_times(b, a);
	return order ? order : compare_start(a, b);
}

static void gather_cast(struct stage *stage)
{
	const struct scope *scope = &stage->scope;
	stage->cast.count = 0;
	threads_each(thread, stage->model) {
		if (scope_has_thread(scope, stage->model, thread))
			vec_push(&stage->cast,
				 (struct player){ thread_ran_ns(thread, MIN(scope->to_ns, thread->to_ns)) -
							  thread_ran_ns(thread, MAX(scope->from_ns, thread->from_ns)),
						  thread, false });
	}
}

static struct cell lock_cell(struct stage *stage, uint32_t lock)
{
	if (map_number(&stage->lock_numbers, lock, 0) > stage->locks.count)
		vec_push(&stage->locks, lock);
	return cell_integer(lock);
}

static struct cell function_cell(struct stage *stage, uint32_t stack)
{
	return cell_text(stack ? function_label(&stage->answer->texts, stage->model, stack) : NULL);
}

// A thread may pass through many functions and locks without leaving its core, so that time is cut at its events.
static void add_work(struct stage *stage, const struct thread *thread, int64_t from_ns, int64_t end_ns)
{
	while (from_ns < end_ns) {
		size_t next = count_until(&thread->events, from_ns);
		int64_t to_ns = next < thread->events.count ? MIN(thread->events.items[next].time_ns, end_ns) : end_ns;
		profile_clear(&stage->profile);
		profile_add_running(&stage->profile, thread, from_ns, to_ns);
		profile_finish(&stage->profile);
		TABLE_ROW(stage->work, cell_integer(thread_number(stage->model, thread)), cell_integer(from_ns),
			  cell_integer(to_ns), function_cell(stage, profile_top_owner(&stage->profile)));
		from_ns = to_ns;
	}
}

static void add_span(struct stage *stage, const struct thread *thread, const struct span *span)
{
	const struct model *model = stage->model;
	int64_t to_ns = span_end_ns(thread, span);
	const struct block *block = span->state == STATE_WAITING ? &thread->blocks.items[span->block] : NULL;
	enum measure measure = span_measure(thread, span);
	uint32_t stack = block ? stack_owner(&model->code, block->stack) : 0;
	if (span->state == STATE_RUNNING)
		add_work(stage, thread, MAX(span->from_ns, stage->scope.from_ns), MIN(to_ns, stage->scope.to_ns));
	TABLE_ROW(stage->spans, cell_integer(thread_number(model, thread)), cell_integer(span->from_ns),
		  cell_integer(to_ns), cell_text(measure_name(measure)),
		  measure == MEASURE_RUNNING && span->cpu != CPU_UNKNOWN ? cell_integer(span->cpu) : cell_absent(),
		  function_cell(stage, stack),
		  cell_text(block ? wait_label(&stage->answer->texts, model, block->call, block->object) : NULL),
		  block && measure == MEASURE_LOCK && block->object ? lock_cell(stage, block->object) : cell_absent(),
		  block && block->waker ? cell_integer(block->waker) : cell_absent(),
		  block && block->is_weak ? cell_integer(true) : cell_absent());
}

static bool segment_holds_lock(const struct model *model, const struct thread *thread, size_t segment)
{
	const struct context *contexts = model->contexts.items;
	for (uint32_t at = model->classes.items[thread->classes[segment]].context; at; at = contexts[at].outer)
		if (object_is_lock(&model->objects.items[contexts[at].object]))
			return true;
	return false;
}

// A lock that only one thread ever uses has no part in the story.
static void add_hold(struct stage *stage, const struct thread *thread, const struct event *take,
		     const struct event *give)
{
	struct cell to_ns = give                                 ? cell_integer(give->time_ns)
			    : thread->to_ns < stage->scope.to_ns ? cell_integer(thread->to_ns)
								 : cell_absent();
	uint32_t lock = event_lock_taken(stage->model, take);
	if (stage->model->objects.items[lock].is_shared)
		TABLE_ROW(stage->holds, cell_integer(thread_number(stage->model, thread)), lock_cell(stage, lock),
			  cell_integer(take->time_ns), to_ns,
			  cell_integer((take->flags & EVENT_SHARED) || take->call == CALL_READ_LOCK),
			  cell_integer(give != NULL));
}

static void add_holds(struct stage *stage, const struct thread *thread)
{
	const struct model *model = stage->model;
	size_t first = index_at(&thread->events, stage->scope.from_ns);
	while (first && segment_holds_lock(model, thread, first))
		first--;
	VEC(const struct event *) takes = { 0 };
	for (size_t i = first; i < thread->events.count && thread->events.items[i].time_ns < stage->scope.to_ns; i++) {
		const struct event *event = &thread->events.items[i];
		uint32_t given = event_lock_given(model, event);
		if (event->kind == EVENT_BATCH)
			map_set(&stage->counted_locks, event->object, 0, 1);
		if (event_lock_taken(model, event))
			vec_push(&takes, event);
		for (size_t k = takes.count; given && k-- > 0;) {
			if (event_lock_taken(model, takes.items[k]) != given)
				continue;
			if (event->time_ns > stage->scope.from_ns)
				add_hold(stage, thread, takes.items[k], event);
			takes.items[k] = takes.items[--takes.count];
			break;
		}
	}
	vec_each(take, &takes)
		add_hold(stage, thread, *take, NULL);
	vec_deinit(&takes);
}

static void add_tables(struct stage *stage)
{
	static const struct column spans[] = {
		{ "thread", "Thread", UNIT_ID }, { "from_ns", "From", UNIT_NS },
		{ "to_ns", "To", UNIT_NS },      { "state", "State", UNIT_TEXT },
		{ "cpu", "CPU", UNIT_ID },       { "function", "In", UNIT_TEXT },
		{ "reason", "Why", UNIT_TEXT },  { "lock", "Lock", UNIT_ID },
		{ "waker", "Waker", UNIT_ID },   { "is_inferred", "Inferred", UNIT_FLAG },
	};
	static const struct column work[] = { { "thread", "Thread", UNIT_ID },
					      { "from_ns", "From", UNIT_NS },
					      { "to_ns", "To", UNIT_NS },
					      { "function", "In", UNIT_TEXT } };
	static const struct column holds[] = {
		{ "thread", "Thread", UNIT_ID },      { "lock", "Lock", UNIT_ID },
		{ "from_ns", "From", UNIT_NS },       { "to_ns", "To", UNIT_NS },
		{ "is_shared", "Shared", UNIT_FLAG }, { "is_released", "Released", UNIT_FLAG },
	};
	static const struct column threads[] = { { "id", "Thread", UNIT_ID },
						 { "parent", "Parent", UNIT_ID },
						 { "from_ns", "From", UNIT_NS },
						 { "to_ns", "To", UNIT_NS } };
	stage->spans = answer_add_table(stage->answer, "spans", spans, COUNT_OF(spans));
	stage->work = answer_add_table(stage->answer, "work", work, COUNT_OF(work));
	stage->holds = answer_add_table(stage->answer, "holds", holds, COUNT_OF(holds));
	stage->threads = answer_add_table(stage->answer, "threads", threads, COUNT_OF(threads));
}

static void add_locks(const struct stage *stage)
{
	static const struct column columns[] = { { "id", "Lock", UNIT_ID },
						 { "name", "Name", UNIT_TEXT },
						 { "is_counted", "Counted", UNIT_FLAG } };
	struct table *table = answer_add_table(stage->answer, "locks", columns, COUNT_OF(columns));
	vec_each(lock, &stage->locks)
		TABLE_ROW(table, cell_integer(*lock), cell_text(stage->model->objects.items[*lock].name),
			  cell_integer((int64_t)map_get(&stage->counted_locks, *lock, 0)));
}

// Those that are on their way at some time in the stretch, between two of the cast.
static void add_messages(const struct stage *stage)
{
	static const struct column columns[] = { { "from", "From", UNIT_ID },      { "to", "To", UNIT_ID },
						 { "from_ns", "Sent", UNIT_NS },   { "to_ns", "Received", UNIT_NS },
						 { "bytes", "Bytes", UNIT_COUNT }, { "tag", "Tag", UNIT_ID } };
	const struct messages *messages = &stage->model->messages;
	struct table *table = answer_add_table(stage->answer, "messages", columns, COUNT_OF(columns));
	bool *is_cast = must_calloc(stage->model->threads.count, sizeof *is_cast);
	vec_each(player, &stage->cast)
		is_cast[thread_number(stage->model, player->thread)] = true;
	vec_each(message, &messages->sent) {
		const struct message_call *send = &messages->calls.items[message->send];
		const struct message_call *receive = &messages->calls.items[message->receive];
		if (is_cast[send->thread] && is_cast[receive->thread] && send->from_ns < stage->scope.to_ns &&
		    receive->to_ns >= stage->scope.from_ns && table->row_count < MAX_MESSAGES)
			TABLE_ROW(table, cell_integer(send->thread), cell_integer(receive->thread),
				  cell_integer(send->from_ns), cell_integer(receive->to_ns),
				  cell_integer((int64_t)message->bytes), cell_integer((int64_t)message->tag));
	}
	free(is_cast);
}

// The stretch shrinks to the lives of those who are kept, so that the stage is not empty while others go on.
static void thin_cast(struct stage *stage, struct playback_limits limits)
{
	if (stage->cast.count <= limits.threads)
		return;
	int64_t from_ns = CLAMP(limits.at_ns, stage->scope.from_ns, stage->scope.to_ns - 1);
	int64_t to_ns = from_ns + 1;
	vec_each(player, &stage->cast)
		player->is_present = player->thread->from_ns <= from_ns && from_ns < player->thread->to_ns;
	vec_sort(&stage->cast, compare_ran);
	stage->cast.count = limits.threads;
	vec_sort(&stage->cast, compare_start);
	vec_each(player, &stage->cast) {
		from_ns = MIN(from_ns, player->thread->from_ns);
		to_ns = MAX(to_ns, player->thread->to_ns);
	}
	stage->scope.from_ns = MAX(stage->scope.from_ns, from_ns);
	stage->scope.to_ns = MIN(stage->scope.to_ns, to_ns);
}

void playback_answer(const struct model *model, const struct scope *scope, struct playback_limits limits,
		     struct answer *answer)
{
	struct stage stage = { .model = model, .scope = *scope, .answer = answer };
	gather_cast(&stage);
	shorten(&stage, limits.changes);
	gather_cast(&stage);
	size_t all = stage.cast.count;
	thin_cast(&stage, limits);
	answer_set(answer, "from_ns", UNIT_NS, cell_integer(stage.scope.from_ns));
	answer_set(answer, "to_ns", UNIT_NS, cell_integer(stage.scope.to_ns));
	answer_set(answer, "threads_left_out", UNIT_COUNT, cell_integer((int64_t)(all - stage.cast.count)));

	add_tables(&stage);
	profile_init(&stage.profile, model);
	vec_each(player, &stage.cast) {
		const struct thread *thread = player->thread;
		TABLE_ROW(stage.threads, cell_integer(thread_number(model, thread)),
			  thread->parent ? cell_integer(thread->parent) : cell_absent(), cell_integer(thread->from_ns),
			  cell_integer(thread->to_ns));
		// The span before the stretch tells what a change at its very beginning was.
		const struct span *last = thread_span_at(thread, stage.scope.to_ns - 1);
		for (const struct span *span = thread_span_at(thread, stage.scope.from_ns - 1); span <= last; span++)
			add_span(&stage, thread, span);
		add_holds(&stage, thread);
	}
	add_locks(&stage);
	add_messages(&stage);
	profile_deinit(&stage.profile);
	map_deinit(&stage.lock_numbers);
	map_deinit(&stage.counted_locks);
	vec_deinit(&stage.locks);
	vec_deinit(&stage.cast);
}

int64_t playback_beginning_ns(const struct model *model, const struct scope *scope, size_t max_changes)
{
	struct stage stage = { .model = model, .scope = *scope };
	gather_cast(&stage);
	size_t until_end = changes_until(&stage, scope->to_ns - 1);
	int64_t low_ns = scope->from_ns;
	for (int64_t fits_ns = scope->to_ns - 1; low_ns < fits_ns;) {
		int64_t middle_ns = low_ns + (fits_ns - low_ns) / 2;
		if (until_end - changes_until(&stage, middle_ns) <= max_changes)
			fits_ns = middle_ns;
		else
			low_ns = middle_ns + 1;
	}
	vec_deinit(&stage.cast);
	return low_ns;
}

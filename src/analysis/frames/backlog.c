#include "analysis/frames/backlog.h"

#include "base/memory.h"

enum change_kind {
	CHANGE_ADD,
	CHANGE_TAKE,
	CHANGE_EMPTY
};

struct change_of_queue {
	int64_t time_ns;
	uint32_t queue;
	enum change_kind kind;
};

// What is known of an object. Only the fields for its kind are used.
struct facts {
	// The first of a family:
	uint32_t sleeper; // A thread that slept on a member.
	uint32_t member;  // A member that was used.
	bool has_several; // There are more members.
	bool is_mixed;    // Its takers do different jobs, or do not each have one queue of their own.
	stretch_vec idle, waiting;
	// A queue:
	int64_t items, since_ns;
	const struct thread *taker;
	// A mutex: the conditions that go with it.
	uint32_t conditions[2];
};

struct survey {
	const struct model *model;
	struct facts *facts;
	struct map signallers; // By condition and thread.
	struct map own_queues; // By family and thread: the member that it takes from.
	VEC(struct change_of_queue) changes;
};

static struct facts *family_facts(const struct survey *survey, uint32_t object)
{
	return &survey->facts[survey->model->objects.items[object].family];
}

static bool is_shared_out(const struct survey *survey, uint32_t object)
{
	const struct facts *family = family_facts(survey, object);
	return object && family->sleeper && family->has_several && !family->is_mixed;
}

static void pair(struct survey *survey, uint32_t mutex, uint32_t condition)
{
	uint32_t *conditions = survey->facts[mutex].conditions;
	if (mutex && conditions[0] != condition)
		conditions[conditions[0] != 0] = condition;
}

static void learn_queues(struct survey *survey, const struct thread *thread)
{
	const struct model *model = survey->model;
	uint32_t last_mutex = 0;
	vec_each(event, &thread->events) {
		enum object_kind kind = event_object(model, event)->kind;
		last_mutex = event_lock_taken(model, event) ?: last_mutex;
		if ((event->kind != EVENT_WAKE && event->kind != EVENT_WAIT) ||
		    (kind != OBJECT_CONDITION && kind != OBJECT_SEMAPHORE))
			continue;
		struct facts *family = family_facts(survey, event->object);
		family->has_several |= family->member && family->member != event->object;
		family->member = event->object;
		if (kind == OBJECT_CONDITION)
			pair(survey, event->call == CALL_CONDITION ? event->value : last_mutex, event->object);
		if (kind == OBJECT_CONDITION && event->kind == EVENT_WAKE)
			map_set(&survey->signallers, event->object, thread_number(model, thread), 1);
	}
}

static void learn_taker(struct survey *survey, const struct thread *thread, uint32_t queue)
{
	const struct model *model = survey->model;
	struct facts *family = family_facts(survey, queue);
	uint64_t key = map_pair(model->objects.items[queue].family, thread_number(model, thread));
	uint64_t own = map_get(&survey->own_queues, key, 0);
	family->is_mixed |= (own && own != queue) || model->threads.items[family->sleeper].entry != thread->entry;
	family->is_mixed |= survey->facts[queue].taker && survey->facts[queue].taker != thread;
	survey->facts[queue].taker = thread;
	map_set(&survey->own_queues, key, 0, queue);
}

static void learn_sleepers(struct survey *survey, const struct thread *thread)
{
	const struct model *model = survey->model;
	vec_each(block, &thread->blocks) {
		struct facts *family = family_facts(survey, block->object);
		if (!family->has_several || (block->call != CALL_CONDITION && block->call != CALL_SEMAPHORE))
			continue;
		family->sleeper = family->sleeper ?: thread_number(model, thread);
		learn_taker(survey, thread, block->object);
		stretches_add(&family->idle, block->from_ns, block->woken_ns);
	}
}

static void note(struct survey *survey, const struct thread *thread, const struct event *event, uint32_t queue,
		 enum change_kind kind)
{
	if (!is_shared_out(survey, queue))
		return;
	if (kind != CHANGE_ADD)
		learn_taker(survey, thread, queue);
	vec_push(&survey->changes, (struct change_of_queue){ event->time_ns, queue, kind });
}

static void note_changes(struct survey *survey, const struct thread *thread)
{
	const struct model *model = survey->model;
	vec_each(event, &thread->events) {
		const uint32_t *conditions = survey->facts[event_lock_taken(model, event)].conditions;
		for (int i = 0; i < 2 && conditions[i]; i++)
			if (!map_get(&survey->signallers, conditions[i], thread_number(model, thread)))
				note(survey, thread, event, conditions[i], CHANGE_TAKE);
		bool takes =
			event->kind == EVENT_ACQUIRE || (event->kind == EVENT_RESUME && event->status == STATUS_OK);
		if (event->kind == EVENT_WAKE)
			note(survey, thread, event, event->object, CHANGE_ADD);
		else if (event->kind == EVENT_WAIT && event->call == CALL_CONDITION)
			note(survey, thread, event, event->object, CHANGE_EMPTY);
		else if (takes && event_object(model, event)->kind == OBJECT_SEMAPHORE)
			note(survey, thread, event, event->object, CHANGE_TAKE);
	}
}

static int compare_changes(const void *left, const void *right)
{
	const struct change_of_queue *a = left;
	const struct change_of_queue *b = right;
	return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->kind, b->kind);
}

// Only what is later taken was work that waited.
static void follow_queues(struct survey *survey)
{
	vec_sort(&survey->changes, compare_changes);
	vec_each(change, &survey->changes) {
		struct facts *queue = &survey->facts[change->queue];
		if (change->kind == CHANGE_TAKE && queue->items && is_shared_out(survey, change->queue))
			stretches_add(&family_facts(survey, change->queue)->waiting, queue->since_ns, change->time_ns);
		if (change->kind != CHANGE_ADD || !queue->items)
			queue->since_ns = change->time_ns;
		queue->items = change->kind == CHANGE_ADD    ? queue->items + 1
			       : change->kind == CHANGE_TAKE ? MAX(queue->items - 1, 0)
							     : 0;
	}
}

void backlogs_init(backlog_vec *backlogs, const struct model *model)
{
	*backlogs = (backlog_vec){ 0 };
	struct survey survey = { .model = model, .facts = must_calloc(model->objects.count, sizeof *survey.facts) };
	threads_each(thread, model)
		learn_queues(&survey, thread);
	threads_each(thread, model)
		learn_sleepers(&survey, thread);
	threads_each(thread, model)
		note_changes(&survey, thread);
	follow_queues(&survey);
	for (uint32_t i = 0; i < model->objects.count; i++) {
		struct facts *family = &survey.facts[i];
		if (family->waiting.count) {
			stretches_tidy(&family->waiting);
			stretches_tidy(&family->idle);
			stretches_intersect(&family->waiting, &family->idle);
			vec_push(backlogs, (struct backlog){ i, family->waiting });
		}
		vec_deinit(&family->idle);
	}
	free(survey.facts);
	map_deinit(&survey.signallers);
	map_deinit(&survey.own_queues);
	vec_deinit(&survey.changes);
}

void backlogs_deinit(backlog_vec *backlogs)
{
	vec_each(backlog, backlogs)
		vec_deinit(&backlog->stretches);
	vec_deinit(backlogs);
}

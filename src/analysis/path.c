#include "analysis/path.h"

#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/memory.h"
#include "base/text.h"

#include <string.h>

// In "commands", a process with less of the path than this is left out, unless there are very many.
#define BRIEF_SHARE 0.02
enum {
	OUTLINE_WIDTH = 72
};

struct tracing {
	const struct model *model;
	struct answer *answer;
	critical_path path;
	struct profile profile;
	uint32_t *class_owners; // Plus one, once known.
	bool *is_token_pipe;    // By object.
};

// A jobserver is a pipe of single bytes, which those who take them also put back.
static void find_token_pipes(struct tracing *tracing)
{
	const struct model *model = tracing->model;
	struct map uses = { 0 };
	threads_each(thread, model) {
		vec_each(event, &thread->events) {
			if (event->kind != EVENT_RESUME || event_object(model, event)->kind != OBJECT_PIPE)
				continue;
			bool takes = event->call == CALL_POLL || (event->call == CALL_READ && event->value <= 1);
			bool gives = event->call == CALL_WRITE && event->value == 1;
			uint64_t seen = map_get(&uses, event->object, thread->leader) | takes | (uint64_t)gives << 1;
			map_set(&uses, event->object, thread->leader, seen);
			tracing->is_token_pipe[event->object] |= seen == 3;
		}
	}
	map_deinit(&uses);
}

static uint32_t owner_of_step(struct tracing *tracing, const struct path_step *step)
{
	const struct model *model = tracing->model;
	const struct thread *thread = &model->threads.items[step->thread];
	if (step->state != STATE_RUNNING)
		return step->block ? stack_owner(&model->code, step->block->stack) : 0;
	profile_clear(&tracing->profile);
	if (model->origin.is_exact)
		profile_add_running(&tracing->profile, thread, step->from_ns, step->to_ns);
	for (size_t i = count_until(&thread->samples, step->from_ns), end = count_until(&thread->samples, step->to_ns);
	     i < end; i++)
		profile_add_stack(&tracing->profile, thread->samples.items[i].stack,
				  thread->samples.items[i].weight_ns);
	if (tracing->profile.stacks.count)
		return profile_top_owner(&tracing->profile);
	size_t middle = count_until(&thread->events, step->from_ns + (step->to_ns - step->from_ns) / 2);
	uint32_t class = thread->classes[CLAMP(middle, 1, thread->events.count - 1)];
	if (!tracing->class_owners[class]) {
		profile_add_class(&tracing->profile, class, 1e6);
		profile_finish(&tracing->profile);
		tracing->class_owners[class] = profile_top_owner(&tracing->profile) + 1;
	}
	return tracing->class_owners[class] - 1;
}

// Why the next thread on the path needed this step.
static const char *reason_after(struct tracing *tracing, const struct path_step *step)
{
	if (step == vec_last(&tracing->path) || step[1].thread == step->thread)
		return NULL;
	const struct block *ended = step->ended;
	if (!ended)
		return "start";
	if (tracing->is_token_pipe[ended->object])
		return "job slot";
	const struct thread *thread = &tracing->model->threads.items[step->thread];
	if (ended->call == CALL_CHILD || ended->call == CALL_SIGNAL ||
	    (ended->call == CALL_POLL && ended->waker_ns >= thread->to_ns))
		return "dependency";
	return wait_label(&tracing->answer->texts, tracing->model, ended->call, ended->object);
}

static void add_steps(struct tracing *tracing)
{
	static const struct column columns[] = {
		{ "from_ns", "From", UNIT_NS },
		{ "to_ns", "To", UNIT_NS },
		{ "pid", NULL, UNIT_ID },
		{ "tid", NULL, UNIT_ID },
		{ "thread", "Thread", UNIT_TEXT },
		{ "state", "State", UNIT_TEXT },
		{ "function", "Function", UNIT_TEXT },
		{ "waiting_for", "Waiting for", UNIT_TEXT },
		{ "hand_over", "Hands over by", UNIT_TEXT },
		{ "command", NULL, UNIT_TEXT },
	};
	const struct model *model = tracing->model;
	struct table *table = answer_add_table(tracing->answer, "steps", columns, COUNT_OF(columns));
	vec_each(step, &tracing->path) {
		const struct thread *thread = &model->threads.items[step->thread];
		uint32_t owner = owner_of_step(tracing, step);
		TABLE_ROW(table, cell_integer(step->from_ns), cell_integer(step->to_ns), cell_integer(thread->pid),
			  cell_integer(thread->tid), cell_text(thread_label(model, thread)),
			  cell_text(state_name(step->state)),
			  cell_text(owner ? stack_function(&model->code, owner)->name : NULL),
			  cell_text(step->block ? wait_label(&tracing->answer->texts, model, step->block->call,
							     step->block->object)
						: NULL),
			  cell_text(reason_after(tracing, step)),
			  cell_text(thread_command(model, thread, step->to_ns)));
	}
}

struct total {
	int64_t time_ns;
	const char *thread, *state, *function;
};

struct totals {
	struct map numbers;
	VEC(struct total) rows;
};

static void add_total(struct totals *totals, const struct model *model, struct total total, uint32_t stack)
{
	total.function = stack ? stack_function(&model->code, stack_owner(&model->code, stack))->name : NULL;
	uint32_t number = map_number(&totals->numbers, map_hash((uintptr_t)total.thread, (uintptr_t)total.state),
				     (uintptr_t)total.function);
	if (number > totals->rows.count)
		vec_push(&totals->rows, total);
	else
		totals->rows.items[number - 1].time_ns += total.time_ns;
}

static int compare_totals(const void *a, const void *b)
{
	return compare_times(b, a);
}

struct labelled_step {
	int64_t label; // Its address, to sort by.
	const struct path_step *step;
};

static void sum_steps(struct tracing *tracing, struct totals *totals)
{
	const struct model *model = tracing->model;
	VEC(struct labelled_step) running = { 0 };
	vec_each(step, &tracing->path) {
		const struct block *block = step->block;
		struct total total = { step->to_ns - step->from_ns,
				       thread_label(model, &model->threads.items[step->thread]),
				       state_name(step->state), NULL };
		if (block)
			total.state = wait_label(&tracing->answer->texts, model, block->call, block->object);
		if (step->state == STATE_RUNNING)
			vec_push(&running, (struct labelled_step){ (int64_t)(intptr_t)total.thread, step });
		else
			add_total(totals, model, total, block ? block->stack : 0);
	}
	vec_sort(&running, compare_times);
	struct profile *profile = &tracing->profile;
	profile_clear(profile);
	vec_each(each, &running) {
		const struct thread *thread = &model->threads.items[each->step->thread];
		profile_add_running(profile, thread, each->step->from_ns, each->step->to_ns);
		if (each != vec_last(&running) && each[1].label == each->label)
			continue;
		profile_finish(profile);
		vec_each(stack, &profile->stacks)
			add_total(totals, model,
				  (struct total){ (int64_t)(profile->stack_ns[*stack] + 0.5),
						  thread_label(model, thread), state_name(STATE_RUNNING), NULL },
				  *stack);
		profile_clear(profile);
	}
	vec_deinit(&running);
}

static void add_totals(struct tracing *tracing)
{
	static const struct column columns[] = {
		{ "time_ns", "Time", UNIT_NS },        { "share", "Share", UNIT_FRACTION },
		{ "thread", "Thread", UNIT_TEXT },     { "state", "State", UNIT_TEXT },
		{ "function", "Function", UNIT_TEXT },
	};
	struct totals totals = { 0 };
	sum_steps(tracing, &totals);
	vec_sort(&totals.rows, compare_totals);
	struct table *table = answer_add_table(tracing->answer, "totals", columns, COUNT_OF(columns));
	vec_each(total, &totals.rows)
		TABLE_ROW(table, cell_integer(total->time_ns),
			  cell_real((double)total->time_ns / (double)(tracing->model->to_ns - tracing->model->from_ns)),
			  cell_text(total->thread), cell_text(total->state), cell_text(total->function));
	vec_deinit(&totals.rows);
	map_deinit(&totals.numbers);
}

// All of one process's steps.
struct stay {
	int64_t from_ns, own_ns, total_ns; // The total includes its descendants'.
	uint32_t leader, depth;
	uint32_t parent;     // The stay of its parent process, plus one; or 0.
	const char *because; // What its start had waited for.
};

typedef VEC(struct stay) stay_vec;

static void find_stays(struct tracing *tracing, stay_vec *stays)
{
	const struct thread *threads = tracing->model->threads.items;
	struct map numbers = { 0 };
	const char *because = NULL;
	vec_each(step, &tracing->path) {
		uint32_t leader = threads[step->thread].leader;
		if (map_number(&numbers, leader, 0) > stays->count) {
			uint32_t parent = (uint32_t)map_get(&numbers, threads[threads[leader].parent].leader, 0);
			uint32_t depth = parent && parent <= stays->count ? stays->items[parent - 1].depth + 1 : 0;
			vec_push(stays, (struct stay){ .from_ns = step->from_ns,
						       .leader = leader,
						       .parent = parent,
						       .depth = depth,
						       .because = because });
			because = NULL;
		}
		stays->items[map_get(&numbers, leader, 0) - 1].own_ns += step->to_ns - step->from_ns;
		// The path comes to a command through those that start it; what counts is what the last of them waited
		// for.
		if (step->ended && step->ended->call != CALL_VFORK && step != vec_last(&tracing->path) &&
		    threads[step[1].thread].leader != leader)
			because = reason_after(tracing, step);
	}
	for (size_t i = stays->count; i--;) {
		struct stay *stay = &stays->items[i];
		stay->total_ns += stay->own_ns;
		if (stay->parent)
			stays->items[stay->parent - 1].total_ns += stay->total_ns;
	}
	map_deinit(&numbers);
}

static void add_commands(struct tracing *tracing)
{
	static const struct column columns[] = {
		{ "from_ns", "From", UNIT_NS }, { "time_ns", "On the path", UNIT_NS },
		{ "own_ns", NULL, UNIT_NS },    { "share", "Share", UNIT_FRACTION },
		{ "pid", NULL, UNIT_ID },       { "after", "Had waited for", UNIT_TEXT },
		{ "command", NULL, UNIT_TEXT }, { "outline", "Command, with its children", UNIT_TEXT },
	};
	const struct model *model = tracing->model;
	stay_vec stays = { 0 };
	find_stays(tracing, &stays);
	struct table *table =
		stays.count > 1 ? answer_add_table(tracing->answer, "commands", columns, COUNT_OF(columns)) : NULL;
	vec_each(stay, &stays) {
		const struct thread *leader = &model->threads.items[stay->leader];
		double share = (double)stay->total_ns / (double)(model->to_ns - model->from_ns);
		if (!table || share < BRIEF_SHARE / (1 + (double)stays.count / 50))
			continue;
		const char *command = thread_command(model, leader, leader->to_ns);
		const char *program_end = command + strcspn(command, " ");
		const char *slash = memrchr(command, '/', (size_t)(program_end - command));
		char *brief = text_fitted(slash && *command == '/' ? slash + 1 : command, OUTLINE_WIDTH);
		TABLE_ROW(table, cell_integer(stay->from_ns), cell_integer(stay->total_ns), cell_integer(stay->own_ns),
			  cell_real(share), cell_integer(leader->pid), cell_text(stay->because), cell_text(command),
			  cell_text(string_set_format(&tracing->answer->texts, "%*s%s", 2 * (int)MIN(stay->depth, 8),
						      "", brief)));
		free(brief);
	}
	vec_deinit(&stays);
}

// The caller keeps the path.
static void tracing_init(struct tracing *tracing, const struct model *model, const critical_path *path,
			 struct answer *answer)
{
	*tracing =
		(struct tracing){ .model = model,
				  .answer = answer,
				  .path = *path,
				  .class_owners = must_calloc(model->classes.count, sizeof *tracing->class_owners),
				  .is_token_pipe = must_calloc(model->objects.count, sizeof *tracing->is_token_pipe) };
	profile_init(&tracing->profile, model);
	find_token_pipes(tracing);
}

static void tracing_deinit(struct tracing *tracing)
{
	profile_deinit(&tracing->profile);
	free(tracing->class_owners);
	free(tracing->is_token_pipe);
}

void path_add_steps(const struct model *model, const critical_path *path, struct answer *answer)
{
	struct tracing tracing;
	tracing_init(&tracing, model, path, answer);
	add_steps(&tracing);
	tracing_deinit(&tracing);
}

void path_answer(const struct model *model, struct answer *answer)
{
	critical_path path;
	struct tracing tracing;
	critical_path_init(&path, model);
	tracing_init(&tracing, model, &path, answer);
	warn_of_model(answer, model);

	int64_t length_ns = 0;
	int64_t unexplained_ns = 0;
	vec_each(step, &tracing.path) {
		length_ns += step->to_ns - step->from_ns;
		unexplained_ns +=
			step->block && step->block->cause == CAUSE_UNEXPLAINED ? step->to_ns - step->from_ns : 0;
	}
	if (20 * unexplained_ns > length_ns)
		answer_warn(answer,
			    "%.0f%% of the path is %s; if it was waiting for "
			    "another thread, the true path goes through that one",
			    100 * (double)unexplained_ns / (double)length_ns, unexplained_words(model));
	answer_set(answer, "length_ns", UNIT_NS, cell_integer(length_ns));
	add_steps(&tracing);
	add_totals(&tracing);
	add_commands(&tracing);

	tracing_deinit(&tracing);
	vec_deinit(&path);
}

#include "analysis/path.h"

#include "analysis/critical_path.h"
#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/memory.h"

// In "commands", a process that only passes the path on to the next, as make does, is left out.
#define BRIEF_SHARE 0.005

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

struct total {
	int64_t time_ns;
	const char *thread, *state, *function;
};

static int compare_totals(const void *a, const void *b)
{
	return compare_times(b, a);
}

static void add_steps(struct tracing *tracing)
{
	static const struct column step_columns[] = {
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
	static const struct column total_columns[] = {
		{ "time_ns", "Time", UNIT_NS },        { "share", "Share", UNIT_FRACTION },
		{ "thread", "Thread", UNIT_TEXT },     { "state", "State", UNIT_TEXT },
		{ "function", "Function", UNIT_TEXT },
	};
	const struct model *model = tracing->model;
	struct string_set *texts = &tracing->answer->texts;
	struct table *steps = answer_add_table(tracing->answer, "steps", step_columns, COUNT_OF(step_columns));
	struct map numbers = { 0 };
	VEC(struct total) totals = { 0 };
	vec_each(step, &tracing->path) {
		const struct thread *thread = &model->threads.items[step->thread];
		uint32_t owner = owner_of_step(tracing, step);
		const char *wait =
			step->block ? wait_label(texts, model, step->block->call, step->block->object) : NULL;
		struct total total = { .thread = thread_label(model, thread),
				       .state = wait ? wait : state_name(step->state),
				       .function = owner ? stack_function(&model->code, owner)->name : NULL };
		TABLE_ROW(steps, cell_integer(step->from_ns), cell_integer(step->to_ns), cell_integer(thread->pid),
			  cell_integer(thread->tid), cell_text(total.thread), cell_text(state_name(step->state)),
			  cell_text(total.function), cell_text(wait), cell_text(reason_after(tracing, step)),
			  cell_text(thread_command(model, thread, step->to_ns)));
		uint32_t number = map_number(&numbers, map_hash((uintptr_t)total.thread, (uintptr_t)total.state),
					     (uintptr_t)total.function);
		if (number > totals.count)
			vec_push(&totals, total);
		totals.items[number - 1].time_ns += step->to_ns - step->from_ns;
	}
	vec_sort(&totals, compare_totals);
	struct table *table = answer_add_table(tracing->answer, "totals", total_columns, COUNT_OF(total_columns));
	vec_each(total, &totals)
		TABLE_ROW(table, cell_integer(total->time_ns),
			  cell_real((double)total->time_ns / (double)(model->to_ns - model->from_ns)),
			  cell_text(total->thread), cell_text(total->state), cell_text(total->function));
	vec_deinit(&totals);
	map_deinit(&numbers);
}

// A process's visits to the path count as one until it ends or another notable one takes over for good.
struct stay {
	int64_t from_ns, time_ns;
	uint32_t leader;
	const char *because; // What it had waited for before it could begin.
};

static void add_commands(struct tracing *tracing)
{
	static const struct column columns[] = {
		{ "from_ns", "From", UNIT_NS },           { "time_ns", "On the path", UNIT_NS },
		{ "share", "Share", UNIT_FRACTION },      { "pid", NULL, UNIT_ID },
		{ "after", "Had waited for", UNIT_TEXT }, { "command", "Command", UNIT_TEXT },
	};
	const struct model *model = tracing->model;
	struct map numbers = { 0 };
	VEC(struct stay) stays = { 0 };
	const char *because = NULL;
	vec_each(step, &tracing->path) {
		uint32_t leader = model->threads.items[step->thread].leader;
		uint32_t number = map_number(&numbers, leader, 0);
		if (number > stays.count)
			vec_push(&stays,
				 (struct stay){ .from_ns = step->from_ns, .leader = leader, .because = because });
		stays.items[number - 1].time_ns += step->to_ns - step->from_ns;
		// A command is started by a chain of others; what counts is what the first of them was waiting for.
		if (step->ended && step->ended->call != CALL_VFORK && step != vec_last(&tracing->path) &&
		    model->threads.items[step[1].thread].leader != leader)
			because = reason_after(tracing, step);
	}
	struct table *table =
		stays.count > 1 ? answer_add_table(tracing->answer, "commands", columns, COUNT_OF(columns)) : NULL;
	vec_each(stay, &stays) {
		const struct thread *leader = &model->threads.items[stay->leader];
		double share = (double)stay->time_ns / (double)(model->to_ns - model->from_ns);
		if (table && share >= BRIEF_SHARE / (1 + (double)stays.count / 100))
			TABLE_ROW(table, cell_integer(stay->from_ns), cell_integer(stay->time_ns), cell_real(share),
				  cell_integer(leader->pid), cell_text(stay->because),
				  cell_text(thread_command(model, leader, leader->to_ns)));
	}
	vec_deinit(&stays);
	map_deinit(&numbers);
}

void path_answer(const struct model *model, struct answer *answer)
{
	struct tracing tracing = { .model = model,
				   .answer = answer,
				   .class_owners = must_calloc(model->classes.count, sizeof *tracing.class_owners),
				   .is_token_pipe = must_calloc(model->objects.count, sizeof *tracing.is_token_pipe) };
	critical_path_init(&tracing.path, model);
	profile_init(&tracing.profile, model);
	find_token_pipes(&tracing);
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
			    "%.0f%% of the path is blocked outside any call that taut sees; if it was waiting for "
			    "another thread, the true path goes through that one",
			    100 * (double)unexplained_ns / (double)length_ns);
	answer_set(answer, "length_ns", UNIT_NS, cell_integer(length_ns));
	add_steps(&tracing);
	add_commands(&tracing);

	vec_deinit(&tracing.path);
	profile_deinit(&tracing.profile);
	free(tracing.class_owners);
	free(tracing.is_token_pipe);
}

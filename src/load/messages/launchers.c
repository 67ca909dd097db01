// A launcher and the library's own threads talk to the ranks from inside MPI's calls, where nothing is recorded. As
// they are, they would seem to wait for the outside all through the run, and no change could shorten it.
#include "base/memory.h"
#include "load/draft.h"

#include <fnmatch.h>
#include <string.h>

// A thread of the library's that ran for more of its life than this is worth seeing.
#define BUSY_SHARE 0.1
#define NEVER INT64_MAX

enum fate {
	FATE_KEPT,
	FATE_DROPPED,
	FATE_LAUNCHER, // A thread of a launcher's process.
};

struct family {
	struct draft *draft;
	struct thread *threads;
	uint8_t *fates;
	struct map launchers; // A launcher's process to the first thread of the outermost.
};

static bool names_launcher(const char *command)
{
	static const char *const patterns[] = { "mpirun*", "mpiexec*", "hydra_*_pr*", "orterun*", "orted", "prterun*",
						"prted",   "prte",     "srun",        "jsrun",    "aprun" };
	char *program = must_format("%.*s", (int)strcspn(command, " "), command);
	bool is_named = false;
	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		is_named |= fnmatch(patterns[i], path_leaf(program), 0) == 0;
	free(program);
	return is_named;
}

// Under the timer sampler, a thread has a name only if it gave itself one.
static bool is_launcher(const struct thread *thread)
{
	return thread->pid == thread->tid &&
	       (names_launcher(thread->name) ||
		(thread->commands.count && names_launcher(vec_last(&thread->commands)->text)));
}

static void find_launchers(struct family *family)
{
	const struct model *model = family->draft->model;
	bool *is_seen = must_calloc(model->threads.count, sizeof *is_seen);
	vec_each(rank, &model->messages.ranks) {
		u32_vec chain = { 0 };
		uint32_t outermost = 0;
		for (uint32_t at = family->threads[rank->thread].parent; at && !family->threads[at].rank;
		     at = family->threads[at].parent) {
			uint32_t known = (uint32_t)map_get(&family->launchers, (uint32_t)family->threads[at].pid, 0);
			outermost = known ?: is_launcher(&family->threads[at]) ? at : outermost;
			if (known || is_seen[at])
				break;
			is_seen[at] = true;
			if (outermost == at)
				vec_push(&chain, at);
		}
		vec_each(member, &chain)
			map_set(&family->launchers, (uint32_t)family->threads[*member].pid, 0, outermost);
		vec_deinit(&chain);
	}
	free(is_seen);
}

static bool began_inside_call(const struct family *family, const struct thread *thread)
{
	struct thread *parent = &family->threads[thread->parent];
	if (!parent->rank)
		return false;
	size_t count = count_until(&parent->events, thread->from_ns);
	return count && is_message_wait(&parent->events.items[count - 1]);
}

static bool is_idle(const struct draft *draft, const struct thread *thread)
{
	double sampled_ns = 0;
	vec_each(sample, &thread->samples)
		sampled_ns += sample->weight_ns;
	const struct messages *messages = &draft->model->messages;
	const struct thread *parent = &draft->model->threads.items[thread->parent];
	int64_t to_ns = draft_of(draft, parent)->has_exit ? parent->to_ns : draft->end_ns;
	return messages->ranks.items[thread->rank].thread != thread_number(draft->model, thread) &&
	       sampled_ns <= BUSY_SHARE * (double)(to_ns - thread->from_ns);
}

// One that was only ever mentioned is left out of the model.
static void drop(struct draft *draft, struct thread *thread)
{
	struct draft_thread *known = draft_of(draft, thread);
	thread->events.count = thread->samples.count = thread->commands.count = 0;
	known->switches.count = known->clocks.count = 0;
	known->has_start = false;
}

static void add_wait(struct draft *draft, struct thread *launcher, struct event wait, int64_t to_ns)
{
	struct draft_thread *known = draft_of(draft, launcher);
	wait.kind = EVENT_WAIT;
	vec_push(&launcher->events, wait);
	vec_push(&known->switches, (struct core_switch){ .time_ns = wait.time_ns });
	if (to_ns == NEVER)
		return;
	vec_push(&launcher->events, (struct event){ .time_ns = to_ns, .kind = EVENT_RESUME });
	vec_push(&known->switches, (struct core_switch){ .time_ns = to_ns, .cpu = CPU_UNKNOWN, .is_on = true });
}

struct milestone {
	int64_t time_ns;
	uint32_t ended; // The child that ends then; 0 where one starts.
};

// Its time before the last child starts and after the last one ends is kept, as a wait in the launcher.
static void rewrite_launcher(struct draft *draft, struct thread *launcher, const u32_vec *children)
{
	struct model *model = draft->model;
	struct draft_thread *known = draft_of(draft, launcher);
	int64_t to_ns = known->has_exit ? launcher->to_ns : draft->end_ns;
	VEC(struct milestone) milestones = { 0 };
	vec_each(child, children) {
		const struct thread *thread = &model->threads.items[*child];
		vec_push(&milestones, (struct milestone){ thread->from_ns, 0 });
		if (draft->threads.items[*child].has_exit)
			vec_push(&milestones, (struct milestone){ thread->to_ns, *child });
	}
	if (known->has_exit)
		vec_push(&milestones, (struct milestone){ to_ns, 0 });
	sort_by_time(&milestones);
	sort_by_time(&launcher->commands);
	sort_by_time(&launcher->events);
	sort_by_time(&launcher->samples);
	sort_by_time(&known->switches);
	int64_t time_ns = MAX(launcher->commands.count ? vec_last(&launcher->commands)->time_ns : 0, launcher->from_ns);
	launcher->events.count = count_until(&launcher->events, time_ns);
	launcher->samples.count = count_until(&launcher->samples, time_ns);
	known->switches.count = count_until(&known->switches, time_ns);
	known->clocks.count = 0;

	uint32_t stack = routine_stack(&model->code, 0, "[MPI launcher]");
	vec_push(&model->objects, (struct object){ .kind = OBJECT_ROUTINE, .name = "the MPI launcher" });
	// Each wait begins a moment after the start of a child, which therefore does not fall inside it.
	vec_each(milestone, &milestones) {
		int64_t until_ns = MIN(milestone->time_ns, to_ns) - !milestone->ended;
		struct event wait = { .time_ns = time_ns + 1, .stack = stack, .value = milestone->ended };
		wait.call = milestone->ended ? CALL_CHILD : CALL_MESSAGE;
		wait.object = milestone->ended ? 0 : (uint32_t)model->objects.count - 1;
		if (until_ns > time_ns || milestone->ended)
			add_wait(draft, launcher, wait, until_ns = MAX(until_ns, time_ns + 1));
		time_ns = MAX(time_ns, until_ns + !milestone->ended);
	}
	if (!known->has_exit)
		add_wait(draft, launcher, (struct event){ .time_ns = time_ns + 1, .stack = stack, .call = CALL_CHILD },
			 NEVER);
	vec_deinit(&milestones);
}

// What a launcher passed on to another program was the ranks' output, which now has no writer in the model.
static void note_forwarding(struct draft *draft, const struct thread *launcher)
{
	struct object *objects = draft->model->objects.items;
	vec_each(event, &launcher->events) {
		if (event->kind != EVENT_WAIT || !objects[event->object].peer)
			continue;
		if (event->call == CALL_WRITE)
			objects[objects[event->object].peer].is_forwarded = true;
	}
}

static void decide_fates(struct family *family)
{
	struct draft *draft = family->draft;
	threads_each(thread, draft->model)
		if (thread->rank)
			sort_by_time(&thread->events);
	threads_each(thread, draft->model) {
		uint8_t *fate = &family->fates[thread_number(draft->model, thread)];
		if (map_get(&family->launchers, (uint32_t)thread->pid, 0))
			*fate = FATE_LAUNCHER;
		else if (family->fates[thread->parent] == FATE_DROPPED ||
			 (began_inside_call(family, thread) && is_idle(draft, thread)))
			*fate = FATE_DROPPED;
	}
}

void hide_launchers(struct draft *draft)
{
	struct model *model = draft->model;
	struct family family = { .draft = draft,
				 .threads = model->threads.items,
				 .fates = must_calloc(model->threads.count, sizeof *family.fates) };
	find_launchers(&family);
	decide_fates(&family);
	u32_vec *children = must_calloc(model->threads.count, sizeof *children);
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		if (family.fates[number] != FATE_KEPT || family.fates[thread->parent] != FATE_LAUNCHER)
			continue;
		thread->parent = (uint32_t)map_get(&family.launchers, (uint32_t)family.threads[thread->parent].pid, 0);
		vec_push(&children[thread->parent], number);
	}
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		if (family.fates[number] == FATE_LAUNCHER)
			note_forwarding(draft, thread);
		if (children[number].count)
			rewrite_launcher(draft, thread, &children[number]);
		else if (family.fates[number] != FATE_KEPT)
			drop(draft, thread);
		vec_deinit(&children[number]);
	}
	free(children);
	free(family.fates);
	map_deinit(&family.launchers);
}

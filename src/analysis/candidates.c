#include "analysis/candidates.h"

#include "analysis/words.h"
#include "base/memory.h"

#include <string.h>

enum {
	MAX_SUSPECTS = 128,
	MAX_CANDIDATES = 32
};
// Below this share of the run's length, halving a target cannot gain half a point.
#define LEAST_SHARE 0.01
// Two functions with this much of their time in common are one fix.
#define SAME_FIX 0.8

// A function that might become a candidate.
struct suspect {
	uint32_t function;
	uint32_t heaviest; // Of the stacks that end in it.
	double total_ns, owned_ns, depth_ns, heaviest_ns;
	bool is_entry, is_kept;
};

struct selection {
	const struct costs *costs;
	const struct model *model;
	struct string_set *texts;
	candidate_vec *candidates;
	double *owned_ns; // By stack: the time that it owns.
	VEC(struct suspect) suspects;
	double (*shared_ns)[MAX_SUSPECTS];
};

static uint32_t outer_owner(const struct code *code, uint32_t owner)
{
	return code->stacks.items[stack_caller(code, owner)].owner;
}

static int compare_totals(const void *left, const void *right)
{
	const struct suspect *a = left;
	const struct suspect *b = right;
	return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : COMPARE(a->function, b->function);
}

static void find_suspects(struct selection *selection)
{
	const struct model *model = selection->model;
	const struct code *code = &model->code;
	struct suspect *all = must_calloc(code->functions.count, sizeof *all);
	uint32_t *counted_for = must_calloc(code->functions.count, sizeof *counted_for);
	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		double time_ns = selection->owned_ns[stack];
		for (uint32_t at = time_ns > 0 ? stack : 0; at; at = outer_owner(code, at)) {
			uint32_t function = stack_frame(code, at)->function;
			struct suspect *suspect = &all[function];
			if (counted_for[function] == stack)
				continue;
			counted_for[function] = stack;
			suspect->function = function;
			suspect->total_ns += time_ns;
			suspect->owned_ns += at == stack ? time_ns : 0;
			suspect->is_entry |= !outer_owner(code, at) && !code->stacks.items[at].is_cut;
			if (time_ns > suspect->heaviest_ns) {
				suspect->heaviest = at;
				suspect->heaviest_ns = time_ns;
			}
		}
	}
	for (size_t i = 1; i < code->functions.count; i++) {
		all[i].is_entry |= strcmp(code->functions.items[i].name, "main") == 0 ||
				   strcmp(code->functions.items[i].name, "main.main") == 0;
		if (all[i].total_ns >= LEAST_SHARE * (double)(model->to_ns - model->from_ns) && all[i].total_ns > 0)
			vec_push(&selection->suspects, all[i]);
	}
	vec_sort(&selection->suspects, compare_totals);
	selection->suspects.count = MIN(selection->suspects.count, MAX_SUSPECTS);
	free(all);
	free(counted_for);
}

static void find_shared_time(struct selection *selection)
{
	const struct code *code = &selection->model->code;
	uint32_t *numbers = must_calloc(code->functions.count, sizeof *numbers);
	for (size_t i = 0; i < selection->suspects.count; i++)
		numbers[selection->suspects.items[i].function] = (uint32_t)i + 1;
	for (uint32_t stack = 1; stack < code->stacks.count; stack++) {
		double time_ns = selection->owned_ns[stack];
		uint32_t found[MAX_SUSPECTS];
		bool is_found[MAX_SUSPECTS] = { 0 };
		size_t count = 0;
		for (uint32_t at = time_ns > 0 ? stack : 0; at; at = outer_owner(code, at)) {
			uint32_t number = numbers[stack_frame(code, at)->function];
			if (number && !is_found[number - 1]) {
				is_found[number - 1] = true;
				found[count++] = number - 1;
			}
		}
		for (size_t outer = 0; outer < count; outer++) {
			// NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only suspects are found.
			selection->suspects.items[found[outer]].depth_ns += (double)outer * time_ns;
			for (size_t inner = 0; inner < outer; inner++)
				selection->shared_ns[found[outer]][found[inner]] += time_ns;
		}
	}
	free(numbers);
}

// A function that only wraps another, or that mostly gathers several which are offered anyway, is not worth a row.
static bool adds_something(const struct selection *selection, size_t index)
{
	const struct suspect *outer = &selection->suspects.items[index];
	double gathered_ns = 0;
	for (size_t i = 0; i < selection->suspects.count; i++) {
		const struct suspect *inner = &selection->suspects.items[i];
		double shared_ns = selection->shared_ns[index][i];
		if (!inner->is_kept || shared_ns < SAME_FIX * inner->total_ns)
			continue;
		if (shared_ns >= SAME_FIX * outer->total_ns)
			return false;
		gathered_ns += shared_ns >= 0.1 * outer->total_ns ? shared_ns : 0;
	}
	return outer->owned_ns >= 0.3 * outer->total_ns || gathered_ns < 0.5 * outer->total_ns;
}

static double time_in(const struct profile *profile, const struct target *target)
{
	double time_ns = 0;
	vec_each(stack, &profile->stacks)
		time_ns += target->stacks[*stack] ? profile->stack_ns[*stack] : 0;
	return time_ns;
}

// What the target waited for most, outside. One file among thousands is not worth naming.
static const char *longest_wait(struct selection *selection, const struct target *target)
{
	struct map waits = { 0 };
	double total_ns = 0;
	threads_each(thread, selection->model) {
		vec_each(block, &thread->blocks) {
			if (block->cause != CAUSE_OUTSIDE || !target->stacks[block->stack] ||
			    !(selection->costs->outside.stack_ns[block->stack] > 0))
				continue;
			map_add(&waits, block->object, block->call,
				(uint64_t)(block->to_ns - block->from_ns) / 1000 + 1);
			total_ns += (double)(block->to_ns - block->from_ns);
		}
	}
	struct map_entry longest = { 0 };
	map_each(entry, &waits)
		longest = entry->value > longest.value ? *entry : longest;
	map_deinit(&waits);
	uint32_t object = 1000 * (double)longest.value >= total_ns / 5 ? (uint32_t)longest.a : 0;
	return longest.value ? wait_label(selection->texts, selection->model, (enum call)longest.b, object) : NULL;
}

// Takes the first of the two names that finds it. False if neither does.
static bool look_up(struct selection *selection, struct candidate *candidate, const char *brief, const char *full)
{
	const char *texts[] = { brief, full };
	for (size_t i = 0; i < COUNT_OF(texts); i++) {
		struct error *error = target_init(&candidate->target, selection->model, candidate->text = texts[i]);
		if (!error)
			return true;
		error_destroy(error);
	}
	return false;
}

static void add_code(struct selection *selection, uint32_t stack, bool as_line)
{
	const struct model *model = selection->model;
	const struct costs *costs = selection->costs;
	struct string_set *texts = selection->texts;
	const char *place = place_label(texts, model, stack);
	const char *name = function_label(texts, model, stack);
	const char *full = stack_function(&model->code, stack)->name;
	struct candidate candidate = { .where = as_line ? string_set_format(texts, "in %s", name)
						: place ? place
						: stack_function(&model->code, stack)->is_named &&
								!model->origin.is_exact
							? stack_module(&model->code, stack)->name
							: NULL };
	if (as_line)
		name = full = string_set_format(texts, "line:%s", place);
	vec_each(other, selection->candidates)
		if (strcmp(other->text, name) == 0)
			return;
	if (!look_up(selection, &candidate, name, as_line ? full : string_set_format(texts, "function:%s", full)))
		return;
	if (!candidate.target.stacks) { // A function whose name looks like another kind of target.
		target_deinit(&candidate.target);
		return;
	}
	candidate.running_ns = time_in(&costs->running, &candidate.target);
	candidate.outside_ns = time_in(&costs->outside, &candidate.target);
	candidate.critical_ns = time_in(&costs->critical, &candidate.target);
	// A line that mostly calls something else would only repeat that one's gain.
	if (as_line && selection->owned_ns[stack] < 0.3 * (candidate.running_ns + candidate.outside_ns)) {
		target_deinit(&candidate.target);
		return;
	}
	if (candidate.outside_ns > candidate.running_ns)
		candidate.where = longest_wait(selection, &candidate.target);
	vec_push(selection->candidates, candidate);
}

// Nobody needs to be told to make main faster, but its own hottest line is a place to start.
static void add_entry(struct selection *selection, const struct suspect *suspect)
{
	const struct code *code = &selection->model->code;
	uint32_t heaviest = 0;
	for (uint32_t stack = 1; stack < code->stacks.count; stack++)
		if (stack_frame(code, stack)->function == suspect->function &&
		    selection->owned_ns[stack] > selection->owned_ns[heaviest])
			heaviest = stack;
	if (selection->owned_ns[heaviest] < LEAST_SHARE * (double)(selection->model->to_ns - selection->model->from_ns))
		return;
	if (stack_frame(code, heaviest)->line)
		add_code(selection, heaviest, true);
	else if (suspect->owned_ns >= 0.5 * suspect->total_ns)
		add_code(selection, heaviest, false);
}

// Nobody who runs a program can make these faster.
static bool is_mpi_set_up(const struct function *function)
{
	return function->is_routine &&
	       (strstr(function->name, "MPI_Init") || strstr(function->name, "MPI_Finalize") || *function->name == '[');
}

static void add_functions(struct selection *selection)
{
	// From the innermost outwards, so that each is judged by what is already kept beneath it.
	bool is_judged[MAX_SUSPECTS] = { 0 };
	struct suspect *suspects = selection->suspects.items;
	for (size_t round = 0; round < selection->suspects.count; round++) {
		size_t next = MAX_SUSPECTS;
		for (size_t i = 0; i < selection->suspects.count; i++)
			if (!is_judged[i] &&
			    (next == MAX_SUSPECTS || suspects[i].depth_ns / suspects[i].total_ns <
							     suspects[next].depth_ns / suspects[next].total_ns))
				next = i;
		is_judged[next] = true;
		suspects[next].is_kept = !suspects[next].is_entry && adds_something(selection, next);
	}
	vec_each(suspect, &selection->suspects) {
		if (is_mpi_set_up(&selection->model->code.functions.items[suspect->function]))
			continue;
		if (suspect->is_kept && selection->candidates->count < MAX_CANDIDATES)
			add_code(selection, suspect->heaviest, false);
		else if (suspect->is_entry)
			add_entry(selection, suspect);
	}
}

// In a build or a pipeline, the thing to replace or to run less is often a whole program.
static void add_programs(struct selection *selection)
{
	const struct model *model = selection->model;
	struct map ran = { 0 };
	threads_each(thread, model)
		map_add(&ran, string_set_index(selection->texts, model->threads.items[thread->leader].name), 0,
			(uint64_t)thread->state_ns[STATE_RUNNING] + 1);
	map_each(entry, &ran) {
		struct candidate candidate = { .running_ns = (double)entry->value };
		const char *text =
			string_set_format(selection->texts, "process:%s", selection->texts->texts.items[entry->a]);
		bool is_notable = candidate.running_ns >= 0.05 * selection->costs->ran_ns &&
				  candidate.running_ns < 0.99 * selection->costs->ran_ns;
		if (!is_notable || !look_up(selection, &candidate, text, text))
			continue;
		vec_each(step, &selection->costs->path)
			candidate.critical_ns += candidate.target.threads[step->thread] && step->state != STATE_RUNNABLE
							 ? (double)(step->to_ns - step->from_ns)
							 : 0;
		vec_push(selection->candidates, candidate);
	}
	map_deinit(&ran);
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;
	double difference_ns =
		b->running_ns + b->outside_ns + b->critical_ns - a->running_ns - a->outside_ns - a->critical_ns;
	return difference_ns != 0 ? COMPARE(difference_ns, 0) : strcmp(a->text, b->text);
}

void candidates_init(candidate_vec *candidates, const struct costs *costs, struct string_set *texts)
{
	const struct model *model = costs->running.model;
	const struct code *code = &model->code;
	*candidates = (candidate_vec){ 0 };
	struct selection selection = { .costs = costs,
				       .model = model,
				       .texts = texts,
				       .candidates = candidates,
				       .owned_ns = must_calloc(code->stacks.count, sizeof *selection.owned_ns),
				       .shared_ns = must_calloc(MAX_SUSPECTS, sizeof *selection.shared_ns) };
	for (uint32_t stack = 1; stack < code->stacks.count; stack++)
		selection.owned_ns[code->stacks.items[stack].owner] +=
			costs->running.stack_ns[stack] + costs->outside.stack_ns[stack];
	selection.owned_ns[0] = 0;
	find_suspects(&selection);
	find_shared_time(&selection);
	add_functions(&selection);
	if (!model->origin.is_exact) // Where slices are all there is, a process is often only a heading.
		add_programs(&selection);
	vec_sort(candidates, compare_candidates);
	free(selection.owned_ns);
	free(selection.shared_ns);
	vec_deinit(&selection.suspects);
}

void candidates_deinit(candidate_vec *candidates)
{
	vec_each(candidate, candidates)
		target_deinit(&candidate->target);
	vec_deinit(candidates);
}

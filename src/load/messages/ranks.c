// Numbers the ranks, gives each thread and call its own, and warns of those that are missing.
#include "base/memory.h"
#include "load/draft.h"

#include <string.h>

enum {
	MAX_NAMED_GAPS = 8
};

static int compare_ranks(const void *left, const void *right)
{
	const struct rank *a = left;
	const struct rank *b = right;
	return COMPARE(map_pair(a->job, a->number), map_pair(b->job, b->number));
}

// Where the launcher gives its runs no id, the next one begins when a rank appears again.
static void number_jobs(struct draft *draft)
{
	struct messages *messages = &draft->model->messages;
	struct map appearances = { 0 };
	struct map jobs = { 0 };
	draft->messages.has_one_clock = true;
	vec_each(traced, &draft->messages.ranks) {
		map_add(&appearances, traced->job, traced->rank.number, 1);
		traced->rank.job =
			map_number(&jobs, traced->job, map_get(&appearances, traced->job, traced->rank.number));
		vec_push(&messages->ranks, traced->rank);
		draft->messages.has_one_clock &=
			traced->unix_ns && traced->unix_ns == draft->messages.ranks.items[0].unix_ns;
	}
	vec_sort(&messages->ranks, compare_ranks);
	struct string_set *texts = &draft->model->code.texts;
	for (uint32_t i = 1; i < messages->ranks.count; i++) {
		struct rank *rank = &messages->ranks.items[i];
		rank->label = jobs.count > 1 ? string_set_format(texts, "rank %u of job %u", rank->number, rank->job)
					     : string_set_format(texts, "rank %u", rank->number);
		map_set(&draft->messages.rank_numbers, rank->job, rank->number, i);
	}
	map_deinit(&appearances);
	map_deinit(&jobs);
}

static void give_threads_ranks(struct model *model)
{
	struct map by_process = { 0 };
	for (uint32_t i = 1; i < model->messages.ranks.count; i++) {
		struct thread *thread = &model->threads.items[model->messages.ranks.items[i].thread];
		thread->rank = i;
		if (!thread->pid) // As in a trace written by hand.
			thread->pid = thread->tid;
		map_set(&by_process, (uint32_t)thread->pid, 0, i);
	}
	threads_each(thread, model)
		if (!thread->rank)
			thread->rank = thread->pid ? (uint32_t)map_get(&by_process, (uint32_t)thread->pid, 0)
						   : model->threads.items[thread->parent].rank;
	map_deinit(&by_process);
}

struct absence {
	char *names;
	size_t gaps, count;
};

static void add_absent(struct absence *absence, uint32_t first, uint32_t end)
{
	if (first >= end)
		return;
	absence->count += end - first;
	if (absence->gaps++ > MAX_NAMED_GAPS)
		return;
	const char *before = absence->names ? absence->names : "";
	const char *comma = absence->names ? ", " : "";
	char *names = absence->gaps > MAX_NAMED_GAPS ? must_format("%s and more", before)
		      : end - first > 2              ? must_format("%s%s%u to %u", before, comma, first, end - 1)
		      : end - first == 2             ? must_format("%s%s%u, %u", before, comma, first, first + 1)
						     : must_format("%s%s%u", before, comma, first);
	free(absence->names);
	absence->names = names;
}

static void warn_of_missing_ranks(struct model *model)
{
	const struct rank *ranks = model->messages.ranks.items;
	struct absence absence = { 0 };
	for (size_t i = 1; i < model->messages.ranks.count; i++) {
		add_absent(&absence, ranks[i - 1].job == ranks[i].job ? ranks[i - 1].number + 1 : 0, ranks[i].number);
		if (i + 1 < model->messages.ranks.count && ranks[i + 1].job == ranks[i].job)
			continue;
		add_absent(&absence, ranks[i].number + 1, ranks[i].size);
		bool is_one = absence.count == 1;
		if (absence.count)
			model_warn(
				model,
				"%s %s of %u %s missing, so waits for %s keep their length in every prediction; record "
				"each rank with `mpirun taut record -o FOLDER -- PROGRAM`, and gather all their files "
				"in that folder",
				is_one ? "rank" : "ranks", absence.names, ranks[i].size, is_one ? "is" : "are",
				is_one ? "it" : "them");
		free(absence.names);
		absence = (struct absence){ 0 };
	}
}

void settle_ranks(struct draft *draft)
{
	struct model *model = draft->model;
	number_jobs(draft);
	give_threads_ranks(model);
	vec_each(call, &model->messages.calls)
		call->rank = model->threads.items[call->thread].rank;
	vec_each(membership, &model->messages.memberships)
		membership->rank = model->threads.items[membership->rank].rank;
	warn_of_missing_ranks(model);
}

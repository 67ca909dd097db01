#include "analysis/pools.h"

#include "analysis/words.h"
#include "base/memory.h"
#include "model/profile.h"

#include <string.h>

enum {
	MAX_LISTED = 8
};

// Its workers' name or, where that is only the program's, what they mostly do.
static const char *pool_name(struct string_set *texts, const struct model *model, const struct pool *pool)
{
	const struct thread *thread = &model->threads.items[pool->thread];
	const char *label = thread_label(model, thread);
	if (label != model->threads.items[thread->leader].name)
		return label;
	struct profile profile;
	profile_init(&profile, model);
	profile_add_running(&profile, thread, thread->from_ns, thread->to_ns);
	profile_finish(&profile);
	uint32_t owner = profile_top_owner(&profile);
	profile_deinit(&profile);
	return owner && !stack_function(&model->code, owner)->is_placeholder ? function_label(texts, model, owner)
									     : label;
}

// Workers that are seen to share come before threads that only might, and those before a lone consumer.
static int standing(const struct pool *pool)
{
	return pool->is_certain ? 2 : pool->workers > 1;
}

struct error *pool_choose(const struct plan *plan, const char *name, uint32_t *pool)
{
	const struct model *model = plan->model;
	if (!plan->pools.count)
		return error_with_remedy(
			error_create("this run has no pool: no threads take their tasks from one queue or counter"),
			"ask about --cores instead");
	int best = 0;
	vec_each(candidate, &plan->pools)
		best = MAX(best, standing(candidate));
	struct string_set texts = { 0 };
	const char *list = "";
	size_t matches = 0;
	const char **names = must_calloc(model->threads.count, sizeof *names); // One thread may serve many pools.
	for (uint32_t i = 0; i < plan->pools.count; i++) {
		const struct pool *candidate = &plan->pools.items[i];
		if (!names[candidate->thread])
			names[candidate->thread] = pool_name(&texts, model, candidate);
		const char *own = names[candidate->thread];
		bool fits = name ? strcmp(name, own) == 0 ||
					    strcmp(name, model->objects.items[candidate->object].name) == 0 ||
					    strcmp(name, string_set_format(&texts, "%u", i + 1)) == 0
				 : standing(candidate) == best;
		if (fits && !matches++)
			*pool = i;
		if (i < MAX_LISTED)
			list = string_set_format(&texts, "%s%s%u (%s, %u at %s)", list, i ? ", " : "", i + 1, own,
						 candidate->workers, model->objects.items[candidate->object].name);
	}
	struct error *error = NULL;
	if (matches != 1) {
		error = !name ? error_create("this run has several pools")
			      : error_create(matches ? "several pools are called '%s'" : "this run has no pool '%s'",
					     name);
		error_as_usage(error_with_remedy(error, "choose with --pool NAME or NUMBER: %s", list));
	}
	free(names);
	string_set_deinit(&texts);
	return error;
}

void pools_add_table(const struct plan *plan, struct answer *answer, uint32_t chosen)
{
	static const struct column columns[] = {
		{ "number", NULL, UNIT_COUNT },        { "name", "Pool", UNIT_TEXT },
		{ "workers", "Workers", UNIT_COUNT },  { "tasks", "Tasks", UNIT_COUNT },
		{ "source", "Taken from", UNIT_TEXT }, { "resized", "Resized", UNIT_FLAG },
	};
	struct table *table = answer_add_table(answer, "pools", columns, COUNT_OF(columns));
	for (uint32_t i = 0; i < plan->pools.count; i++) {
		const struct pool *pool = &plan->pools.items[i];
		if (i == chosen || (pool->is_certain && table->row_count < 100))
			TABLE_ROW(table, cell_integer(i + 1), cell_text(pool_name(&answer->texts, plan->model, pool)),
				  cell_integer(pool->workers), cell_integer(pool->tasks),
				  cell_text(plan->model->objects.items[pool->object].name),
				  chosen == NO_POOL ? cell_absent() : cell_integer(i == chosen));
	}
}

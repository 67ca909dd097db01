#include "analysis/scale.h"

#include "analysis/pools.h"
#include "analysis/tasks/tasks.h"
#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "replay/tasks/scheduler.h"

#include <math.h>

enum {
	MAX_CORES = 256
};

struct point {
	double cores;
	struct prediction prediction;
	struct limit limit, grown_limit;
	double grown_gain;
};

struct scaling {
	const struct replay *replay;
	VEC(struct point) points;
	uint32_t pool;
	bool frees_teams; // Of the sizes that the program chose.
};

static void predict_point(void *context, size_t index)
{
	const struct scaling *scaling = context;
	const struct replay *replay = scaling->replay;
	struct point *point = &scaling->points.items[index];
	struct change change = { .cores = point->cores };
	progress_announce("Replaying", (double)index / (double)scaling->points.count);
	point->prediction = replay_predict(replay, &change);
	point->limit = replay_limit(replay, &change);
	if (scaling->frees_teams) {
		change.team_size = team_size_under(replay->plan.model, &change, 1, false);
	} else if (scaling->pool != NO_POOL) {
		change.pool = scaling->pool;
		change.grows_buffers = true;
		change.workers = MAX((uint32_t)point->cores, replay->plan.pools.items[change.pool].workers);
	} else {
		return;
	}
	point->grown_gain = replay_gain(replay, &change);
	point->grown_limit = replay_limit(replay, &change);
}

static void choose_points(struct scaling *scaling)
{
	double recorded = scaling->replay->plan.model->cores;
	for (int cores = 1; cores <= MAX_CORES; cores++) {
		bool is_power = !(cores & (cores - 1));
		if (is_power || cores == 3 || cores == 6 || cores == 12 || cores == recorded)
			vec_push(&scaling->points, (struct point){ .cores = cores });
	}
}

void scale_answer(const struct replay *replay, struct answer *answer)
{
	static const struct column columns[] = {
		{ "cores", "Cores", UNIT_COUNT },
		{ "predicted_ns", "Time", UNIT_NS },
		{ "speedup", "Speed-up", UNIT_NUMBER },
		{ "low", "Low", UNIT_NUMBER },
		{ "high", "High", UNIT_NUMBER },
		{ "limit", "Limit", UNIT_TEXT },
		{ "limit_kind", NULL, UNIT_TEXT },
		{ "speedup_with_workers", "A worker a core", UNIT_NUMBER },
		{ "limit_with_workers", "Limit then", UNIT_TEXT },
	};
	const struct model *model = replay->plan.model;
	struct scaling scaling = { .replay = replay, .frees_teams = tasks_have_fixed_teams(model) };
	struct error *error = pool_choose(&replay->plan, NULL, &scaling.pool);
	if (error || !replay->plan.pools.items[scaling.pool].is_certain)
		scaling.pool = NO_POOL;
	error_destroy(error);
	choose_points(&scaling);
	parallel_for(scaling.points.count, predict_point, &scaling);

	warn_of_replay(answer, replay);
	if (replay->blind > BLIND_LIMIT)
		answer_warn(answer, "I cannot tell how it scales, because most of its waits are unexplained: go by the "
				    "ranges, or time it under `taskset` with different numbers of cores");
	tasks_warn_of_resizing(model, &(struct change){ .team_size = MAX_CORES }, answer);
	warn_of_assumed_cores(answer, model);
	answer_set(answer, "recorded_cores", UNIT_NUMBER,
		   origin_has(&model->origin, CONTENT_CORES) ? cell_real(model->cores) : cell_absent());
	answer_set(answer, "leaves_out", UNIT_TEXT,
		   cell_text(string_set_format(&answer->texts,
					       "memory bandwidth, shared caches and hardware threads, clock speeds "
					       "that fall with load, and %s",
					       has_tasks(&model->tasks)
						       ? "barriers and task queues that cost more with more threads"
						       : "threads that the program would start on a larger machine")));
	struct table *table = answer_add_table(answer, "points", columns, COUNT_OF(columns));
	const struct prediction *one = &scaling.points.items[0].prediction;
	vec_each(point, &scaling.points) {
		const struct prediction *own = &point->prediction;
		double speedup = one->predicted_ns / own->predicted_ns;
		bool has_pool = scaling.pool != NO_POOL || scaling.frees_teams;
		TABLE_ROW(table, cell_integer((int64_t)point->cores), cell_integer(llround(own->predicted_ns)),
			  cell_real(speedup),
			  cell_real(own == one ? 1 : fmin((1 - one->high) / (1 - own->low), speedup)),
			  cell_real(fmax(fmin((1 - one->low) / fmax(1 - own->high, 1e-9), point->cores), speedup)),
			  cell_text(limit_label(&answer->texts, model, &point->limit)),
			  cell_text(limit_kind_name(point->limit.kind)),
			  has_pool ? cell_real((1 - one->gain) / (1 - point->grown_gain)) : cell_absent(),
			  cell_text(has_pool ? limit_label(&answer->texts, model, &point->grown_limit) : NULL));
	}
	vec_deinit(&scaling.points);
}

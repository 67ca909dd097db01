#include "analysis/frames/film.h"

// A multiset as the sum of its members' hashes, so that a change of one member takes one step however many there are.
struct census {
	uint64_t a, b;
};

enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_FAILS,
	VERDICT_HOLDS
};

struct camera {
	struct film *film;
	const struct frames_condition *condition;
	struct census postures, terms;
	uint32_t in_state[STATE_COUNT];
	uint32_t in_term[FRAMES_MAX_TERMS];
	struct map combination_numbers, verdicts;
};

static void census_add(struct census *census, uint64_t member, int change)
{
	census->a += (uint64_t)change * map_hash(map_hash(member, 1), 2);
	census->b += (uint64_t)change * map_hash(map_hash(member, 3), 4);
}

static void count(struct camera *camera, uint32_t number, int change)
{
	if (!number)
		return;
	const struct activities *activities = &camera->film->activities;
	const struct activity *activity = &activities->items.items[number];
	census_add(&camera->postures, activity->posture, change);
	camera->in_state[activities->postures.items[activity->posture].state] += (uint32_t)change;
	for (uint64_t terms = activity->terms; terms; terms &= terms - 1) {
		unsigned term = (unsigned)__builtin_ctzll(terms);
		census_add(&camera->terms, term, change);
		camera->in_term[term] += (uint32_t)change;
	}
}

static struct error *judge(struct camera *camera, bool *matches)
{
	uint64_t verdict =
		camera->condition ? map_get(&camera->verdicts, camera->terms.a, camera->terms.b) : VERDICT_HOLDS;
	*matches = verdict == VERDICT_HOLDS;
	if (verdict != VERDICT_UNKNOWN)
		return NULL;
	struct error *error = camera->condition->test(camera->condition->context, camera->in_term, matches);
	map_set(&camera->verdicts, camera->terms.a, camera->terms.b, *matches ? VERDICT_HOLDS : VERDICT_FAILS);
	return error;
}

static struct error *shoot(struct camera *camera, int64_t from_ns, int64_t to_ns, size_t turns_before)
{
	struct film *film = camera->film;
	struct shot shot = {
		.from_ns = from_ns,
		.combination = map_number(&camera->combination_numbers, camera->postures.a, camera->postures.b) - 1,
	};
	if (shot.combination == film->combinations.count)
		vec_push(&film->combinations,
			 (struct combination){
				 .turns_before = turns_before,
				 .in_state = { camera->in_state[0], camera->in_state[1], camera->in_state[2] } });
	struct error *error = judge(camera, &shot.matches);
	bool is_new = !film->shots.count || vec_last(&film->shots)->combination != shot.combination ||
		      vec_last(&film->shots)->matches != shot.matches;
	if (is_new)
		vec_push(&film->shots, shot);
	if (shot.matches) {
		film->combinations.items[shot.combination].matched_ns += to_ns - from_ns;
		film->combinations.items[shot.combination].matched_count += is_new;
	}
	return error;
}

struct error *film_init(struct film *film, const struct model *model, const struct frames_condition *condition)
{
	*film = (struct film){ .model = model };
	activities_init(&film->activities, model, condition ? condition->terms : NULL,
			condition ? condition->term_count : 0);
	const struct turn *turns = film->activities.turns.items;
	size_t turn_count = film->activities.turns.count;
	struct camera camera = { .film = film, .condition = condition };
	struct error *error = NULL;
	size_t next = 0;
	for (int64_t from_ns = model->from_ns; from_ns < model->to_ns && !error;) {
		for (; next < turn_count && turns[next].time_ns <= from_ns; next++) {
			count(&camera, turns[next].from, -1);
			count(&camera, turns[next].to, 1);
		}
		int64_t to_ns = next < turn_count ? MIN(turns[next].time_ns, model->to_ns) : model->to_ns;
		error = shoot(&camera, from_ns, to_ns, next);
		from_ns = to_ns;
	}
	map_deinit(&camera.combination_numbers);
	map_deinit(&camera.verdicts);
	return error;
}

void film_deinit(struct film *film)
{
	activities_deinit(&film->activities);
	vec_deinit(&film->combinations);
	vec_deinit(&film->shots);
}

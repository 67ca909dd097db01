#include "serve/stops.h"

const struct table *stops_targets(struct session *session)
{
	const struct table *fixes = answer_table(session_report(session), "latency.fixes");
	return fixes ? fixes : answer_table(session_report(session), "opportunities");
}

void stops_of_percent(const struct replay *replay, u32_vec *stops)
{
	uint32_t step = replay->plan.op_count > LARGE_PLAN_OPS ? 50 : 10;
	for (uint32_t percent = step; percent <= 100; percent += step)
		vec_push(stops, percent);
}

void stops_of_count(const struct replay *replay, double recorded, u32_vec *stops)
{
	bool is_large = replay->plan.op_count > LARGE_PLAN_OPS;
	for (uint32_t count = 1; count <= CLAMP(8 * recorded, 32, 4096); count *= 2) {
		if (count > 2 && !is_large)
			vec_push(stops, count / 4 * 3);
		vec_push(stops, count);
	}
}

#include "serve/forecast.h"

#include "base/memory.h"

static void add_row(struct forecast *forecast, uint32_t runner, uint32_t thread)
{
	vec_push(&forecast->rows, (struct forecast_row){ .runner = runner, .thread = thread, .last_ns = -1 });
	strip_init(&vec_last(&forecast->rows)->strip, forecast->ruler);
	map_set(&forecast->row_numbers, runner, 0, forecast->rows.count);
}

void forecast_init(struct forecast *forecast, const struct ruler *ruler, const u32_vec *threads, size_t most_added)
{
	*forecast = (struct forecast){ .ruler = ruler,
				       .most_rows = threads->count + most_added,
				       .path = must_calloc(ruler->width, sizeof *forecast->path) };
	vec_each(thread, threads)
		add_row(forecast, *thread, *thread);
}

void forecast_deinit(struct forecast *forecast)
{
	vec_each(row, &forecast->rows)
		strip_deinit(&row->strip);
	vec_deinit(&forecast->rows);
	map_deinit(&forecast->row_numbers);
	free(forecast->path);
}

static struct forecast_row *row_of(struct forecast *forecast, const struct step *step)
{
	if (step->runner != step->thread && forecast->rows.count < forecast->most_rows &&
	    !map_get(&forecast->row_numbers, step->runner, 0))
		add_row(forecast, step->runner, step->thread);
	uint64_t number = map_get(&forecast->row_numbers, step->runner, 0);
	return number ? &forecast->rows.items[number - 1] : NULL;
}

static enum activity step_activity(const struct plan *plan, const struct step *step)
{
	if (step->kind == STEP_SLEEP)
		return plan->parts.items[step->part].is_unexplained ? ACTIVITY_UNEXPLAINED : ACTIVITY_OUTSIDE;
	if (step->kind == STEP_WORK)
		return ACTIVITY_RUNNING;
	// A thread that polls sleeps on until its next look.
	return step->to_ns - step->from_ns > 2 * plan->wake_ns ? ACTIVITY_WAITING : ACTIVITY_RUNNABLE;
}

static double end_of(const struct course *course)
{
	return course->last_step ? course->steps.items[course->last_step - 1].to_ns : 0;
}

void forecast_add_demand(struct strip *demand, const struct course *course, double cores, double start_ns)
{
	vec_each(now, &course->situations) {
		double to_ns = start_ns + (now == vec_last(&course->situations) ? end_of(course) : now[1].from_ns);
		strip_add(demand, start_ns + now->from_ns, to_ns, ACTIVITY_RUNNING, now->runnable);
		if (now->runnable > cores)
			strip_add(demand, start_ns + now->from_ns, to_ns, ACTIVITY_RUNNABLE, now->runnable - cores);
	}
}

float forecast_unserved(const struct pixel *demand)
{
	const float *shares = demand->shares;
	return shares[ACTIVITY_RUNNABLE] > 0 ? shares[ACTIVITY_RUNNABLE] / shares[ACTIVITY_RUNNING] : 0;
}

// The replay shares the cores evenly, so where there are too few, every working thread is runnable for part of the
// time.
static void share_cores(struct forecast *forecast, const struct course *course, double cores, double start_ns)
{
	struct strip demand;
	strip_init(&demand, forecast->ruler);
	forecast_add_demand(&demand, course, cores, start_ns);
	for (size_t x = 0; x < forecast->ruler->width; x++) {
		float unserved = forecast_unserved(&demand.pixels[x]);
		vec_each(row, &forecast->rows) {
			float *own = row->strip.pixels[x].shares;
			own[ACTIVITY_RUNNABLE] += unserved * own[ACTIVITY_RUNNING];
			own[ACTIVITY_RUNNING] *= 1 - unserved;
		}
	}
	strip_deinit(&demand);
}

static void trace_path(struct forecast *forecast, const struct course *course, double start_ns)
{
	const struct ruler *ruler = forecast->ruler;
	uint32_t number = course->last_step;
	for (size_t x = ruler->width; x-- > 0;) {
		double time_ns = ruler_ns(ruler, (double)x + 0.5) - start_ns;
		while (number && course->steps.items[number - 1].from_ns > time_ns)
			number = course->steps.items[number - 1].before;
		if (number && time_ns < course->steps.items[number - 1].to_ns)
			forecast->path[x] = course->steps.items[number - 1].runner;
	}
}

void forecast_add(struct forecast *forecast, const struct plan *plan, const struct course *course, double cores,
		  double start_ns)
{
	vec_each(step, &course->steps) {
		struct forecast_row *row = row_of(forecast, step);
		if (!row)
			continue;
		if (row->last_ns >= 0)
			strip_add(&row->strip, start_ns + row->last_ns, start_ns + step->from_ns,
				  step->kind == STEP_WAKE && step->lock ? ACTIVITY_LOCK : ACTIVITY_WAITING, 1);
		strip_add(&row->strip, start_ns + step->from_ns, start_ns + step->to_ns, step_activity(plan, step), 1);
		row->last_ns = step->to_ns;
	}
	// A thread that the program's exit cut off has no step for its last wait.
	vec_each(row, &forecast->rows) {
		const struct thread *thread = &plan->model->threads.items[row->thread];
		if (row->last_ns >= 0 && thread->is_cut_off && thread->blocks.count &&
		    (vec_last(&thread->events)[-1].flags & EVENT_UNFINISHED))
			strip_add(&row->strip, start_ns + row->last_ns, start_ns + end_of(course),
				  activity_of(thread, thread_span_at(thread, vec_last(&thread->blocks)->from_ns)), 1);
	}
	share_cores(forecast, course, cores, start_ns);
	trace_path(forecast, course, start_ns);
}

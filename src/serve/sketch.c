#include "serve/sketch.h"

#include "base/memory.h"

#include <math.h>

enum {
	MIN_SLICES = 16,
	MAX_SLICES = 256,
	SLICES_TIMES_THREADS = 1 << 14,
	// In each slice: with too few, a thread that happens to be at work in it would seem to be its limit.
	STEPS_PER_THREAD = 32
};

// All the steps of one kind within a slice. Times are those on a free core, before any factor.
struct effort {
	uint32_t part, thread, lock;
	float total_ns, critical_ns;
	uint8_t kind;
};

struct sketch_slice {
	VEC(struct effort) efforts;
	double pace;     // The share of a core that a working thread got.
	double bound_ns; // Without a change.
};

struct busy {
	float work_ns, sleep_ns;
};

static size_t slice_at(const struct sketch *sketch, double time_ns)
{
	return MIN((size_t)(time_ns / sketch->slices.pixel_ns), sketch->slices.width - 1);
}

static void find_paces(struct sketch *sketch, const struct course *course)
{
	struct strip demand;
	strip_init(&demand, &sketch->slices);
	forecast_add_demand(&demand, course, sketch->plan->model->cores, 0);
	for (size_t i = 0; i < sketch->slices.width; i++)
		sketch->items[i].pace = 1 - forecast_unserved(&demand.pixels[i]);
	strip_deinit(&demand);
}

static double factor_of(const struct factors *factors, const struct effort *effort)
{
	return effort->kind == STEP_WAKE ? 1 : factors->parts[effort->part] * factors->threads[effort->thread];
}

static void add_step(struct sketch *sketch, struct map *numbers, const struct factors *unchanged,
		     const struct step *step, bool is_critical)
{
	const struct object *lock = &sketch->plan->model->objects.items[step->lock];
	struct effort like = { .part = step->part,
			       .thread = step->thread,
			       .lock = step->kind == STEP_WAKE || lock->kind == OBJECT_RWLOCK ? 0 : step->lock,
			       .kind = step->kind };
	double factor = factor_of(unchanged, &like);
	size_t last = slice_at(sketch, step->to_ns);
	for (size_t i = slice_at(sketch, step->from_ns); i <= last && factor > 0; i++) {
		struct sketch_slice *slice = &sketch->items[i];
		uint64_t a = map_pair((uint32_t)i << 2 | like.kind, like.part);
		uint64_t b = map_pair(like.thread, like.lock);
		uint64_t number = map_get(numbers, a, b);
		if (!number) {
			vec_push(&slice->efforts, like);
			map_set(numbers, a, b, number = slice->efforts.count);
		}
		double time_ns = MIN(step->to_ns, ruler_ns(&sketch->slices, (double)i + 1)) -
				 MAX(step->from_ns, ruler_ns(&sketch->slices, (double)i));
		time_ns *= (step->kind == STEP_WORK ? slice->pace : 1) / factor;
		slice->efforts.items[number - 1].total_ns += (float)time_ns;
		slice->efforts.items[number - 1].critical_ns += is_critical ? (float)time_ns : 0;
	}
}

// A change in the terms of the bounds.
struct weighing {
	const struct plan *plan;
	struct factors factors;
	double cores;
	float *burdens; // By thread: the share of its tasks that it keeps, when its pool is resized.
	float *held_ns; // By object; zeros between slices.
};

static void weighing_init(struct weighing *weighing, const struct plan *plan, const struct change *change)
{
	const struct model *model = plan->model;
	*weighing = (struct weighing){ .plan = plan,
				       .cores = change->cores > 0 ? change->cores : model->cores,
				       .burdens = must_calloc(model->threads.count, sizeof *weighing->burdens),
				       .held_ns = must_calloc(model->objects.count, sizeof *weighing->held_ns) };
	factors_init(&weighing->factors, plan, change, (struct factor_options){ 0 });
	for (size_t thread = 0; thread < model->threads.count; thread++)
		weighing->burdens[thread] = 1;
	vec_each(round, &plan->rounds)
		for (uint32_t i = 0; change->workers && round->pool == change->pool && i < round->task_count; i++)
			weighing->burdens[plan->tasks.items[round->first_task + i].thread] =
				(float)plan->pools.items[round->pool].workers / (float)change->workers;
}

static void weighing_deinit(struct weighing *weighing)
{
	factors_deinit(&weighing->factors);
	free(weighing->burdens);
	free(weighing->held_ns);
}

// The least time that the slice can take. `busies` are zeros for each thread, to be filled in.
static double bound_ns(struct weighing *weighing, const struct sketch_slice *slice, struct busy *busies,
		       bool *is_crowded)
{
	double work_ns = 0;
	double path_ns = 0;
	double busiest_ns = 0;
	vec_each(effort, &slice->efforts) {
		double factor = factor_of(&weighing->factors, effort);
		double time_ns = effort->total_ns * factor;
		double burden = weighing->burdens[effort->thread];
		struct busy *busy = &busies[effort->thread];
		path_ns += effort->critical_ns * factor * burden;
		if (effort->kind == STEP_WAKE)
			continue;
		work_ns += effort->kind == STEP_WORK ? time_ns : 0;
		*(effort->kind == STEP_WORK ? &busy->work_ns : &busy->sleep_ns) += (float)(time_ns * burden);
		weighing->held_ns[effort->lock] += effort->lock ? (float)time_ns : 0;
		busiest_ns = MAX(busiest_ns, weighing->held_ns[effort->lock]);
		if (weighing->plan->programs[effort->thread].is_essential)
			busiest_ns = MAX(busiest_ns, busy->work_ns + busy->sleep_ns);
	}
	vec_each(effort, &slice->efforts)
		weighing->held_ns[effort->lock] = 0;
	*is_crowded = work_ns / weighing->cores > MAX(path_ns, busiest_ns);
	return *is_crowded ? work_ns / weighing->cores : MAX(path_ns, busiest_ns);
}

static void add_course(struct sketch *sketch, const struct course *course)
{
	size_t threads = sketch->plan->model->threads.count;
	struct weighing weighing;
	weighing_init(&weighing, sketch->plan, &(struct change){ 0 });
	struct map numbers = { 0 };
	uint32_t critical = course->last_step;
	for (uint32_t number = (uint32_t)course->steps.count; number; number--) {
		const struct step *step = &course->steps.items[number - 1];
		if (number == critical || step->kind != STEP_WAKE)
			add_step(sketch, &numbers, &weighing.factors, step, number == critical);
		critical = number == critical ? step->before : critical;
	}
	map_deinit(&numbers);
	struct busy *busies = must_calloc(sketch->slices.width * threads, sizeof *busies);
	for (size_t i = 0; i < sketch->slices.width; i++)
		sketch->items[i].bound_ns = bound_ns(&weighing, &sketch->items[i], busies + i * threads, &(bool){ 0 });
	free(busies);
	weighing_deinit(&weighing);
}

void sketch_init(struct sketch *sketch, const struct replay *replay)
{
	const struct model *model = replay->plan.model;
	struct course course;
	double wall_ns = replay_course(replay, &(struct change){ 0 }, &course).wall_ns;
	size_t count = CLAMP(SLICES_TIMES_THREADS / model->threads.count, MIN_SLICES, MAX_SLICES);
	count = CLAMP(course.steps.count / model->threads.count / STEPS_PER_THREAD, 1, count);
	*sketch = (struct sketch){ .plan = &replay->plan,
				   .slices = { 0, wall_ns / (double)count, count },
				   .items = must_calloc(count, sizeof *sketch->items) };
	u32_vec threads = { 0 };
	threads_each(thread, model)
		vec_push(&threads, thread_number(model, thread));
	forecast_init(&sketch->unchanged, &sketch->slices, &threads, 0);
	forecast_add(&sketch->unchanged, &replay->plan, &course, model->cores, 0);
	vec_deinit(&threads);
	find_paces(sketch, &course);
	add_course(sketch, &course);
	course_deinit(&course);
}

void sketch_deinit(struct sketch *sketch)
{
	for (size_t i = 0; i < sketch->slices.width; i++)
		vec_deinit(&sketch->items[i].efforts);
	free(sketch->items);
	forecast_deinit(&sketch->unchanged);
}

void sketched_init(struct sketched *sketched, const struct sketch *sketch, const struct change *change)
{
	size_t count = sketch->slices.width;
	size_t threads = sketch->plan->model->threads.count;
	*sketched = (struct sketched){ .lengths_ns = must_calloc(count, sizeof *sketched->lengths_ns),
				       .are_crowded = must_calloc(count, sizeof *sketched->are_crowded),
				       .busies = must_calloc(count * threads, sizeof *sketched->busies) };
	struct weighing weighing;
	weighing_init(&weighing, sketch->plan, change);
	for (size_t i = 0; i < count; i++) {
		const struct sketch_slice *slice = &sketch->items[i];
		double now_ns = bound_ns(&weighing, slice, sketched->busies + i * threads, &sketched->are_crowded[i]);
		sketched->lengths_ns[i] =
			sketch->slices.pixel_ns * (slice->bound_ns > 0 ? now_ns / slice->bound_ns : 1);
		sketched->wall_ns += sketched->lengths_ns[i];
	}
	sketched->wall_ns = fmax(sketched->wall_ns, 1);
	weighing_deinit(&weighing);
}

void sketched_deinit(struct sketched *sketched)
{
	free(sketched->lengths_ns);
	free(sketched->are_crowded);
	free(sketched->busies);
}

// A thread's time beyond its work and its sleep is divided as its waits were.
static struct pixel changed_pixel(struct pixel pixel, struct busy busy, double length_ns, bool is_crowded)
{
	float *shares = pixel.shares;
	float alive = 0;
	for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
		alive += shares[activity];
	float sleep = (float)fmin(busy.sleep_ns / length_ns, alive);
	float slept = shares[ACTIVITY_OUTSIDE] + shares[ACTIVITY_UNEXPLAINED];
	shares[ACTIVITY_UNEXPLAINED] *= slept > 0 ? sleep / slept : 0;
	shares[ACTIVITY_OUTSIDE] = sleep - shares[ACTIVITY_UNEXPLAINED];
	shares[ACTIVITY_RUNNING] = (float)fmin(busy.work_ns / length_ns, alive - sleep);
	shares[ACTIVITY_RUNNABLE] = is_crowded ? fmaxf(shares[ACTIVITY_RUNNABLE], shares[ACTIVITY_RUNNING]) : 0;
	shares[ACTIVITY_WAITING] += 1e-6F;
	float scale = (alive - sleep - shares[ACTIVITY_RUNNING]) /
		      (shares[ACTIVITY_RUNNABLE] + shares[ACTIVITY_LOCK] + shares[ACTIVITY_WAITING]);
	shares[ACTIVITY_RUNNABLE] *= scale;
	shares[ACTIVITY_LOCK] *= scale;
	shares[ACTIVITY_WAITING] *= scale;
	return pixel;
}

void sketched_draw(const struct sketched *sketched, const struct sketch *sketch, struct forecast *forecast,
		   double start_ns)
{
	size_t threads = sketch->plan->model->threads.count;
	vec_each(row, &forecast->rows) {
		double from_ns = start_ns;
		for (size_t i = 0; row->thread && i < sketch->slices.width; i++) {
			double length_ns = sketched->lengths_ns[i];
			if (length_ns <= 0)
				continue;
			struct pixel pixel = changed_pixel(
				sketch->unchanged.rows.items[row->thread - 1].strip.pixels[i],
				sketched->busies[i * threads + row->thread], length_ns, sketched->are_crowded[i]);
			for (int activity = 0; activity < ACTIVITY_COUNT; activity++)
				strip_add(&row->strip, from_ns, from_ns + length_ns, activity, pixel.shares[activity]);
			from_ns += length_ns;
		}
	}
}

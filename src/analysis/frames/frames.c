#include "analysis/frames/frames.h"

#include "analysis/frames/findings.h"
#include "analysis/frames/states.h"
#include "analysis/frames/stretches.h"
#include "analysis/warnings.h"
#include "base/memory.h"

#include <strings.h>

enum {
	MAX_INTERVALS = 10000
};

static bool is_ever_entered(const struct model *model, uint32_t label)
{
	vec_each(context, &model->contexts)
		if (context->object == label)
			return true;
	return false;
}

struct error *frames_term_init(struct frames_term *term, const struct model *model, const char *text)
{
	*term = (struct frames_term){ 0 };
	for (enum state state = 0; state < STATE_COUNT; state++) {
		if (!strcasecmp(text, state_name(state))) {
			*term = (struct frames_term){ .is_state = true, .state = state };
			return NULL;
		}
	}
	struct error *error = target_init(&term->target, model, text);
	const struct object *object = &model->objects.items[term->target.family];
	if (error || object->kind != OBJECT_LABEL || is_ever_entered(model, term->target.family))
		return error;
	frames_term_deinit(term);
	return error_as_usage(error_with_remedy(
		error_create("no thread is ever inside '%s' here", object->name),
		"a span, a value or a progress point belongs to no thread; mark a region with TAUT_BEGIN"));
}

void frames_term_deinit(struct frames_term *term)
{
	target_deinit(&term->target);
}

static bool has_counted_sections(const struct model *model, uint32_t family)
{
	threads_each(thread, model)
		for (size_t i = 0; thread->details.count && i < thread->events.count; i++)
			if (thread->events.items[i].kind == EVENT_BATCH &&
			    event_object(model, &thread->events.items[i])->family == family)
				return true;
	return false;
}

static bool is_estimate(const struct model *model, const struct frames_condition *condition, struct answer *answer)
{
	bool is_estimate = false;
	for (size_t i = 0; condition && i < condition->term_count; i++) {
		const struct target *target = &condition->terms[i].target;
		bool is_counted = target->family && has_counted_sections(model, target->family);
		if (is_counted)
			answer_warn(answer,
				    "lock %s was taken too often to record each hold, so its short holds are missing "
				    "here; taut locks has their sum",
				    model->objects.items[target->family].name);
		is_estimate |= target->stacks || is_counted;
	}
	return is_estimate;
}

static int compare_lengths(const void *left, const void *right)
{
	const struct stretch *a = left;
	const struct stretch *b = right;
	int order = COMPARE(b->to_ns - b->from_ns, a->to_ns - a->from_ns);
	return order ? order : compare_times(a, b);
}

static void add_intervals(const struct film *film, struct answer *answer)
{
	static const struct column columns[] = { { "from_ns", "From", UNIT_NS },
						 { "to_ns", "To", UNIT_NS },
						 { "length_ns", "Length", UNIT_NS } };
	stretch_vec matched = { 0 };
	vec_each(shot, &film->shots)
		if (shot->matches)
			stretches_add(&matched, shot->from_ns, shot_end_ns(film, shot));
	answer_set(answer, "interval_count", UNIT_COUNT, cell_integer((int64_t)matched.count));
	if (matched.count > MAX_INTERVALS) {
		vec_sort(&matched, compare_lengths);
		matched.count = MAX_INTERVALS;
		vec_sort(&matched, compare_times);
	}
	struct table *table = answer_add_table(answer, "intervals", columns, COUNT_OF(columns));
	vec_each(stretch, &matched)
		TABLE_ROW(table, cell_integer(stretch->from_ns), cell_integer(stretch->to_ns),
			  cell_integer(stretch->to_ns - stretch->from_ns));
	vec_deinit(&matched);
}

static void add_figures(const struct film *film, struct answer *answer)
{
	int64_t total_ns = film->model->to_ns - film->model->from_ns;
	int64_t matched_ns = 0;
	vec_each(combination, &film->combinations)
		matched_ns += combination->matched_ns;
	answer_set(answer, "total_ns", UNIT_NS, cell_integer(total_ns));
	answer_set(answer, "matched_ns", UNIT_NS, cell_integer(matched_ns));
	answer_set(answer, "matched_share", UNIT_FRACTION,
		   total_ns ? cell_real((double)matched_ns / (double)total_ns) : cell_absent());
}

struct error *frames_answer(const struct model *model, const struct frames_condition *condition, struct answer *answer)
{
	struct film film;
	struct error *error = film_init(&film, model, condition);
	if (!error) {
		warn_of_model(answer, model);
		add_figures(&film, answer);
		answer_set(answer, "is_estimate", UNIT_FLAG, cell_integer(is_estimate(model, condition, answer)));
		states_add_table(&film, answer);
		if (condition)
			add_intervals(&film, answer);
		else
			findings_add_table(&film, answer);
	}
	film_deinit(&film);
	return error;
}

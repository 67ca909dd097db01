#include "model/experiments.h"

#include <math.h>

// A trace may state any number.
#define SLOWEST_BY (-1e4)

void experiments_deinit(struct experiments *experiments)
{
	vec_deinit(&experiments->questions);
	vec_deinit(&experiments->measures);
	vec_deinit(&experiments->all);
	vec_deinit(&experiments->visits);
	string_set_deinit(&experiments->texts);
	map_deinit(&experiments->question_numbers);
	map_deinit(&experiments->measure_numbers);
}

uint32_t experiments_question(struct experiments *experiments, const char *target, double by)
{
	struct live_question question = { string_set_intern(&experiments->texts, target),
					  fmin(fmax(by, SLOWEST_BY), 1) };
	uint32_t number = map_number(&experiments->question_numbers, (uintptr_t)question.target,
				     (uint64_t)llround(question.by * 1e9));
	if (number > experiments->questions.count)
		vec_push(&experiments->questions, question);
	return number - 1;
}

static void add_experiment(struct experiments *experiments, const struct record_experiment *record)
{
	vec_push(&experiments->all,
		 (struct experiment){
			 .series = record->series,
			 .question = *record->target ? experiments_question(experiments, record->target, record->by)
						     : BASELINE,
			 .sampler = (enum sampler)record->sampler,
			 .at_ns = record->at_ns,
			 .length_ns = record->length_ns,
			 .delay_ns = record->delay_ns,
			 .stolen_ns = record->stolen_ns,
			 .preempted_ns = record->preempted_ns,
			 .first_visits = experiments->visits.count,
		 });
}

static void add_visits(struct experiments *experiments, const struct record_visits *record)
{
	struct live_measure measure = { string_set_intern(&experiments->texts, record->point), record->latency };
	uint32_t number = map_number(&experiments->measure_numbers, (uintptr_t)measure.point, measure.is_latency);
	if (number > experiments->measures.count)
		vec_push(&experiments->measures, measure);
	vec_push(&experiments->visits,
		 (struct visits){ number - 1, record->count, record->arrivals, record->in_flight_ns });
	vec_last(&experiments->all)->visits_count++;
}

void experiments_add(struct experiments *experiments, const struct record *record)
{
	if (record->kind == RECORD_QUESTION)
		experiments_question(experiments, record->question.target, record->question.by);
	else if (record->kind == RECORD_EXPERIMENT)
		add_experiment(experiments, &record->experiment);
	else if (record->kind == RECORD_VISITS && experiments->all.count)
		add_visits(experiments, &record->visits);
}

struct visits experiment_visits(const struct experiments *experiments, const struct experiment *experiment,
				uint32_t measure)
{
	for (size_t i = experiment->first_visits; i < experiment->first_visits + experiment->visits_count; i++)
		if (experiments->visits.items[i].measure == measure)
			return experiments->visits.items[i];
	return (struct visits){ 0 };
}

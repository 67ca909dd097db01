#include "analysis/frames/states.h"

#include "analysis/owners.h"
#include "analysis/words.h"
#include "base/memory.h"

enum {
	MAX_ROWS = 1000,
	MAX_PHRASES = 6, // Of a description.
	ENOUGH_SAMPLES = 3,
};

struct row {
	const struct combination *combination;
	const char *description;
	owner_vec running;
	size_t sample_count;
};

typedef VEC(struct row) row_vec;

struct phrase {
	const struct posture *posture;
	uint64_t threads;
};

static int compare_lengths(const void *left, const void *right)
{
	const struct combination *a = ((const struct row *)left)->combination;
	const struct combination *b = ((const struct row *)right)->combination;
	return a->matched_ns != b->matched_ns ? COMPARE(b->matched_ns, a->matched_ns) : COMPARE(a, b);
}

static int compare_first_times(const void *left, const void *right)
{
	return COMPARE(((const struct row *)left)->combination, ((const struct row *)right)->combination);
}

static int compare_phrases(const void *left, const void *right)
{
	const struct phrase *a = left;
	const struct phrase *b = right;
	if (a->posture->state != b->posture->state)
		return COMPARE(a->posture->state, b->posture->state);
	return a->threads != b->threads ? COMPARE(b->threads, a->threads) : COMPARE(a->posture, b->posture);
}

// "1 running in solve", "3 at barrier step".
static char *phrase_text(const struct model *model, const struct phrase *phrase, struct string_set *texts)
{
	const struct posture *posture = phrase->posture;
	const char *preposition = posture->call < CALL_LOCK || posture->call > CALL_FUTEX ? ""
				  : posture->call == CALL_BARRIER                         ? "at "
											  : "on ";
	return must_format("%zu %s%s%s%s", (size_t)phrase->threads, preposition,
			   posture->state == STATE_WAITING ? wait_label(texts, model, posture->call, posture->family)
							   : state_name(posture->state),
			   posture->region ? " in " : "",
			   posture->region ? model->objects.items[posture->region].name : "");
}

static const char *describe(const struct film *film, const struct map *in_posture, struct string_set *texts)
{
	VEC(struct phrase) phrases = { 0 };
	map_each(entry, in_posture)
		vec_push(&phrases, (struct phrase){ &film->activities.postures.items[entry->a], entry->value });
	vec_sort(&phrases, compare_phrases);
	const char *text = phrases.count ? "" : "no thread";
	size_t others = 0;
	for (size_t i = 0; i < phrases.count; i++) {
		if (i >= MAX_PHRASES) {
			others += phrases.items[i].threads;
			continue;
		}
		char *phrase = phrase_text(film->model, &phrases.items[i], texts);
		text = string_set_format(texts, "%s%s%s", text, i ? ", " : "", phrase);
		free(phrase);
	}
	vec_deinit(&phrases);
	return others ? string_set_format(texts, "%s, %zu more", text, others) : text;
}

// A combination keeps no list of its postures, so the turns are taken again up to where each row first showed.
static void describe_rows(const struct film *film, row_vec *rows, struct string_set *texts)
{
	const struct activities *activities = &film->activities;
	uint32_t *counts = must_calloc(activities->postures.count, sizeof *counts);
	struct map in_posture = { 0 };
	size_t next = 0;
	vec_sort(rows, compare_first_times);
	vec_each(row, rows) {
		for (; next < row->combination->turns_before; next++) {
			uint32_t from = activities->items.items[activities->turns.items[next].from].posture;
			uint32_t to = activities->items.items[activities->turns.items[next].to].posture;
			if (from)
				map_set(&in_posture, from, 0, --counts[from]);
			if (to)
				map_set(&in_posture, to, 0, ++counts[to]);
		}
		row->description = describe(film, &in_posture, texts);
	}
	vec_sort(rows, compare_lengths);
	map_deinit(&in_posture);
	free(counts);
}

static void deal_samples(const struct film *film, row_vec *rows)
{
	struct map row_numbers = { 0 };
	vec_each(row, rows)
		map_number(&row_numbers, (uint64_t)(row->combination - film->combinations.items), 0);
	threads_each(thread, film->model) {
		vec_each(sample, &thread->samples) {
			size_t count = count_until(&film->shots, sample->time_ns - 1);
			const struct shot *shot = count ? &film->shots.items[count - 1] : NULL;
			uint64_t number = shot && shot->matches ? map_get(&row_numbers, shot->combination, 0) : 0;
			if (!number)
				continue;
			owners_add(&rows->items[number - 1].running, &film->model->code, sample->stack,
				   sample->weight_ns);
			rows->items[number - 1].sample_count++;
		}
	}
	map_deinit(&row_numbers);
}

static void add_row(const struct model *model, struct row *row, struct table *table)
{
	const struct combination *combination = row->combination;
	double sampled_ns = 0;
	vec_each(owner, &row->running)
		sampled_ns += owner->time_ns;
	owners_rank(&row->running, &model->code);
	const struct owner *top = row->sample_count >= ENOUGH_SAMPLES ? row->running.items : NULL;
	TABLE_ROW(table, cell_integer(combination->matched_ns),
		  cell_real((double)combination->matched_ns / (double)(model->to_ns - model->from_ns)),
		  cell_integer(combination->matched_count), cell_integer(combination->in_state[STATE_RUNNING]),
		  cell_integer(combination->in_state[STATE_RUNNABLE]),
		  cell_integer(combination->in_state[STATE_WAITING]), cell_text(row->description),
		  cell_text(top ? function_label(&table->texts, model, top->stack) : NULL),
		  top ? cell_real(top->time_ns / sampled_ns) : cell_absent());
	vec_deinit(&row->running);
}

void states_add_table(const struct film *film, struct answer *answer)
{
	static const struct column columns[] = {
		{ "time_ns", "Time", UNIT_NS },
		{ "share", "Share", UNIT_FRACTION },
		{ "frames", "Frames", UNIT_COUNT },
		{ "running", NULL, UNIT_COUNT },
		{ "runnable", NULL, UNIT_COUNT },
		{ "waiting", NULL, UNIT_COUNT },
		{ "description", "Threads", UNIT_TEXT },
		{ "function", "Mostly in (estimate)", UNIT_TEXT },
		{ "function_share", NULL, UNIT_FRACTION },
	};
	const struct model *model = film->model;
	row_vec rows = { 0 };
	vec_each(combination, &film->combinations)
		if (combination->matched_ns)
			vec_push(&rows, (struct row){ .combination = combination });
	vec_sort(&rows, compare_lengths);
	struct combination rest = { 0 };
	size_t rest_count = 0;
	for (; rows.count > MAX_ROWS; rows.count--, rest_count++) {
		rest.matched_ns += vec_last(&rows)->combination->matched_ns;
		rest.matched_count += vec_last(&rows)->combination->matched_count;
	}
	describe_rows(film, &rows, &answer->texts);
	deal_samples(film, &rows);
	struct table *table = answer_add_table(answer, "states", columns, COUNT_OF(columns));
	vec_each(row, &rows)
		add_row(model, row, table);
	if (rest_count)
		TABLE_ROW(table, cell_integer(rest.matched_ns),
			  cell_real((double)rest.matched_ns / (double)(model->to_ns - model->from_ns)),
			  cell_integer(rest.matched_count), cell_absent(), cell_absent(), cell_absent(),
			  cell_text(string_set_format(&answer->texts, "%zu other combinations", rest_count)),
			  cell_absent(), cell_absent());
	vec_deinit(&rows);
}

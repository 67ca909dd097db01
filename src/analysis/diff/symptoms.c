#include "analysis/diff/symptoms.h"

#include "analysis/diff/chain.h"
#include "analysis/words.h"
#include "base/memory.h"

#include <math.h>

enum {
	MAX_FOLLOWED = 8,
	MAX_CHAINS = 4,
	USUAL_STALLS = 9
};

struct symptom {
	const struct stall_kind *bad, *good; // The second may be NULL.
	double score;
	struct stall stall;
	struct chain_story story;
	size_t rank; // Of the suspect that it leads to.
};

typedef VEC(struct symptom) symptom_vec;

// The stall that holds this share of the kind's time, counting from the shortest.
static struct stall stall_at_share(const struct stall_kind *kind, double share)
{
	double left_ns = share * kind->total_ns;
	const struct stall *stall = kind->stalls.items;
	for (; stall != vec_last(&kind->stalls) && left_ns > (double)stall_ns(stall); stall++)
		left_ns -= (double)stall_ns(stall);
	return *stall;
}

static int compare_symptoms(const void *left, const void *right)
{
	const struct symptom *a = left;
	const struct symptom *b = right;
	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(b->score, a->score);
}

// A wait that is many times as long says more than the join that spans every run.
static symptom_vec list_symptoms(const struct comparison *comparison, const struct stall_kinds kinds[SIDE_COUNT])
{
	symptom_vec symptoms = { 0 };
	double least_ns = comparison_least_ns(comparison);
	vec_each(kind, &kinds[SIDE_BAD].items) {
		const struct stall_kind *good = stall_kinds_find(&kinds[SIDE_GOOD], kind->key);
		double due_ns = good ? comparison->speed * good->total_ns : 0;
		struct stall stall = stall_at_share(kind, 0.5);
		if (kind->total_ns > 1.1 * due_ns + least_ns && stall.block->cause != CAUSE_OUTSIDE)
			vec_push(&symptoms, (struct symptom){ .bad = kind,
							      .good = good,
							      .stall = stall,
							      .score = (kind->total_ns - due_ns) *
								       log(kind->total_ns / (due_ns + least_ns)) });
	}
	vec_sort(&symptoms, compare_symptoms);
	symptoms.count = MIN(symptoms.count, MAX_FOLLOWED);
	return symptoms;
}

static size_t rank_of_cause(const struct inquiry *inquiry, const char *cause)
{
	const struct call_tree *tree = &inquiry->comparison->tree;
	size_t rank = 0;
	vec_each(suspect, &inquiry->suspects) {
		if (cause == inquiry_name(inquiry, suspect->routine) ||
		    cause == inquiry_name(inquiry, node_owner(tree, suspect->node)))
			break;
		rank++;
	}
	return rank;
}

static void follow(struct inquiry *inquiry, const struct habits *habits, struct symptom *symptom)
{
	struct comparison *comparison = inquiry->comparison;
	struct chain_question question = { .match = &comparison->tree.match,
					   .model = comparison_typical(comparison, SIDE_BAD)->model,
					   .usual_model = comparison_typical(comparison, SIDE_GOOD)->model,
					   .habits = habits,
					   .speed = comparison->speed,
					   .whose = "the good run" };
	size_t count = symptom->good ? MIN(symptom->good->stalls.count, USUAL_STALLS) : 0;
	for (size_t i = 0; i < count; i++)
		vec_push(&question.usual,
			 stall_at_share(symptom->good, 0.25 + 0.5 * ((double)i + 0.5) / (double)count));
	// One instance may have met with an accident, so a few are tried for one that leads to a suspect.
	static const double shares[] = { 0.5, 0.7, 0.3 };
	for (size_t i = 0; i < COUNT_OF(shares) && (!i || symptom->rank == inquiry->suspects.count); i++) {
		question.stall = stall_at_share(symptom->bad, shares[i]);
		if (i && question.stall.block == symptom->stall.block)
			continue;
		struct chain_story story = chain_tell(&question, &inquiry->texts);
		size_t rank = rank_of_cause(inquiry, story.cause);
		if (i && rank >= symptom->rank) {
			chain_story_deinit(&story);
			continue;
		}
		if (i)
			chain_story_deinit(&symptom->story);
		symptom->story = story;
		symptom->stall = question.stall;
		symptom->rank = rank;
	}
	vec_deinit(&question.usual);
}

static void add_row(struct inquiry *inquiry, struct table *table, const struct symptom *symptom)
{
	const struct model *model = comparison_typical(inquiry->comparison, SIDE_BAD)->model;
	const struct stall *stall = &symptom->stall;
	const struct thread *thread = &model->threads.items[stall->thread];
	TABLE_ROW(table, cell_text(thread_label(model, thread)), cell_integer(thread->tid),
		  cell_text(symptom->bad->key.function),
		  cell_text(wait_label(&inquiry->texts, model, stall->block->call, stall->block->object)),
		  cell_time(symptom->good ? symptom->good->total_ns : 0), cell_time(symptom->bad->total_ns),
		  cell_integer(stall->from_ns), cell_integer(stall->to_ns), cell_text(symptom->story.cause),
		  cell_real(symptom->story.likelihood), cell_text(symptom->story.departure),
		  cell_table(symptom->story.links), cell_table(symptom->story.alternatives));
}

void symptoms_answer(struct inquiry *inquiry, struct answer *answer)
{
	static const struct column columns[] = {
		{ "thread", "Thread", UNIT_TEXT },     { "tid", NULL, UNIT_ID },
		{ "function", "Waits in", UNIT_TEXT }, { "waiting_for", "For", UNIT_TEXT },
		{ "good_ns", "Good", UNIT_NS },        { "bad_ns", "Bad", UNIT_NS },
		{ "from_ns", "One is from", UNIT_NS }, { "to_ns", "to", UNIT_NS },
		{ "cause", "Because of", UNIT_TEXT },  { "likelihood", NULL, UNIT_FRACTION },
		{ "departure", NULL, UNIT_TEXT },      { "links", NULL, UNIT_TABLE },
		{ "alternatives", NULL, UNIT_TABLE },
	};
	struct table *table = answer_add_table(answer, "chains", columns, COUNT_OF(columns));
	if (!inquiry->suspects.count)
		return;
	struct comparison *comparison = inquiry->comparison;
	struct stall_kinds kinds[SIDE_COUNT];
	for (enum side side = 0; side < SIDE_COUNT; side++)
		stall_kinds_init(&kinds[side], &comparison->tree.match, comparison_typical(comparison, side)->model);
	struct habits habits;
	habits_init(&habits, &comparison->tree.match, comparison_typical(comparison, SIDE_GOOD)->model, NULL);
	symptom_vec symptoms = list_symptoms(comparison, kinds);
	vec_each(symptom, &symptoms)
		follow(inquiry, &habits, symptom);
	vec_sort(&symptoms, compare_symptoms);
	vec_each(symptom, &symptoms) {
		if (table->row_count < MAX_CHAINS)
			add_row(inquiry, table, symptom);
		else
			chain_story_deinit(&symptom->story);
	}
	vec_deinit(&symptoms);
	habits_deinit(&habits);
	stall_kinds_deinit(&kinds[SIDE_GOOD]);
	stall_kinds_deinit(&kinds[SIDE_BAD]);
}

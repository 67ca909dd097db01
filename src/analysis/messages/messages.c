#include "analysis/messages/messages.h"

#include "analysis/messages/causes.h"
#include "analysis/messages/efficiency.h"
#include "analysis/messages/traffic.h"
#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/duration.h"
#include "base/memory.h"

// Less than this share of the ranks' time holds nothing back.
#define NOTABLE_SHARE 0.05
#define CROWDED_SHARE 0.1

struct findings {
	const struct model *model;
	struct string_set *texts;
	struct efficiency efficiency;
	struct rank_waits waits;
	wait_cause_vec causes;
	double wait_ns;
};

static void findings_init(struct findings *findings, const struct model *model, struct answer *answer)
{
	*findings = (struct findings){ .model = model, .texts = &answer->texts };
	efficiency_init(&findings->efficiency, model);
	rank_waits_init(&findings->waits, model);
	findings->causes = wait_causes(&findings->waits, &model->code);
	vec_each(site, &findings->waits.sites)
		findings->wait_ns += site->wait_ns;
}

static void findings_deinit(struct findings *findings)
{
	efficiency_deinit(&findings->efficiency);
	rank_waits_deinit(&findings->waits);
	vec_deinit(&findings->causes);
}

static const char *cause_name(const struct model *model, uint32_t stack)
{
	return stack ? stack_function(&model->code, stack)->name : "[off its core]";
}

// "solve (grid.c:40)".
static const char *code_label(const struct findings *findings, uint32_t stack)
{
	const char *name = function_label(findings->texts, findings->model, stack);
	const char *place = place_label(findings->texts, findings->model, stack);
	return place ? string_set_format(findings->texts, "%s (%s)", name, place) : name;
}

static const char *site_label(const struct findings *findings, const struct wait_site *site)
{
	const struct code *code = &findings->model->code;
	uint32_t caller = routine_caller(code, site->stack);
	const char *routine = stack_function(code, site->stack)->name;
	return caller ? string_set_format(findings->texts, "%s in %s", routine, code_label(findings, caller)) : routine;
}

static const char *cause_sentence(const struct findings *findings)
{
	if (!findings->causes.count)
		return "";
	const struct wait_cause *cause = findings->causes.items;
	const char *ranks = wait_cause_ranks(findings->texts, findings->model, cause);
	double percent = 100 * cause->total_ns / findings->wait_ns;
	if (!cause->stack)
		return string_set_format(findings->texts,
					 " %.0f%% of the waiting is for ranks that were kept off their cores.",
					 percent);
	return string_set_format(findings->texts, " %.0f%% of the waiting is caused by %s on %s.", percent,
				 code_label(findings, cause->stack), ranks);
}

// NULL if ranks hardly wait, and spend little in MPI.
static const char *verdict(const struct findings *findings, const char **kind)
{
	static const char *const phrases[WAIT_STATE_COUNT] = { [WAIT_LATE_SENDER] = "late senders",
							       [WAIT_LATE_RECEIVER] = "late receivers",
							       [WAIT_COLLECTIVE] = "waiting at a collective",
							       [WAIT_UNRECORDED] =
								       "ranks or requests that were not recorded",
							       [WAIT_UNFINISHED] = "calls that never returned" };
	const struct efficiency *efficiency = &findings->efficiency;
	double whole_ns = efficiency->whole_ns;
	double moving_ns = efficiency->sums.transfer_ns + findings->waits.in_flight_ns;
	double late_ns = findings->wait_ns - findings->waits.in_flight_ns;
	double routines_ns = 0; // Waiting for a rank that was still busy inside MPI.
	vec_each(cause, &findings->causes)
		routines_ns += stack_function(&findings->model->code, cause->stack)->is_routine ? cause->total_ns : 0;
	if (!(whole_ns > 0) || moving_ns + late_ns < NOTABLE_SHARE * whole_ns)
		return NULL;
	if (moving_ns + routines_ns >= late_ns - routines_ns) {
		*kind = "communication";
		return string_set_format(findings->texts,
					 "Held back by communication: ranks spend %.0f%% of their time moving data "
					 "inside MPI, and %.0f%% waiting for its latency.",
					 100 * MIN((efficiency->sums.transfer_ns + routines_ns) / whole_ns, 1),
					 100 * MIN(findings->waits.in_flight_ns / whole_ns, 1));
	}
	const struct wait_site *site = findings->waits.sites.items;
	*kind = "messages";
	double waited_ns = 0; // By one thread of each rank.
	for (size_t state = 0; state < WAIT_STATE_COUNT; state++)
		waited_ns += efficiency->sums.waits_ns[state];
	bool is_cut = site->state == WAIT_UNFINISHED && findings->model->is_partial;
	return string_set_format(findings->texts, "Held back by %s: ranks wait for %.0f%% of their time, %s at %s.%s",
				 is_cut ? "calls that had not returned by the end of this part" : phrases[site->state],
				 100 * MIN(waited_ns / whole_ns, 1),
				 site->wait_ns > 0.6 * findings->wait_ns ? "mostly" : "longest",
				 site_label(findings, site), cause_sentence(findings));
}

static void add_figures(const struct findings *findings, const char *prefix, struct answer *answer)
{
	const struct efficiency *efficiency = &findings->efficiency;
	const struct model *model = findings->model;
	const struct figure figures[] = {
		{ "rank_count", UNIT_COUNT, cell_integer((int64_t)efficiency->rank_count) },
		{ "length_ns", UNIT_NS, cell_time(efficiency->length_ns) },
		{ "set_up_ns", UNIT_NS,
		  cell_time(MAX((double)(model->to_ns - model->from_ns) - efficiency->length_ns, 0)) },
		{ "load_balance", UNIT_FRACTION, cell_real(efficiency->mean_useful_ns / efficiency->most_useful_ns) },
		{ "communication_efficiency", UNIT_FRACTION,
		  cell_real(efficiency->most_useful_ns / efficiency->length_ns) },
		{ "parallel_efficiency", UNIT_FRACTION, cell_real(efficiency->mean_useful_ns / efficiency->length_ns) },
		{ "wait_ns", UNIT_NS, cell_time(findings->wait_ns) },
	};
	for (const struct figure *figure = figures; figure < figures + COUNT_OF(figures); figure++)
		answer_set(answer, string_set_format(findings->texts, "%s%s", prefix, figure->key), figure->unit,
			   figure->value);
}

static void add_causes(const struct findings *findings, struct answer *answer)
{
	static const struct column columns[] = {
		{ "function", "Caused by", UNIT_TEXT }, { "place", "", UNIT_TEXT },
		{ "ranks", "On", UNIT_TEXT },           { "rank", NULL, UNIT_ID },
		{ "wait_ns", "Waiting", UNIT_NS },      { "share", "Share", UNIT_FRACTION },
		{ "direct_ns", "Directly", UNIT_NS },
	};
	const struct model *model = findings->model;
	struct table *table = answer_add_table(answer, "causes", columns, COUNT_OF(columns));
	vec_each(cause, &findings->causes)
		if (cause->total_ns >= 0.5)
			TABLE_ROW(table, cell_text(cause_name(model, cause->stack)),
				  cell_text(place_label(findings->texts, model, cause->stack)),
				  cell_text(wait_cause_ranks(findings->texts, model, cause)),
				  cell_integer(model->messages.ranks.items[cause->rank].number),
				  cell_time(cause->total_ns), cell_real(cause->total_ns / findings->wait_ns),
				  cell_time(cause->direct_ns));
}

static void add_waits(const struct findings *findings, struct answer *answer)
{
	static const struct column columns[] = {
		{ "state", "Wait", UNIT_TEXT },         { "routine", "In", UNIT_TEXT },
		{ "function", "Called by", UNIT_TEXT }, { "place", "", UNIT_TEXT },
		{ "count", "Times", UNIT_COUNT },       { "wait_ns", "Waiting", UNIT_NS },
		{ "cause", "Mostly for", UNIT_TEXT },   { "passed_on_ns", NULL, UNIT_NS },
		{ "in_flight_ns", NULL, UNIT_NS },      { "causes", NULL, UNIT_TABLE },
	};
	const struct model *model = findings->model;
	struct table *table = answer_add_table(answer, "waits", columns, COUNT_OF(columns));
	vec_each(site, &findings->waits.sites) {
		uint32_t caller = routine_caller(&model->code, site->stack);
		const struct owner *top = site->causes.count ? site->causes.items : &(struct owner){ 0 };
		double most_ns = MAX(top->time_ns, MAX(site->passed_on_ns, site->in_flight_ns));
		const char *cause = most_ns == 0                    ? NULL
				    : most_ns == site->in_flight_ns ? "[latency]"
				    : most_ns == site->passed_on_ns ? "[another wait]"
								    : cause_name(model, top->stack);
		TABLE_ROW(table, cell_text(wait_state_name(site->state)),
			  cell_text(stack_function(&model->code, site->stack)->name),
			  cell_text(caller ? stack_function(&model->code, caller)->name : NULL),
			  cell_text(place_label(findings->texts, model, caller)), cell_integer(site->count),
			  cell_time(site->wait_ns), cell_text(cause), cell_time(site->passed_on_ns),
			  cell_time(site->in_flight_ns),
			  cell_table(owners_table(&site->causes, model, "causes", "wait_ns", site->wait_ns)));
	}
}

struct rank_row {
	double caused_ns;
	uint32_t rank;
};

static int compare_rank_rows(const void *left, const void *right)
{
	const struct rank_row *a = left;
	const struct rank_row *b = right;
	return a->caused_ns != b->caused_ns ? COMPARE(b->caused_ns, a->caused_ns) : COMPARE(a->rank, b->rank);
}

static void add_ranks(const struct findings *findings, struct answer *answer)
{
	const struct messages *messages = &findings->model->messages;
	bool has_jobs = vec_last(&messages->ranks)->job > 1;
	const struct column columns[] = {
		{ "job", has_jobs ? "Job" : NULL, UNIT_ID },
		{ "rank", "Rank", UNIT_ID },
		{ "host", "Host", UNIT_TEXT },
		{ "thread", NULL, UNIT_ID },
		{ "useful_ns", "Outside MPI", UNIT_NS },
		{ "transfer_ns", "Transfer", UNIT_NS },
		{ "late_sender_ns", "Late sender", UNIT_NS },
		{ "late_receiver_ns", "Late receiver", UNIT_NS },
		{ "collective_ns", "Collective", UNIT_NS },
		{ "other_wait_ns", NULL, UNIT_NS },
		{ "caused_ns", "Caused", UNIT_NS },
	};
	struct rank_row *rows = must_calloc(messages->ranks.count, sizeof *rows);
	for (uint32_t i = 0; i < messages->ranks.count; i++)
		rows[i].rank = i;
	vec_each(delay, &findings->waits.delays)
		rows[delay->rank].caused_ns += delay->total_ns;
	qsort(rows, messages->ranks.count, sizeof *rows, compare_rank_rows);
	struct table *table = answer_add_table(answer, "ranks", columns, COUNT_OF(columns));
	for (const struct rank_row *row = rows; row < rows + messages->ranks.count; row++) {
		const struct rank *rank = &messages->ranks.items[row->rank];
		const struct rank_time *time = &findings->efficiency.ranks[row->rank];
		if (time->thread)
			TABLE_ROW(table, cell_integer(rank->job), cell_integer(rank->number),
				  cell_text(*rank->host ? rank->host : NULL), cell_integer(time->thread),
				  cell_time(time->useful_ns), cell_time(time->transfer_ns),
				  cell_time(time->waits_ns[WAIT_LATE_SENDER]),
				  cell_time(time->waits_ns[WAIT_LATE_RECEIVER]),
				  cell_time(time->waits_ns[WAIT_COLLECTIVE]),
				  cell_time(time->waits_ns[WAIT_UNRECORDED] + time->waits_ns[WAIT_UNFINISHED]),
				  cell_time(row->caused_ns));
	}
	free(rows);
}

static void warn_of_crowding(const struct efficiency *efficiency, struct answer *answer)
{
	if (efficiency->sums.runnable_ns > CROWDED_SHARE * efficiency->whole_ns)
		answer_warn(answer,
			    "ranks waited for a core for %.0f%% of their time, which makes them late for each other; "
			    "give each rank a core of its own, on an idle machine",
			    100 * efficiency->sums.runnable_ns / efficiency->whole_ns);
}

void messages_answer(const struct model *model, struct answer *answer)
{
	const struct messages *messages = &model->messages;
	struct findings findings;
	findings_init(&findings, model, answer);
	warn_of_model(answer, model);
	warn_of_crowding(&findings.efficiency, answer);
	const char *kind;
	const char *otherwise = !has_ranks(messages)         ? "This trace shows no MPI rank."
				: messages->calls.count == 1 ? "The ranks make no MPI call."
							     : "Messages hardly matter here: ranks seldom wait for "
							       "each other, and spend little time in MPI.";
	answer_set(answer, "verdict", UNIT_TEXT, cell_text(verdict(&findings, &kind) ?: otherwise));
	add_figures(&findings, "", answer);
	answer_set(answer, "in_flight_ns", UNIT_NS, cell_time(findings.waits.in_flight_ns));
	answer_set(answer, "latency_ns", UNIT_NS,
		   messages->latency_ns[0] ? cell_integer(messages->latency_ns[0]) : cell_absent());
	answer_set(answer, "remote_latency_ns", UNIT_NS,
		   messages->latency_ns[1] ? cell_integer(messages->latency_ns[1]) : cell_absent());
	answer_set(answer, "clock_skew_ns", UNIT_NS, cell_integer(messages->skew_ns));
	add_causes(&findings, answer);
	add_waits(&findings, answer);
	add_ranks(&findings, answer);
	traffic_answer(model, answer);
	findings_deinit(&findings);
}

const char *messages_add_to_report(const struct model *model, const struct limit *limit, struct answer *answer,
				   const char **kind)
{
	if (model->messages.calls.count == 1)
		return NULL;
	struct findings findings;
	findings_init(&findings, model, answer);
	add_figures(&findings, "mpi.", answer);
	bool is_elsewhere = limit->kind == LIMIT_CORES || limit->kind == LIMIT_LOCK || limit->kind == LIMIT_UNEXPLAINED;
	double wall_ns = (double)(model->to_ns - model->from_ns);
	const char *text = NULL;
	if (findings.efficiency.length_ns < wall_ns / 2 && limit->kind == LIMIT_OUTSIDE && limit->call == CALL_MESSAGE)
		text = string_set_format(findings.texts,
					 "Held back by starting and ending MPI: the ranks work together for only %s of "
					 "%s. Record a longer run, or see `taut messages` for that part alone.",
					 duration_text((int64_t)findings.efficiency.length_ns).text,
					 duration_text((int64_t)wall_ns).text);
	else if (findings.efficiency.length_ns >= wall_ns / 3 && !is_elsewhere)
		text = verdict(&findings, kind);
	findings_deinit(&findings);
	return text;
}

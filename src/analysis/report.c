#include "analysis/report.h"

#include "analysis/budget.h"
#include "analysis/causal/causal.h"
#include "analysis/imported.h"
#include "analysis/latency/latency.h"
#include "analysis/messages/messages.h"
#include "analysis/opportunities.h"
#include "analysis/pools.h"
#include "analysis/warnings.h"
#include "analysis/words.h"
#include "base/memory.h"

#include <math.h>

// A module with less of the time than this is not worth finding names for.
#define NAMELESS_SHARE 0.05

struct function_row {
	double total_ns, self_ns, critical_ns, outside_ns;
	uint32_t function;
};

static int compare_rows(const void *left, const void *right)
{
	const struct function_row *a = left;
	const struct function_row *b = right;
	if (a->self_ns != b->self_ns)
		return COMPARE(b->self_ns, a->self_ns);
	return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns) : COMPARE(a->function, b->function);
}

static void add_functions(const struct costs *costs, struct answer *answer)
{
	static const struct column columns[] = {
		{ "name", "Function", UNIT_TEXT },
		{ "module", "Module", UNIT_TEXT },
		{ "self_ns", "Self", UNIT_NS },
		{ "total_ns", "Total", UNIT_NS },
		{ "outside_ns", "Waiting outside", UNIT_NS },
		{ "critical_ns", "On critical path", UNIT_NS },
	};
	const struct code *code = &costs->running.model->code;
	size_t count = code->functions.count;
	double *sums = must_calloc(4 * count, sizeof *sums);
	profile_sum_functions(&costs->running, sums, sums + count);
	profile_sum_functions(&costs->critical, NULL, sums + 2 * count);
	profile_sum_functions(&costs->outside, NULL, sums + 3 * count);
	VEC(struct function_row) rows = { 0 };
	for (uint32_t i = 0; i < count; i++) {
		struct function_row row = { sums[count + i], sums[i], sums[2 * count + i], sums[3 * count + i], i };
		if (row.total_ns + row.critical_ns + row.outside_ns >= 1)
			vec_push(&rows, row);
	}
	vec_sort(&rows, compare_rows);
	struct table *table = answer_add_table(answer, "functions", columns, COUNT_OF(columns));
	vec_each(row, &rows) {
		const struct function *function = &code->functions.items[row->function];
		TABLE_ROW(table, cell_text(function->name),
			  cell_text(function->module ? code->modules.items[function->module].name : NULL),
			  cell_integer(llround(row->self_ns)), cell_integer(llround(row->total_ns)),
			  cell_integer(llround(row->outside_ns)), cell_integer(llround(row->critical_ns)));
	}
	vec_deinit(&rows);
	free(sums);
}

static void add_naming_advice(const struct costs *costs, struct answer *answer)
{
	static const struct column columns[] = { { "module", "Module", UNIT_TEXT },
						 { "share", "CPU", UNIT_FRACTION },
						 { "advice", "For names", UNIT_TEXT } };
	const struct code *code = &costs->running.model->code;
	double *nameless_ns = must_calloc(code->modules.count, sizeof *nameless_ns);
	vec_each(stack, &costs->running.stacks) {
		const struct function *function = stack_function(code, *stack);
		nameless_ns[function->module] += function->is_named ? 0 : costs->running.stack_ns[*stack];
	}
	struct table *table = answer_add_table(answer, "nameless", columns, COUNT_OF(columns));
	for (size_t i = 1; i < code->modules.count; i++) {
		const struct module *module = &code->modules.items[i];
		if (module->advice && !module->is_system &&
		    nameless_ns[i] >= (module->is_program ? NAMELESS_SHARE / 5 : NAMELESS_SHARE) * costs->ran_ns &&
		    nameless_ns[i] > 0)
			TABLE_ROW(table, cell_text(module->name), cell_real(nameless_ns[i] / costs->ran_ns),
				  cell_text(module->advice));
	}
	free(nameless_ns);
}

// The runtime's and the sampler's cost is what the replay loses without it. The recorder's own work delays the program
// only as far as the program wanted its cores.
static double cost_in_run_time(const struct replay *replay, double busy_cores)
{
	const struct model *model = replay->plan.model;
	double crowding = fmax(busy_cores + 1 - model->cores, 0);
	double recorder_ns = (double)model->interference.recorder_ns * fmin(crowding, 1) / fmax(model->cores, 1);
	return fmax((replay->costly_ns + recorder_ns) / replay->baselines_ns[RULES_LIKELY] - 1, 0);
}

// A server's run takes as long whatever recording costs.
static double cost_in_cpu_time(const struct plan *plan, double ran_ns)
{
	double overhead_ns = 0;
	vec_each(class, &plan->model->classes)
		overhead_ns += class->overhead_ns;
	return (overhead_ns + plan->switching_ns + (double)plan->model->interference.recorder_ns) /
	       fmax(ran_ns - overhead_ns, 1);
}

static void add_figures(const struct replay *replay, const struct costs *costs, struct answer *answer)
{
	const struct model *model = replay->plan.model;
	int64_t wall_ns = model->to_ns - model->from_ns;
	double busy_cores = costs->ran_ns / (double)MAX(wall_ns, 1);
	struct limit limit = replay_limit(replay, &(struct change){ 0 });
	double more_cores = 2 * ceil(model->cores);
	answer_set(answer, "command", UNIT_TEXT, cell_text(*model->command ? model->command : NULL));
	answer_set(answer, "wall_ns", UNIT_NS, cell_integer(wall_ns));
	answer_set(answer, "cores", UNIT_NUMBER,
		   model->cores == floor(model->cores) ? cell_integer((int64_t)model->cores) : cell_real(model->cores));
	answer_set(answer, "busy_cores", UNIT_NUMBER, cell_real(busy_cores));
	answer_set(answer, "sampler", UNIT_TEXT, cell_text(sampler_name(model->sampler)));
	answer_set(answer, "lost_records", UNIT_COUNT, cell_integer((int64_t)model->lost_records));
	answer_set(answer, "baseline_ns", UNIT_NS, cell_integer(llround(replay->baselines_ns[RULES_LIKELY])));
	// Most of what recording costs a JVM is spent inside it, and is not measured.
	bool knows_cost = model->sampler != SAMPLER_NONE;
	threads_each(thread, model)
		knows_cost &= !thread->runs_java;
	answer_set(answer, "own_cost", UNIT_FRACTION,
		   knows_cost ? cell_real(cost_in_run_time(replay, busy_cores)) : cell_absent());
	answer_set(answer, "own_cpu_cost", UNIT_FRACTION,
		   knows_cost ? cell_real(cost_in_cpu_time(&replay->plan, costs->ran_ns)) : cell_absent());
	const char *kind = limit_kind_name(limit.kind);
	const char *verdict = messages_add_to_report(model, &limit, answer, &kind);
	answer_set(answer, "verdict", UNIT_TEXT, cell_text(verdict ?: limit_verdict(&answer->texts, model, &limit)));
	answer_set(answer, "limit_kind", UNIT_TEXT, cell_text(kind));
	answer_set(answer, "blind_share", UNIT_FRACTION, cell_real(replay->blind));
	answer_set(answer, "is_blind", UNIT_FLAG, cell_integer(replay->blind > BLIND_LIMIT));
	if (replay->blind > BLIND_LIMIT)
		return;
	answer_set(answer, "more_cores.cores", UNIT_COUNT, cell_integer((int64_t)more_cores));
	answer_set(answer, "more_cores.gain", UNIT_FRACTION,
		   cell_real(replay_gain(replay, &(struct change){ .cores = more_cores })));
}

// The commands that need records which few traces have, and that this one has.
static void add_further_commands(const struct model *model, struct answer *answer)
{
	const struct {
		const char *command;
		bool applies;
	} rows[] = {
		{ "counts", has_counts(&model->counts) },
		{ "deps", has_deps(&model->deps) },
		{ "sharing", model->sharing.transfers.count > 0 },
		{ "tasks", has_tasks(&model->tasks) },
		{ "jit", has_jit(&model->jit) },
	};
	struct table *table =
		answer_add_table(answer, "further_commands", &(struct column){ "", "Command", UNIT_TEXT }, 1);
	for (size_t i = 0; i < COUNT_OF(rows); i++)
		if (rows[i].applies)
			TABLE_ROW(table, cell_text(rows[i].command));
}

void report_answer(const struct replay *replay, struct answer *answer)
{
	const struct model *model = replay->plan.model;
	if (model->origin.format) {
		imported_report_answer(replay, answer);
		return;
	}
	struct costs costs;
	costs_init(&costs, model);
	warn_of_replay(answer, replay);
	add_figures(replay, &costs, answer);
	bool is_server = latency_add_to_report(replay, answer);
	opportunities_answer(replay, &costs, is_server, answer);
	budget_answer(model, answer);
	add_functions(&costs, answer);
	pools_add_table(&replay->plan, answer, NO_POOL);
	add_naming_advice(&costs, answer);
	add_further_commands(model, answer);
	causal_answer(replay, answer);
	costs_deinit(&costs);
}

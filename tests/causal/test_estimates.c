// From experiments to gains, intervals and verdicts, and to Coz's format.
#include "analysis/causal/causal.h"
#include "analysis/causal/estimate.h"
#include "export/coz.h"
#include "support/answers.h"
#include "support/traces.h"

#include <math.h>

// One thread that spends 60% of its time in `hot`, so the replay predicts 30% for halving that.
static const char recording[] = "run millicores=1000 period=1ms\n"
				"0ms t1 start\n"
				"0ms t1 wait sleep stack=main;hot\n"
				"600ms t1 resume\n"
				"600ms t1 wait sleep stack=main;cold\n"
				"1000ms t1 resume\n"
				"1000ms t1 exit\n";

struct script {
	char *text;
	size_t size_bytes;
	FILE *out;
	double at_ms;
	int series;
};

static void script_init(struct script *script, const char *start)
{
	*script = (struct script){ 0 };
	script->out = open_memstream(&script->text, &script->size_bytes);
	fputs(start, script->out);
}

// A stretch of 100 ms. `target` is NULL for a baseline.
static void add(struct script *script, const char *target, double delay_ms, double count, const char *more)
{
	fprintf(script->out,
		"experiment series=%d at=%.0fms target=\"%s\" by=%s length=100ms delay=%.0fus sampler=perf %s\n"
		"visits point=item count=%.0f\n",
		script->series, script->at_ms, target ? target : "", target ? "0.5" : "0", 1000 * delay_ms, more,
		count);
	script->at_ms += 100;
}

// Baselines of 1000 units, around experiments that make as many in less virtual time.
static void add_steady(struct script *script, const char *target, int count, double delay_ms, double units)
{
	for (int i = 0; i < count; i++) {
		add(script, NULL, 0, 1000, "");
		add(script, target, delay_ms, units, "");
	}
	add(script, NULL, 0, 1000, "");
}

static void script_load(struct script *script, struct model *model)
{
	fclose(script->out);
	load_text(model, script->text);
	free(script->text);
}

static struct estimate estimate_of(struct script *script)
{
	struct model model;
	script_load(script, &model);
	struct estimate estimate = estimate_gain(&model.experiments, 0, 0);
	model_deinit(&model);
	return estimate;
}

static void expect_rows(struct script *script, const char *keys, const char *rows, const char *warning)
{
	struct model model;
	script_load(script, &model);
	struct replay replay;
	replay_init(&replay, &model);
	struct answer answer = { 0 };
	causal_answer(&replay, &answer);
	char *text = rows_text(answer_table(&answer, "causal"), keys);
	assert_contains(text, rows);
	free(text);
	assert_true(warning ? warning_with(&answer, warning) != NULL : answer.warnings.count == 0);
	answer_deinit(&answer);
	replay_deinit(&replay);
	model_deinit(&model);
}

TEST(a_delay_that_cost_as_much_progress_gains_nothing)
{
	struct script script;
	script_init(&script, recording);
	add_steady(&script, "cold", 5, 20, 800);
	add_steady(&script, "hot", 5, 30, 1000);
	expect_rows(&script, "target gain experiments", "hot 0.3 5, cold 0 5", NULL);
}

TEST(drift_cancels)
{
	struct script script;
	script_init(&script, recording);
	for (int i = 0; i <= 10; i++)
		add(&script, i % 2 ? "hot" : NULL, i % 2 * 30, 1000 + 20 * i, "");
	assert_near(estimate_of(&script).gain, 0.3, 0.001);
}

TEST(a_phase_counts_for_its_length_however_often_it_was_tested)
{
	struct script script;
	script_init(&script, recording);
	add_steady(&script, "hot", 10, 40, 1000);
	for (int i = 0; i < 3; i++) {
		script.at_ms += 1800;
		add_steady(&script, "hot", 1, 0, 1000);
	}
	// The first phase is seen up to 2 s, and the second from 3.9 s to 8.4 s.
	assert_near(estimate_of(&script).gain, 0.4 * 3 / 8.3, 0.005);
}

TEST(stolen_time_spoils_a_stretch_and_series_share_no_baselines)
{
	struct script script;
	script_init(&script, recording);
	add_steady(&script, "hot", 3, 30, 1000);
	add(&script, "hot", 30, 500, "stolen=50ms");
	add(&script, NULL, 0, 500, "stolen=50ms");
	script.series++;
	add(&script, "hot", 30, 2000, "");
	add(&script, NULL, 0, 2000, "");
	struct estimate estimate = estimate_of(&script);
	assert_int_equal(estimate.count, 4);
	assert_near(estimate.gain, 0.3, 1e-9);
}

TEST(a_stretch_with_preempted_threads_counts_for_less)
{
	struct script script;
	script_init(&script, recording);
	add_steady(&script, "hot", 3, 30, 1000);
	add(&script, "hot", 30, 700, "preempted=30ms");
	add(&script, NULL, 0, 700, "preempted=30ms");
	add(&script, "hot", 30, 1000, "");
	add(&script, NULL, 0, 1000, "");
	add(&script, "hot", 30, 700, "preempted=30ms");
	add(&script, NULL, 0, 1000, "");
	// With equal weights it would be 0.25.
	struct estimate estimate = estimate_of(&script);
	assert_int_equal(estimate.count, 6);
	assert_near(estimate.gain, 0.3, 0.012);
}

TEST(latency_is_the_time_in_flight_for_each_request)
{
	struct script script;
	script_init(&script, recording);
	fputs("experiment length=100ms\nvisits point=request latency count=10 arrivals=10 in_flight=200ms\n"
	      "experiment target=hot by=0.5 length=100ms delay=10ms\n"
	      "visits point=request latency count=19 arrivals=21 in_flight=100ms\n",
	      script.out);
	expect_rows(&script, "measure gain low verdict", "latency 0.75 - undecided", "too few visits");
}

static double normal(uint64_t *seed)
{
	double sum = -6;
	for (int i = 0; i < 12; i++)
		sum += (double)(next_random(seed) >> 11) * 0x1p-53;
	return sum;
}

// In `disturbed_share` of the stretches, a preemption costs up to a third of the progress.
static void expect_honest_intervals(double disturbed_share, double noise)
{
	enum {
		TRIES = 400
	};
	uint64_t seed = 1;
	int held = 0;
	double sum = 0, widths = 0;
	for (int try = 0; try < TRIES; try++) {
		struct script script;
		script_init(&script, recording);
		for (int i = 0; i <= 20; i++) {
			bool is_disturbed = disturbed_share > 0 && next_random(&seed) % 100 < 100 * disturbed_share;
			int lost_ms = is_disturbed ? (int)(next_random(&seed) % 34) : 0;
			char more[32];
			snprintf(more, sizeof more, "preempted=%dms", lost_ms);
			add(&script, i % 2 ? "hot" : NULL, i % 2 * 30, 1000 - 10 * lost_ms + 100 * normal(&seed), more);
		}
		struct estimate estimate = estimate_of(&script);
		held += fabs(estimate.gain - 0.3) <= estimate.noise;
		sum += estimate.gain;
		widths += estimate.noise;
	}
	assert_in_range(held, 0.93 * TRIES, 0.99 * TRIES);
	assert_near(sum / TRIES, 0.3, 0.005);
	assert_near(widths / TRIES, noise, 0.02);
}

TEST(intervals_hold_the_truth_nineteen_times_in_twenty)
{
	expect_honest_intervals(0, 0.07);
	expect_honest_intervals(0.25, 0.09);
}

static void expect_verdict(int count, double delay_ms, double units, const char *row, const char *warning)
{
	struct script script;
	script_init(&script, recording);
	add_steady(&script, "hot", count, delay_ms, units);
	expect_rows(&script, "predicted verdict remark", row, warning);
}

TEST(verdicts)
{
	expect_verdict(4, 30, 1000, "0.3 confirmed -", NULL);
	expect_verdict(4, 30, 800, "0.3 contradicted it gains less", NULL);
	expect_verdict(4, 50, 1000, "0.3 contradicted it gains more", NULL);
	expect_verdict(4, 30, 600, "0.3 contradicted contention", NULL);
	expect_verdict(2, 30, 1000, "0.3 undecided too few", "too few visits");
	expect_verdict(4, 0, 1000, "0.3 undecided it never ran", "hot never ran");

	struct script script;
	script_init(&script, recording);
	add_steady(&script, "hot", 2, 30, 800);
	add_steady(&script, "hot", 2, 30, 1200);
	expect_rows(&script, "gain verdict remark", "undecided the interval is too wide", NULL);

	script_init(&script, recording);
	add_steady(&script, "later", 4, 30, 1000);
	expect_rows(&script, "gain predicted verdict", "0.3 - undecided", NULL);
}

TEST(nothing_is_decided_with_more_threads_than_cores)
{
	struct script script;
	script_init(&script, recording);
	fputs("0ms t2 start\n1000ms t2 exit\n0ms t3 start\n1000ms t3 exit\n", script.out);
	add_steady(&script, "hot", 4, 30, 1000);
	expect_rows(&script, "gain verdict", "0.3 undecided", "more threads were runnable");

	script_init(&script, recording);
	add_steady(&script, "hot", 4, 30, 1000);
	add(&script, NULL, 0, 1000, "preempted=200ms");
	expect_rows(&script, "gain verdict", "0.3 undecided", "kept threads from running");
}

static void expect_with_unseen_blocks(int length_ms, const char *remark, const char *warning)
{
	struct script script;
	script_init(&script, recording);
	fputs("0ms t2 start\n", script.out);
	for (int at_ms = 0; at_ms < 400; at_ms += length_ms + 1)
		fprintf(script.out, "%dms t2 off\n%dms t2 on\n", at_ms + 1, at_ms + 1 + length_ms);
	fputs("500ms t2 exit\n", script.out);
	add_steady(&script, "hot", 4, 30, 800);
	expect_rows(&script, "remark", remark, warning);
}

TEST(brief_blocks_outside_any_call_decide_nothing)
{
	expect_with_unseen_blocks(1, "the method does not hold", "blocks briefly");
	expect_with_unseen_blocks(400, "range is too wide", NULL);
}

TEST(a_coz_profile_gives_each_target_its_baseline_and_keeps_names_as_text)
{
	struct script script;
	script_init(&script, recording);
	script.series = 7;
	add(&script, NULL, 0, 10, "");
	add(&script, "line:a.c:3", 30, 9, "");
	add(&script, "f<b>\\t\\n", 20, 8, "");
	fputs("visits point=request latency count=3 arrivals=4 in_flight=120ms\n", script.out);
	struct model model;
	script_load(&script, &model);
	script_init(&script, "");
	assert_null(coz_write(&model, script.out));
	fclose(script.out);
	assert_owned_equal(script.text,
			   "startup\ttime=7000\n"
			   "experiment\tselected=a.c:3\tspeedup=0.00\tduration=100000000\tselected-samples=0\n"
			   "throughput-point\tname=item\tdelta=10\n"
			   "experiment\tselected=a.c:3\tspeedup=0.50\tduration=70000000\tselected-samples=0\n"
			   "throughput-point\tname=item\tdelta=9\n"
			   "experiment\tselected=f<b>\\x09\\x0a\tspeedup=0.00\tduration=100000000\tselected-samples=0\n"
			   "throughput-point\tname=item\tdelta=10\n"
			   "experiment\tselected=f<b>\\x09\\x0a\tspeedup=0.50\tduration=80000000\tselected-samples=0\n"
			   "throughput-point\tname=item\tdelta=8\n"
			   "latency-point\tname=request\tarrivals=4\tdepartures=3\tdifference=1500\n"
			   "runtime\ttime=300000000\n");
	model_deinit(&model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_delay_that_cost_as_much_progress_gains_nothing),
		cmocka_unit_test(drift_cancels),
		cmocka_unit_test(a_phase_counts_for_its_length_however_often_it_was_tested),
		cmocka_unit_test(stolen_time_spoils_a_stretch_and_series_share_no_baselines),
		cmocka_unit_test(a_stretch_with_preempted_threads_counts_for_less),
		cmocka_unit_test(latency_is_the_time_in_flight_for_each_request),
		cmocka_unit_test(intervals_hold_the_truth_nineteen_times_in_twenty),
		cmocka_unit_test(verdicts),
		cmocka_unit_test(nothing_is_decided_with_more_threads_than_cores),
		cmocka_unit_test(brief_blocks_outside_any_call_decide_nothing),
		cmocka_unit_test(a_coz_profile_gives_each_target_its_baseline_and_keeps_names_as_text),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

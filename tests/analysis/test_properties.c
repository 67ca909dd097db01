// Random programs, whole and damaged. TAUT_SEEDS=1000 tries more of them than CI does.
#include "analysis/promises.h"
#include "support/predictions.h"

enum {
	MAX_STAGES = 4,
	USUAL_SEEDS = 25
};

static uint64_t seed_count(void)
{
	const char *wanted = getenv("TAUT_SEEDS");
	return wanted ? strtoull(wanted, NULL, 10) : USUAL_SEEDS;
}

static int pick(uint64_t *seed, int low, int high)
{
	return low + (int)(next_random(seed) % (uint64_t)(high - low + 1));
}

// Work in the function g0 takes `percent` of its usual time.
static void write_work(FILE *out, uint64_t *seed, int percent)
{
	int function = pick(seed, 0, 2);
	fprintf(out, "work g%d %dns, ", function, pick(seed, 2000, 5000) * 10 * (function ? 100 : percent));
}

static void write_body(FILE *out, uint64_t *seed, int percent)
{
	write_work(out, seed, percent);
	int extra = pick(seed, 0, 5);
	if (extra == 0)
		fprintf(out, "input fetch %dus, ", pick(seed, 100, 3000));
	if (extra == 1 || extra == 2) {
		fprintf(out, "lock m%d, ", extra);
		write_work(out, seed, percent);
		fprintf(out, "unlock m%d, ", extra);
	}
}

// A chain of stages of one to three threads, joined by queues, semaphores and pipes; or a team that meets at a barrier.
static char *random_trace(uint64_t seed, int percent)
{
	char *script = NULL;
	size_t size_bytes = 0;
	FILE *out = open_memstream(&script, &size_bytes);
	int stages = pick(&seed, 2, MAX_STAGES);
	bool is_team = pick(&seed, 0, 3) == 0;
	fputs("main: ", out);
	write_work(out, &seed, percent);
	fputs("spawn, join\n", out);
	for (int stage = 0, link = 0; stage < stages; stage++) {
		int threads = is_team ? 1 : pick(&seed, 1, 3);
		fprintf(out, "stage%c*%d: ", 'a' + stage, threads);
		fprintf(out, threads > 1 ? "draw next%d 18, " : "repeat 18, ", stage);
		if (stage && !is_team)
			fprintf(out, "%s q%d 9000, ", (const char *[]){ "take", "pend", "read" }[link], stage);
		write_body(out, &seed, percent);
		link = pick(&seed, 0, 2);
		if (is_team)
			fprintf(out, "barrier step %d, ", stages);
		else if (stage + 1 < stages)
			fprintf(out, "%s q%d %d, ", (const char *[]){ "put", "post", "write" }[link], stage + 1,
				link ? 9000 : pick(&seed, 0, 3));
		fputs("end\n", out);
	}
	fclose(out);
	char *text = scene_trace(script);
	free(script);
	return text;
}

// One run may stray by a task's length, since the scene and the replay choose differently among a lock's waiters.
TEST(whole_traces_replay_as_they_ran)
{
	double mismatches = 0;
	for (uint64_t seed = 0; seed < seed_count(); seed++) {
		char *text = random_trace(seed, 100);
		struct run *run = run_of_text(promising_trace = text);
		require_promises(&run->model, &run->replay);
		mismatches += fabs(run->replay.mismatch);
		if (fabs(run->replay.mismatch) > 0.1 || run->replay.stalls || run->model.unmatched_events)
			fail_msg("seed %" PRIu64 " is off by %.3f, with %zu stalls", seed, run->replay.mismatch,
				 run->replay.stalls);
		threads_each(thread, &run->model)
			vec_each(block, &thread->blocks)
				assert_true(block->waker || block->call == CALL_READ);
		run_destroy(run);
		free(text);
	}
	assert_near(mismatches / (double)seed_count(), 0, 0.01);
}

// The truth is the same program acted out again with the change made.
TEST(predictions_match_the_changed_program)
{
	double errors = 0;
	double inside = 0;
	double count = 0;
	for (uint64_t seed = 0; seed < seed_count(); seed++) {
		char *texts[] = { random_trace(seed, 100), random_trace(seed, 40) };
		struct run *before = run_of_text(texts[0]);
		struct run *after = run_of_text(texts[1]);
		if (strstr(texts[0], "g0")) {
			struct prediction prediction = predict(&before->replay, "g0=60%");
			double truth = 1 - (double)after->model.to_ns / (double)before->model.to_ns;
			errors += fabs(prediction.gain - truth);
			inside += prediction.low <= truth && truth <= prediction.high;
			count++;
		}
		run_destroy(before);
		run_destroy(after);
		free(texts[0]);
		free(texts[1]);
	}
	assert_near(errors / count, 0, 0.01);
	assert_near(inside / count, 1, 0.1);
}

// Lines are dropped, doubled and made up.
static char *damaged(const char *text, uint64_t *seed)
{
	char *result = NULL;
	size_t size_bytes = 0;
	FILE *out = open_memstream(&result, &size_bytes);
	int rarity = pick(seed, 5, 200);
	for (size_t length; *text; text += length) {
		length = strcspn(text, "\n") + 1;
		int fate = pick(seed, 0, rarity);
		for (int copy = 0; copy < (fate > 2 ? 1 : fate); copy++)
			fwrite(text, 1, length, out);
		if (fate == 1) {
			char *record = random_record(next_random(seed), MILLISECOND_NS);
			fputs(record, out);
			free(record);
		}
	}
	fclose(out);
	return result;
}

TEST(damaged_traces_and_their_parts_keep_every_promise)
{
	for (uint64_t number = 0; number < seed_count(); number++) {
		uint64_t seed = number;
		char *whole = random_trace(seed, 100);
		char *text = damaged(whole, &seed);
		promising_trace = text;
		assert_true(require_promises_of(text, strlen(text), (struct load_options){ 0 }));
		struct load_options part = { .from_ns = MS(pick(&seed, 0, 20)), .to_ns = MS(pick(&seed, 21, 60)) };
		assert_true(require_promises_of(text, strlen(text), part));
		free(text);
		free(whole);
	}
}

TEST(the_parts_of_any_difference_add_up)
{
	for (uint64_t number = 0; number < seed_count(); number++) {
		uint64_t seed = number;
		char *texts[] = { random_trace(seed, 40), random_trace(seed + number % 2, 100), NULL };
		texts[2] = damaged(texts[1], &seed);
		struct model models[COUNT_OF(texts)];
		for (size_t i = 0; i < COUNT_OF(texts); i++)
			load_text(&models[i], promising_trace = texts[i]);
		for (size_t i = 0; i < COUNT_OF(texts); i++)
			require_sound_diff(&models[i], &models[(i + 1) % COUNT_OF(texts)]);
		for (size_t i = 0; i < COUNT_OF(texts); i++) {
			model_deinit(&models[i]);
			free(texts[i]);
		}
	}
}

// Many fall on the same moment, and some span the longest time that a trace can.
TEST(so_do_records_in_no_order_at_all)
{
	static const int64_t ticks_ns[] = { 1, 5000, MILLISECOND_NS, MAX_TIME_NS / 64 };
	for (uint64_t number = 0; number < 8 * seed_count(); number++) {
		uint64_t seed = number;
		char *text = NULL;
		size_t size_bytes = 0;
		FILE *out = open_memstream(&text, &size_bytes);
		fprintf(out, "run millicores=%d sampler=%s\n0 t1 start\n", pick(&seed, 0, 2500),
			sampler_name((enum sampler)pick(&seed, 0, 2)));
		int64_t tick_ns = ticks_ns[pick(&seed, 0, 3)];
		for (int count = pick(&seed, 0, 250); count--;) {
			char *record = random_record(next_random(&seed), tick_ns);
			fputs(record, out);
			free(record);
		}
		fclose(out);
		promising_trace = text;
		assert_true(require_promises_of(text, size_bytes, (struct load_options){ 0 }));
		require_promises_of(text, size_bytes,
				    (struct load_options){ .from_ns = 20 * tick_ns, .to_ns = 40 * tick_ns });
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_traces_replay_as_they_ran),
		cmocka_unit_test(predictions_match_the_changed_program),
		cmocka_unit_test(damaged_traces_and_their_parts_keep_every_promise),
		cmocka_unit_test(the_parts_of_any_difference_add_up),
		cmocka_unit_test(so_do_records_in_no_order_at_all),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

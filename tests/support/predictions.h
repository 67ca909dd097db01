// Puts what-if questions to text traces and scenes.
#pragma once

#include "analysis/whatif.h"
#include "base/memory.h"
#include "support/answers.h"
#include "support/scene.h"
#include "support/traces.h"

// The answer to "parse=50% lock:cart=20% cores=2 workers=4 pool=jobs", in any mix.
static inline struct error *try_whatif(const struct replay *replay, const char *words, struct answer *answer)
{
	const char *faster[8];
	struct question question = { .faster = faster };
	char *copy = must_strdup(words);
	for (char *rest = copy, *word; (word = strsep(&rest, " ")) && *word;) {
		if (strncmp(word, "cores=", 6) == 0)
			question.cores = strtod(word + 6, NULL);
		else if (strncmp(word, "workers=", 8) == 0)
			question.workers = (uint32_t)strtol(word + 8, NULL, 10);
		else if (strncmp(word, "pool=", 5) == 0)
			question.pool = word + 5;
		else
			faster[question.faster_count++] = word;
	}
	struct error *error = whatif_answer(replay, &question, answer);
	free(copy);
	return error;
}

static inline struct prediction predict(const struct replay *replay, const char *words)
{
	struct answer answer = { 0 };
	struct error *error = try_whatif(replay, words, &answer);
	if (error)
		fail_msg("%s: %s", words, error->message);
	struct prediction prediction = { .baseline_ns = figure_number(&answer, "baseline_ns"),
					 .predicted_ns = figure_number(&answer, "predicted_ns"),
					 .gain = figure_number(&answer, "gain"),
					 .low = figure_number(&answer, "low"),
					 .high = figure_number(&answer, "high") };
	answer_deinit(&answer);
	return prediction;
}

// A model with its replay.
struct run {
	struct model model;
	struct replay replay;
};

static inline struct run *run_of_text(const char *text)
{
	struct run *run = must_calloc(1, sizeof *run);
	load_text(&run->model, text);
	replay_init(&run->replay, &run->model);
	return run;
}

// `more` is further records, or "".
static inline struct run *run_of_scene_with(const char *script, const char *more)
{
	char *scene = scene_trace(script);
	char *text = must_format("%s%s", scene, more);
	struct run *run = run_of_text(text);
	free(scene);
	free(text);
	return run;
}

static inline struct run *run_of_scene(const char *script)
{
	return run_of_scene_with(script, "");
}

static inline void run_destroy(struct run *run)
{
	replay_deinit(&run->replay);
	model_deinit(&run->model);
	free(run);
}

// Checks the predicted run time to within a hundredth.
#define assert_takes_ms(run, words, expected_ms)                                                                       \
	assert_near(predict(&(run)->replay, words).predicted_ns / 1e6, expected_ms, 0.01 * (expected_ms))

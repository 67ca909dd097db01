#include "analysis/registry.h"

#include "analysis/causal/causal.h"
#include "analysis/counts/counts.h"
#include "analysis/deps/deps.h"
#include "analysis/fold/fold.h"
#include "analysis/frames/frames.h"
#include "analysis/jit/jit.h"
#include "analysis/latency/latency.h"
#include "analysis/locks/locks.h"
#include "analysis/messages/messages.h"
#include "analysis/path.h"
#include "analysis/report.h"
#include "analysis/scale.h"
#include "analysis/sharing/sharing.h"
#include "analysis/tasks/tasks.h"
#include "analysis/values.h"
#include "base/memory.h"

#include <pthread.h>
#include <string.h>

static void all_locks(const struct replay *replay, struct answer *answer)
{
	locks_answer(replay->plan.model, replay, answer);
}

// Without a condition nothing can fail.
static void all_frames(const struct model *model, struct answer *answer)
{
	error_destroy(frames_answer(model, NULL, answer));
}

static void all_values(const struct model *model, struct answer *answer)
{
	values_answer(model, NULL, answer);
}

const struct analysis analyses[] = {
	{ "report", "What holds this program back, and what should I fix first?", .of_replay = report_answer },
	{ "scale", "How far will it scale, and what stops it?", .of_replay = scale_answer },
	{ "locks", "Who waits for which lock, and who was holding it?", .of_replay = all_locks },
	{ "frames", "For how long were the threads in each combination of states?", .of_model = all_frames },
	{ "path", "Which chain of work and waits set the run time?", .of_model = path_answer },
	{ "tasks", "How much parallelism do my tasks have, and which site limits it?", .of_replay = tasks_answer },
	{ "latency", "How long do requests take, and why are the slow ones slow?", .of_replay = latency_answer },
	{ "messages", "Which ranks wait for which, and because of what code?", .of_model = messages_answer },
	{ "fold", "What happens inside one typical instance of a repeated region?", .of_model = fold_usual_answer },
	{ "values", "What did the program's variables hold?", .of_model = all_values },
	{ "counts", "Exactly what ran, in which context, how often?", .of_model = counts_usual_answer },
	{ "deps", "Which loops can run in parallel, and what is in the way?", .of_model = deps_usual_answer },
	{ "sharing", "Which threads share which data, truly or falsely?", .of_model = sharing_answer },
	{ "jit", "What did the JVM's compiler do?", .of_model = jit_usual_answer },
	{ "causal", "Does the gain hold in the living program?", .of_replay = causal_answer },
	{ 0 },
};

// Each has its own mutex, so that a slow analysis holds up nobody who wants another.
struct kept_answer {
	pthread_mutex_t mutex;
	bool is_computed;
	struct answer answer;
};

struct answers {
	const struct model *model;
	pthread_mutex_t replay_mutex;
	const struct replay *replay;
	struct replay own_replay;
	struct kept_answer kept[COUNT_OF(analyses)];
};

const struct analysis *analysis_find(const char *name)
{
	for (const struct analysis *analysis = analyses; analysis->name; analysis++)
		if (strcmp(analysis->name, name) == 0)
			return analysis;
	return NULL;
}

struct answers *answers_create(const struct model *model, const struct replay *replay)
{
	struct answers *answers = must_calloc(1, sizeof *answers);
	answers->model = model;
	answers->replay = replay;
	pthread_mutex_init(&answers->replay_mutex, NULL);
	for (size_t i = 0; i < COUNT_OF(answers->kept); i++)
		pthread_mutex_init(&answers->kept[i].mutex, NULL);
	return answers;
}

void answers_destroy(struct answers *answers)
{
	if (!answers)
		return;
	for (size_t i = 0; i < COUNT_OF(answers->kept); i++) {
		answer_deinit(&answers->kept[i].answer);
		pthread_mutex_destroy(&answers->kept[i].mutex);
	}
	if (answers->replay == &answers->own_replay)
		replay_deinit(&answers->own_replay);
	pthread_mutex_destroy(&answers->replay_mutex);
	free(answers);
}

const struct model *answers_model(const struct answers *answers)
{
	return answers->model;
}

const struct replay *answers_replay(struct answers *answers)
{
	pthread_mutex_lock(&answers->replay_mutex);
	if (!answers->replay) {
		replay_init(&answers->own_replay, answers->model);
		answers->replay = &answers->own_replay;
	}
	pthread_mutex_unlock(&answers->replay_mutex);
	return answers->replay;
}

const struct answer *answers_get(struct answers *answers, const struct analysis *analysis)
{
	struct kept_answer *kept = &answers->kept[analysis - analyses];
	pthread_mutex_lock(&kept->mutex);
	if (!kept->is_computed && analysis->of_model)
		analysis->of_model(answers->model, &kept->answer);
	else if (!kept->is_computed)
		analysis->of_replay(answers_replay(answers), &kept->answer);
	kept->is_computed = true;
	pthread_mutex_unlock(&kept->mutex);
	return &kept->answer;
}

#include "serve/session.h"

#include "analysis/needs.h"
#include "base/duration.h"
#include "base/memory.h"

struct kept {
	const struct keeping *keeping;
	pthread_mutex_t making; // Held while it is made, so that requests for other things need not wait.
	void *thing;
};

void session_init(struct session *session, const struct model *model)
{
	*session = (struct session){ .model = model,
				     .answers = answers_create(model, NULL),
				     .trace_path = "",
				     .to_ns = MAX_TIME_NS,
				     .mutex = PTHREAD_MUTEX_INITIALIZER };
}

void session_deinit(struct session *session)
{
	vec_each(kept, &session->kept) {
		(*kept)->keeping->deinit((*kept)->thing);
		free((*kept)->thing);
		free(*kept);
	}
	vec_deinit(&session->kept);
	answers_destroy(session->answers);
}

static struct kept *find_or_add(struct session *session, const struct keeping *keeping)
{
	vec_each(kept, &session->kept)
		if ((*kept)->keeping == keeping)
			return *kept;
	struct kept *kept = must_calloc(1, sizeof *kept);
	*kept = (struct kept){ .keeping = keeping, .making = PTHREAD_MUTEX_INITIALIZER };
	vec_push(&session->kept, kept);
	return kept;
}

void *session_keep(struct session *session, const struct keeping *keeping)
{
	pthread_mutex_lock(&session->mutex);
	struct kept *kept = find_or_add(session, keeping);
	pthread_mutex_unlock(&session->mutex);
	pthread_mutex_lock(&kept->making);
	if (!kept->thing) {
		kept->thing = must_calloc(1, keeping->size_bytes);
		keeping->init(kept->thing, session);
	}
	pthread_mutex_unlock(&kept->making);
	return kept->thing;
}

const struct replay *session_replay(struct session *session)
{
	return answers_replay(session->answers);
}

static void init_path(void *path, struct session *session)
{
	if (needs_are_met(session->model, "path"))
		critical_path_init(path, session->model);
}

static void deinit_path(void *path)
{
	vec_deinit((critical_path *)path);
}

const critical_path *session_path(struct session *session)
{
	static const struct keeping keeping = { sizeof(critical_path), init_path, deinit_path };
	return session_keep(session, &keeping);
}

static void init_costs(void *costs, struct session *session)
{
	costs_init(costs, session->model);
}

static void deinit_costs(void *costs)
{
	costs_deinit(costs);
}

const struct costs *session_costs(struct session *session)
{
	static const struct keeping keeping = { sizeof(struct costs), init_costs, deinit_costs };
	return session_keep(session, &keeping);
}

const struct answer *session_report(struct session *session)
{
	return answers_get(session->answers, analysis_find("report"));
}

// The frames within the selected time and threads, or those of them for which "where" is true.
#include "base/memory.h"
#include "serve/route.h"
#include "serve/scoping.h"
#include "sql/where.h"

// A model that shares all its data with the whole, and has only the scope's events and samples. It serves for frames
// alone, which follow each thread's events and never look from one thread to another. The caller frees its threads.
static struct model excerpt_of(const struct model *model, const struct scope *scope)
{
	struct model excerpt = *model;
	excerpt.from_ns = scope->from_ns;
	excerpt.to_ns = scope->to_ns;
	excerpt.threads.items = must_calloc(model->threads.count, sizeof *excerpt.threads.items);
	threads_each(whole, model) {
		struct thread *thread = &excerpt.threads.items[thread_number(model, whole)];
		size_t first = index_at(&whole->events, scope->from_ns);
		size_t end = MIN(count_until(&whole->events, scope->to_ns) + 1, whole->events.count);
		*thread = *whole;
		thread->events.items += first;
		thread->classes += first;
		bool is_chosen = scope_has_thread(scope, model, whole);
		thread->events.count = is_chosen ? end - first : 0;
		first = count_until(&whole->samples, scope->from_ns - 1);
		thread->samples.items = first ? whole->samples.items + first : whole->samples.items;
		thread->samples.count = is_chosen ? count_until(&whole->samples, scope->to_ns - 1) - first : 0;
	}
	excerpt.threads.items[0] = model->threads.items[0];
	return excerpt;
}

static struct error *answer(struct request *request)
{
	struct scope scope = request_scope(request);
	struct model excerpt = excerpt_of(request->model, &scope);
	struct answer result = { 0 };
	// With a condition, even one that always holds, there is no search for findings, which need the whole run.
	struct error *error =
		where_frames_answer(&excerpt, request_text(request, "where", "threads('running') >= 0"), &result);
	json_answer(request->json, "answer", &result, request->max_rows);
	answer_deinit(&result);
	free(excerpt.threads.items);
	return error;
}

static void embed_all(struct embedding *embedding, struct session *session)
{
	embed_plainly(embedding, session);
	embed_left_out(embedding, "the frames that meet a condition");
}

const struct route frames_route = { "frames", answer, embed_all };

// The timeline by core: how busy each was in each pixel, and with which thread. It is empty when the trace does not say
// where threads ran.
#include "base/memory.h"
#include "base/parallel.h"
#include "serve/route.h"
#include "serve/strip.h"

// One stay of a thread on a core.
struct stay {
	int64_t from_ns;
	int64_t busy_ns; // The core's time up to the end of this stay. Until they are sorted, the stay's own length.
	uint32_t thread;
};

typedef VEC(struct stay) stay_vec;
typedef VEC(stay_vec) core_vec;

static void sum_core(void *cores, size_t index)
{
	stay_vec *stays = &((core_vec *)cores)->items[index];
	vec_sort(stays, compare_times);
	int64_t busy_ns = 0;
	vec_each(stay, stays) {
		busy_ns +=
			stay == vec_last(stays) ? stay->busy_ns : MIN(stay->busy_ns, stay[1].from_ns - stay->from_ns);
		stay->busy_ns = busy_ns;
	}
}

static void init_cores(void *thing, struct session *session)
{
	core_vec *cores = thing;
	threads_each(thread, session->model) {
		vec_each(span, &thread->spans) {
			if (span->state != STATE_RUNNING || span->cpu == CPU_UNKNOWN)
				continue;
			vec_extend(cores, (size_t)span->cpu + 1);
			vec_push(&cores->items[span->cpu],
				 (struct stay){ span->from_ns, span_end_ns(thread, span) - span->from_ns,
						thread_number(session->model, thread) });
		}
	}
	parallel_for(cores->count, sum_core, cores);
}

static void deinit_cores(void *thing)
{
	core_vec *cores = thing;
	vec_each(stays, cores)
		vec_deinit(stays);
	vec_deinit(cores);
}

// `*count` follows along, as the number of stays that have begun.
static double busy_until(const stay_vec *stays, size_t *count, double time_ns)
{
	*count = count_onward(stays, *count, (int64_t)time_ns);
	if (!*count)
		return 0;
	const struct stay *stay = &stays->items[*count - 1];
	double before_ns = *count > 1 ? (double)stay[-1].busy_ns : 0;
	return MIN(before_ns + MAX(time_ns - (double)stay->from_ns, 0), (double)stay->busy_ns);
}

static void write_core(struct request *request, const struct ruler *ruler, const stay_vec *stays)
{
	struct strip strip;
	strip_init(&strip, ruler);
	uint32_t *threads = must_calloc(ruler->width, sizeof *threads);
	size_t count = 0;
	double before_ns = busy_until(stays, &count, ruler->from_ns);
	for (size_t x = 0; x < ruler->width; x++) {
		double after_ns = busy_until(stays, &count, ruler_ns(ruler, (double)x + 1));
		strip.pixels[x].shares[ACTIVITY_RUNNING] = (float)((after_ns - before_ns) / ruler->pixel_ns);
		threads[x] = after_ns > before_ns ? stays->items[count - 1].thread : 0;
		before_ns = after_ns;
	}
	strip_write(&strip, request->json, "pixels");
	runs_write(threads, ruler->width, request->json, "threads");
	free(threads);
	strip_deinit(&strip);
}

static struct error *answer(struct request *request)
{
	static const struct keeping keeping = { sizeof(core_vec), init_cores, deinit_cores };
	const core_vec *cores = session_keep(request->session, &keeping);
	struct ruler ruler = ruler_of_request(request);
	ruler_write(&ruler, request->json);
	json_array(request->json, "rows");
	for (size_t cpu = 0, pixels = 0; cpu < cores->count && pixels < MAX_PIXELS; cpu++) {
		if (!cores->items[cpu].count)
			continue;
		json_object(request->json, NULL);
		json_integer(request->json, "id", (int64_t)cpu);
		write_core(request, &ruler, &cores->items[cpu]);
		json_end_object(request->json);
		pixels += ruler.width;
	}
	json_end_array(request->json);
	return NULL;
}

static void embed_whole(struct embedding *embedding, struct session *session)
{
	embed(embedding, "width", session->model->cores <= 16 ? "4000" : "1000", NULL);
}

const struct route cores_route = { "cores", answer, embed_whole };

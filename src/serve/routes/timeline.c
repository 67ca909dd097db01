// The threads in "rows" over the selected time: their activities, captions, regions, wake-ups and messages, and
// the critical path. The work follows the pixels, however many events lie behind them.
#include "analysis/words.h"
#include "base/memory.h"
#include "serve/ledger.h"
#include "serve/probe.h"
#include "serve/regions.h"
#include "serve/route.h"

enum {
	PIXELS_PER_PROBE = 10,
	PIXELS_PER_CAPTION = 30,
	PIXELS_PER_REGION = 3,
	PIXELS_PER_WAKE_UP = 16,
	EVENTS_BEYOND = 16,
	USUAL_ROWS = 500,
	EMBEDDED_PIXELS = 300 * 1000
};

struct drawing {
	struct request *request;
	struct ruler ruler;
	bool is_bare;            // Rows too thin for text get activities alone.
	struct string_set names; // Boxes give their text as an index into these.
};

// Three numbers in an array.
static void write_box(struct drawing *drawing, int64_t from_ns, int64_t to_ns, const char *text)
{
	yajl_gen json = drawing->request->json;
	json_integer(json, NULL, from_ns);
	json_integer(json, NULL, to_ns);
	json_integer(json, NULL, (int64_t)string_set_index(&drawing->names, text));
}

static void mark_chosen(struct drawing *drawing, const struct thread *thread, struct strip *strip)
{
	const struct model *model = drawing->request->model;
	const struct target *target = request_target(drawing->request);
	struct probe probe = { .model = model, .thread = thread };
	for (size_t x = 0; target && x < drawing->ruler.width; x++) {
		int64_t time_ns = ruler_middle_ns(&drawing->ruler, x);
		strip->pixels[x].is_chosen = probe_span(&probe, time_ns) &&
					     (target->threads ? target->threads[thread_number(model, thread)]
							      : target_has(target, model, probe_stack(&probe, time_ns),
									   probe_context(&probe, time_ns)));
	}
}

struct caption {
	size_t left, right;
	uint32_t stack;
	const struct block *block;
};

static void write_caption(struct drawing *drawing, const struct caption *caption)
{
	struct request *request = drawing->request;
	const struct block *block = caption->block;
	if (block && (double)(block->woken_ns - block->from_ns) >= PIXELS_PER_CAPTION * drawing->ruler.pixel_ns)
		write_box(drawing, block->from_ns, block->woken_ns,
			  wait_label(&request->texts, request->model, block->call, block->object));
	else if (caption->stack && caption->right - caption->left >= PIXELS_PER_CAPTION)
		write_box(drawing, (int64_t)ruler_ns(&drawing->ruler, (double)caption->left),
			  (int64_t)ruler_ns(&drawing->ruler, (double)caption->right),
			  function_label(&request->texts, request->model, caption->stack));
}

static bool is_running(const struct pixel *pixel)
{
	return pixel->shares[ACTIVITY_RUNNING] > 0.6F;
}

// Names each long wait, and each stretch on a core in which all probes find one function.
static void write_captions(struct drawing *drawing, const struct thread *thread, const struct strip *strip)
{
	const struct code *code = &drawing->request->model->code;
	struct probe probe = { .model = drawing->request->model, .thread = thread };
	struct caption open = { 0 };
	json_array(drawing->request->json, "captions");
	for (size_t x = 0; x < drawing->ruler.width; x++) {
		bool runs = is_running(&strip->pixels[x]);
		struct caption now = {
			.left = x, .right = x + 1, .stack = runs ? open.stack : 0, .block = runs ? NULL : open.block
		};
		int64_t time_ns = ruler_middle_ns(&drawing->ruler, x);
		if (x % PIXELS_PER_PROBE == 0 && runs) {
			now.stack = stack_owner(code, probe_stack(&probe, time_ns));
		} else if (x % PIXELS_PER_PROBE == 0) {
			const struct span *span = probe_span(&probe, time_ns);
			now.block = span && span->state == STATE_WAITING ? &thread->blocks.items[span->block] : NULL;
		}
		if (now.block != open.block ||
		    stack_frame(code, now.stack)->function != stack_frame(code, open.stack)->function) {
			write_caption(drawing, &open);
			open = now;
		}
		open.right = x + 1;
	}
	write_caption(drawing, &open);
	json_end_array(drawing->request->json);
}

// Regions too short to see are joined into one box with no name, as far as they follow each other closely.
static void write_lane(struct drawing *drawing, const region_lane *lane)
{
	const struct ruler *ruler = &drawing->ruler;
	int64_t least_ns = (int64_t)(PIXELS_PER_REGION * ruler->pixel_ns);
	size_t at = count_until(lane, (int64_t)ruler->from_ns);
	at -= at && (double)lane->items[at - 1].to_ns > ruler->from_ns;
	double end_ns = ruler_ns(ruler, (double)ruler->width);
	while (at < lane->count && (double)lane->items[at].from_ns < end_ns) {
		const struct region *first = &lane->items[at];
		const struct region *last = first;
		for (at++; last->to_ns - last->from_ns < least_ns && (double)last->to_ns < end_ns;) {
			size_t next = count_onward(lane, at, last->to_ns + least_ns);
			next -= next > at && lane->items[next - 1].to_ns - lane->items[next - 1].from_ns >= least_ns;
			if (next == at)
				break;
			at = next;
			last = &lane->items[at - 1];
		}
		write_box(drawing, first->from_ns, last->to_ns,
			  first == last ? region_name(drawing->request->model, first) : "");
	}
}

static void write_regions(struct drawing *drawing, uint32_t thread)
{
	const struct thread_regions *regions = regions_of(drawing->request->session, thread);
	yajl_gen json = drawing->request->json;
	json_array(json, "lanes");
	for (size_t lane = 0; lane < regions->lane_count; lane++) {
		json_array(json, NULL);
		write_lane(drawing, &regions->lanes[lane]);
		json_end_array(json);
	}
	json_end_array(json);
}

// The waker, its time and the time of waking, for each; absent where they would crowd the row.
static void write_wake_ups(struct drawing *drawing, const struct thread *thread)
{
	const struct ruler *ruler = &drawing->ruler;
	yajl_gen json = drawing->request->json;
	size_t first = count_until(&thread->blocks, (int64_t)ruler->from_ns);
	size_t end = count_until(&thread->blocks, (int64_t)ruler_ns(ruler, (double)ruler->width));
	if (end - first > ruler->width / PIXELS_PER_WAKE_UP)
		return;
	json_array(json, "wake_ups");
	for (size_t i = first - (first > 0); i < end; i++) {
		const struct block *block = &thread->blocks.items[i];
		if (!block->waker)
			continue;
		json_integer(json, NULL, block->waker);
		json_integer(json, NULL, block->waker_ns);
		json_integer(json, NULL, block->woken_ns);
	}
	json_end_array(json);
}

// The sender, its time and the time of arrival, for each; absent where they would crowd the row.
static void write_messages(struct drawing *drawing, const struct thread *thread)
{
	const struct messages *messages = &drawing->request->model->messages;
	const struct ruler *ruler = &drawing->ruler;
	yajl_gen json = drawing->request->json;
	size_t first = count_until(&thread->events, (int64_t)ruler->from_ns);
	size_t end = count_until(&thread->events, (int64_t)ruler_ns(ruler, (double)ruler->width));
	if (thread->rank && end - first > ruler->width)
		return;
	json_array(json, "messages");
	// A few calls more, for messages that are still on their way at the right edge.
	for (size_t i = first; thread->rank && i < MIN(end + EVENTS_BEYOND, thread->events.count); i++) {
		const struct event *event = &thread->events.items[i];
		if (event->kind != EVENT_RESUME || event->call != CALL_MESSAGE)
			continue;
		const struct need *need = first_need(messages, event->value);
		for (; need && need <= vec_last(&messages->needs) && need->call == event->value; need++) {
			if (!is_arrival(messages, need))
				continue;
			json_integer(json, NULL, messages->calls.items[need->source].thread);
			json_integer(json, NULL, messages->calls.items[need->source].from_ns);
			json_integer(json, NULL, event->time_ns);
		}
	}
	json_end_array(json);
}

static void write_row(struct drawing *drawing, uint32_t number)
{
	struct request *request = drawing->request;
	const struct thread *thread = &request->model->threads.items[number];
	struct strip strip;
	strip_init(&strip, &drawing->ruler);
	ledger_fill(request->session, number, &strip);
	mark_chosen(drawing, thread, &strip);
	json_object(request->json, NULL);
	json_integer(request->json, "id", number);
	strip_write(&strip, request->json, "pixels");
	if (!drawing->is_bare) {
		write_captions(drawing, thread, &strip);
		write_regions(drawing, number);
		write_wake_ups(drawing, thread);
		if (has_ranks(&request->model->messages))
			write_messages(drawing, thread);
	}
	json_end_object(request->json);
	strip_deinit(&strip);
}

// The thread that is on the path in the middle of each pixel.
static void write_path(struct drawing *drawing)
{
	const critical_path *path = session_path(drawing->request->session);
	uint32_t *threads = must_calloc(drawing->ruler.width, sizeof *threads);
	for (size_t x = 0, steps = 0; x < drawing->ruler.width; x++) {
		int64_t time_ns = ruler_middle_ns(&drawing->ruler, x);
		steps = count_onward(path, steps, time_ns);
		threads[x] = steps && time_ns < path->items[steps - 1].to_ns ? path->items[steps - 1].thread : 0;
	}
	runs_write(threads, drawing->ruler.width, drawing->request->json, "path");
	free(threads);
}

static struct error *answer(struct request *request)
{
	struct drawing drawing = { .request = request,
				   .ruler = ruler_of_request(request),
				   .is_bare = request_integer(request, "bare", 0, 0, 1) };
	u32_vec rows = { 0 };
	request_list(request, "rows", request->model->threads.count, &rows);
	if (!rows.count)
		busiest_threads(request, USUAL_ROWS, &rows);
	ruler_write(&drawing.ruler, request->json);
	json_array(request->json, "rows");
	for (size_t i = 0; i < MIN(rows.count, MAX_PIXELS / drawing.ruler.width); i++)
		if (rows.items[i])
			write_row(&drawing, rows.items[i]);
	json_end_array(request->json);
	write_path(&drawing);
	json_array(request->json, "names");
	vec_each(name, &drawing.names.texts)
		json_text(request->json, NULL, *name);
	json_end_array(request->json);
	string_set_deinit(&drawing.names);
	vec_deinit(&rows);
	return NULL;
}

static void embed_whole(struct embedding *embedding, struct session *session)
{
	size_t threads = session->model->threads.count - 1;
	size_t width = MIN(EMBEDDED_PIXELS / CLAMP(threads, 1, USUAL_ROWS), MAX_WIDTH);
	struct string_set texts = { 0 };
	embed(embedding, "width", string_set_format(&texts, "%zu", width), NULL);
	if (session->diff)
		embed(embedding, "width", string_set_format(&texts, "%zu", width), "side", "good", NULL);
	embed_left_out(embedding,
		       string_set_format(
			       &texts,
			       "detail in the timeline finer than 1/%zu of the run, and where a selected function runs",
			       width));
	if (threads > USUAL_ROWS)
		embed_left_out(embedding,
			       string_set_format(&texts, "the timeline of all but the %d busiest threads", USUAL_ROWS));
	string_set_deinit(&texts);
}

const struct route timeline_route = { "timeline", answer, embed_whole };

#include "serve/ledger.h"
#include "support/traces.h"

#include <math.h>

// Naps of very uneven lengths, so that some pixels hold hundreds of spans and others part of one.
static void load_naps(struct model *model)
{
	char *text;
	size_t size_bytes;
	FILE *out = open_memstream(&text, &size_bytes);
	fputs("0 t1 start\n0 t1 on\n", out);
	long now = 0;
	for (uint64_t i = 0; i < 5000; i++) {
		now += 20 + (long)(map_hash(i, 1) % (i % 500 ? 50 : 50000));
		fprintf(out, "%ldus t1 wait sleep\n%ldus t1 off\n", now, now);
		now += 20 + (long)(map_hash(i, 2) % (i % 700 ? 50 : 50000));
		fprintf(out, "%ldus t1 on\n%ldus t1 resume\n", now, now);
	}
	fprintf(out, "%ldus t1 exit\n", now + 10);
	fclose(out);
	load_text(model, text);
	free(text);
}

// The time on a core up to each pixel's end, against the model's own, in pixels.
static double worst_error(struct session *session, struct ruler ruler)
{
	const struct thread *thread = &session->model->threads.items[1];
	struct strip strip;
	strip_init(&strip, &ruler);
	ledger_fill(session, 1, &strip);
	double sum = 0;
	double worst = 0;
	for (size_t x = 0; x < ruler.width; x++) {
		sum += strip.pixels[x].shares[ACTIVITY_RUNNING];
		int64_t ran_ns = thread_ran_ns(thread, (int64_t)ruler_ns(&ruler, (double)x + 1)) -
				 thread_ran_ns(thread, (int64_t)ruler.from_ns);
		worst = fmax(worst, fabs(sum - (double)ran_ns / ruler.pixel_ns));
	}
	strip_deinit(&strip);
	return worst;
}

static void test_sums_are_exact_when_near_and_within_a_pixel_when_far(void **state)
{
	(void)state;
	struct model model;
	load_naps(&model);
	struct session session;
	session_init(&session, &model);
	assert_true(model.threads.items[1].spans.count >= 10000);
	assert_true(worst_error(&session, (struct ruler){ 1e8, 5e4, 4000 }) < 0.001);
	for (size_t width = 10; width <= 1000; width *= 10)
		assert_true(worst_error(&session, (struct ruler){ 0, (double)model.to_ns / (double)width, width }) < 1);
	session_deinit(&session);
	model_deinit(&model);
}

static void test_counting_onward_agrees_with_counting(void **state)
{
	(void)state;
	i64_vec times = { 0 };
	for (int64_t i = 0; i < 700; i++)
		vec_push(&times, i / 3);
	for (int64_t time_ns = -1; time_ns < 240; time_ns++)
		for (size_t known = 0; known <= count_until(&times, time_ns); known++)
			assert_int_equal(count_onward(&times, known, time_ns), count_until(&times, time_ns));
	vec_deinit(&times);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_sums_are_exact_when_near_and_within_a_pixel_when_far),
		cmocka_unit_test(test_counting_onward_agrees_with_counting),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

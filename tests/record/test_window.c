#include "base/duration.h"
#include "format/reader.h"
#include "record/window.h"
#include "text_sink.h"

#define MS MILLISECOND_NS

struct feeder {
	struct window *window;
	int64_t advanced_ns;
};

// Advances the window every 10 ms, as the recorder would.
static struct error *feed(void *context, const struct record *record)
{
	struct feeder *feeder = context;
	while (record->time_ns > feeder->advanced_ns + 10 * MS)
		window_advance(feeder->window, feeder->advanced_ns += 10 * MS);
	struct sink sink = window_sink(feeder->window);
	sink_put(&sink, record);
	return NULL;
}

// What is kept of a run of 100 ms, from its `window` record on. The caller frees it.
static char *kept(const char *trace, int64_t delay_ns, int64_t last_ns, size_t limit_bytes)
{
	struct text_sink text;
	struct feeder feeder = { .window = window_create(text_sink_init(&text), delay_ns, last_ns, limit_bytes) };
	FILE *file = fmemopen((void *)trace, strlen(trace), "r");
	char *warning;
	assert_null(trace_read(file, "trace", feed, &feeder, &warning));
	fclose(file);
	free(warning);
	window_finish(feeder.window, 100 * MS);
	window_destroy(feeder.window);

	const char *all = text_sink_take(&text), *start = all;
	while (*start && (*start < '0' || *start > '9') && strncmp(start, "note", 4) != 0)
		start = strchr(start, '\n') + 1;
	char *copy = strdup(start);
	text_sink_deinit(&text);
	return copy;
}

static const char locking[] = "object id=o1 kind=mutex\n"
			      "0ms t1 start pid=1 tid=1\n"
			      "0ms t1 name text=boss\n"
			      "0ms t1 on cpu=1\n"
			      "1ms t2 start pid=1 tid=2 parent=t1\n"
			      "2ms t3 start pid=1 tid=3 parent=t2\n"
			      "3ms t2 acquire object=o1\n"
			      "4ms t2 release object=o1\n"
			      "5ms t2 exit\n"
			      "20ms t1 acquire object=o1\n"
			      "21ms t3 clock cpu=4ms blocks=2\n"
			      "30ms machine stolen=3ms\n"
			      "62ms t3 wait call=lock object=o1\n"
			      "68ms t1 release object=o1\n"
			      "69ms t3 resume\n"
			      "80ms t3 clock cpu=9ms blocks=3\n"
			      "90ms machine stolen=4ms\n";

static const char locking_from_65ms[] = "65ms window\n"
					"65ms t1 start pid=1 tid=1\n"
					"65ms t1 name text=boss\n"
					"65ms t3 start pid=1 tid=3\n"
					"65ms t1 acquire object=o1\n"
					"65ms t1 on cpu=1\n"
					"65ms t3 wait call=lock object=o1\n"
					"68ms t1 release object=o1\n"
					"69ms t3 resume\n"
					"80ms t3 clock cpu=5ms blocks=1\n"
					"90ms machine stolen=1ms\n";

TEST(the_last_part_restates_live_threads_locks_and_waits)
{
	assert_owned_equal(kept(locking, 0, 35 * MS, SIZE_MAX), locking_from_65ms);
}

TEST(a_delay_gives_the_same)
{
	assert_owned_equal(kept(locking, 65 * MS, 0, SIZE_MAX), locking_from_65ms);
	assert_owned_equal(kept(locking, 65 * MS, 90 * MS, SIZE_MAX), locking_from_65ms);
}

TEST(a_run_shorter_than_the_window_is_kept_whole)
{
	assert_owned_equal(kept(locking, 0, SECOND_NS, SIZE_MAX), strchr(locking, '\n') + 1);
}

TEST(unread_bytes_and_tokens_are_restated)
{
	const char *trace = "object id=o1 kind=pipe\n"
			    "object id=o2 kind=semaphore\n"
			    "0ms t1 start pid=1 tid=1\n"
			    "0ms t2 start pid=1 tid=2\n"
			    "1ms t1 init object=o2 count=5\n"
			    "2ms t1 wait call=write object=o1\n"
			    "3ms t1 resume value=100\n"
			    "4ms t2 wait call=read object=o1\n"
			    "5ms t2 resume value=30\n"
			    "6ms t2 acquire object=o2\n"
			    "7ms t2 acquire object=o2\n"
			    "8ms t1 wake object=o2\n";
	assert_owned_equal(kept(trace, 50 * MS, 0, SIZE_MAX), "50ms window\n"
							      "50ms t1 start pid=1 tid=1\n"
							      "50ms t2 start pid=1 tid=2\n"
							      "50ms t1 wait call=write object=o1\n"
							      "50ms t1 resume value=70\n"
							      "50ms t1 init object=o2 count=4\n");
}

TEST(a_window_that_cannot_be_as_asked_says_so)
{
	char *text = kept(locking, 0, SECOND_NS, 100);
	assert_contains(text, "only the last");
	assert_contains(text, "t1 name text=boss");
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_last_part_restates_live_threads_locks_and_waits),
		cmocka_unit_test(a_delay_gives_the_same),
		cmocka_unit_test(a_run_shorter_than_the_window_is_kept_whole),
		cmocka_unit_test(unread_bytes_and_tokens_are_restated),
		cmocka_unit_test(a_window_that_cannot_be_as_asked_says_so),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

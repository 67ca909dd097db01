#include "format/traces.h"
#include "unit.h"

#include <fcntl.h>

static uint64_t random_number(uint64_t *seed)
{
	uint64_t shift = next_random(seed) % 80;
	return shift < 64 ? next_random(seed) >> shift : 0;
}

static uint64_t random_word(uint64_t *seed, enum field_type type, const uint64_t *defined)
{
	static const char *const texts[] = {
		"", "plain", "a \"b\" \\ #c=d", "\033[2J\n\r\xff", "µ\xc2\xa0", "“q”", "f1"
	};
	uint64_t number = random_number(seed);
	if (type_shapes[type].values)
		return number % type_shapes[type].value_count;
	if (type_shapes[type].prefix)
		return number % (1 + (type == FIELD_THREAD ? TRACE_MAX_THREADS : defined[type]));
	if (type == FIELD_TEXT)
		return text_as_word(texts[number % COUNT_OF(texts)]);
	return type == FIELD_FLAG ? number & 1 : type == FIELD_DURATION ? number % (MAX_TIME_NS + 1) : number;
}

static struct record random_record(uint64_t *seed, const uint64_t *defined)
{
	struct record record = { 0 };
	while (!record_shapes[record.kind].name)
		record.kind = (enum record_kind)(next_random(seed) % RECORD_KIND_LIMIT);
	const struct record_shape *shape = &record_shapes[record.kind];
	if (shape->scope != SCOPE_TRACE)
		record.time_ns = (int64_t)random_word(seed, FIELD_DURATION, defined);
	if (shape->scope == SCOPE_THREAD)
		record.thread = 1 + (uint32_t)(random_number(seed) % TRACE_MAX_THREADS);
	for (size_t i = 0; i < shape->field_count; i++)
		record.words[i] = random_word(seed, shape->fields[i].type, defined);
	if (shape_is_definition(shape))
		record.words[0] = defined[shape->fields[0].type] + 1;
	return record;
}

TEST(any_records_survive_both_forms)
{
	struct outcome written = { 0 };
	size_t text_bytes;
	struct copies copies = { .text = open_memstream(&written.text, &text_bytes), .binary = recording_start() };
	uint64_t seed = 1;
	for (int i = 0; i < 3 * BLOCK_MAX_RECORDS; i++) {
		struct record record = random_record(&seed, copies.defined);
		assert_null(copy_record(&copies, &record));
		if (i < 1000 && i % 97 == 0)
			assert_null(trace_writer_flush(copies.binary.writer));
	}
	fclose(copies.text);
	written.binary = recording_finish(copies.binary);
	require_round_trips(&written);
	outcome_deinit(&written);
}

TEST(every_step_can_be_coded)
{
	uint64_t seed = 2;
	for (int i = 0; i < 100000; i++) {
		uint64_t last = random_number(&seed) * (i % 3 ? 1 : UINT64_MAX);
		uint64_t last_read = last;
		uint64_t value = random_number(&seed) * (i % 2 ? 1 : UINT64_MAX);
		assert_int_equal(delta_decode(delta_encode(value, &last), &last_read), value);
		assert_int_equal(last_read, last);
	}
}

TEST(running_totals_take_little_room)
{
	struct recording recording = recording_start();
	for (int64_t i = 1; i <= 20000; i++)
		trace_writer_put(recording.writer, &(struct record){ .kind = RECORD_CLOCK,
								     .thread = 1 + i % 7,
								     .time_ns = i * 1001,
								     .clock = { .cpu_ns = i % 5 ? i * 333 : 0,
										.blocks = (uint64_t)i / 7 } });
	byte_vec bytes = recording_finish(recording);
	assert_in_range(bytes.count, 1, 2000);
	struct outcome outcome = read_bytes(bytes.items, bytes.count);
	assert_contains(outcome.text,
			"20.018999ms t1 clock cpu=6.659667ms blocks=2857\n20.02ms t2 clock blocks=2857\n");
	outcome_deinit(&outcome);
	vec_deinit(&bytes);
}

// Three blocks of one record each.
static byte_vec small_trace(void)
{
	struct recording recording = recording_start();
	const enum record_kind kinds[] = { RECORD_START, RECORD_EXIT, RECORD_END };
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		trace_writer_put(
			recording.writer,
			&(struct record){ .kind = kinds[i], .thread = 1, .time_ns = (int64_t)i * MILLISECOND_NS });
		assert_null(trace_writer_flush(recording.writer));
	}
	return recording_finish(recording);
}

static const char small_text[] = "0ms t1 start\n1ms t1 exit\n2ms end\n";

TEST(a_file_cut_anywhere_keeps_its_whole_blocks)
{
	byte_vec bytes = small_trace();
	size_t longest = 0;
	for (size_t size_bytes = 1; size_bytes <= bytes.count; size_bytes++) {
		struct outcome outcome = read_bytes(bytes.items, size_bytes);
		if (size_bytes == bytes.count) {
			assert_int_equal(longest, strlen("0ms t1 start\n1ms t1 exit\n"));
			assert_string_equal(outcome.text, small_text);
			assert_null(outcome.warning);
		} else {
			assert_contains(size_bytes < sizeof(struct file_header) ? outcome.error : outcome.warning,
					"cut short");
		}
		longest = strlen(outcome.text);
		assert_memory_equal(outcome.text, small_text, longest);
		outcome_deinit(&outcome);
	}
	vec_deinit(&bytes);
}

TEST(no_changed_bit_goes_unnoticed)
{
	byte_vec bytes = small_trace();
	for (size_t bit = 0; bit < 8 * bytes.count; bit++) {
		bytes.items[bit / 8] ^= 1 << bit % 8;
		struct outcome outcome = read_bytes(bytes.items, bytes.count);
		assert_true(outcome.error || outcome.warning);
		assert_memory_equal(outcome.text, small_text, strlen(outcome.text));
		outcome_deinit(&outcome);
		bytes.items[bit / 8] ^= 1 << bit % 8;
	}
	vec_deinit(&bytes);
}

#define SECTION(...) sizeof((uint8_t[]){ __VA_ARGS__ }), 0, 0, 0, __VA_ARGS__

TEST(other_versions_of_the_records_are_read)
{
	// clang-format off
	const uint8_t payload[] = {
		SECTION(127 << 1 | 1, RECORD_ON << 1, RECORD_RESUME << 1), SECTION(4),
		// An unknown kind, from whose time the next is a step.
		127, SCOPE_THREAD, 1, SECTION(100), SECTION(0), 77, SECTION(1, 2, 3),
		// One field too many.
		RECORD_ON, SCOPE_THREAD, 2, SECTION(5), SECTION(0), CODING_PLAIN, SECTION(3), CODING_TEXT, SECTION('a', 0),
		// Too few fields, and an unknown status.
		RECORD_RESUME, SCOPE_THREAD, 1, SECTION(1), SECTION(2), CODING_PLAIN, SECTION(99),
	};
	// clang-format on
	struct outcome outcome = read_payload(payload, sizeof payload);
	assert_string_equal(outcome.text, "0.000105ms t4 on cpu=3\n0.000362ms t4 resume\n");
	outcome_deinit(&outcome);
}

TEST(records_that_break_a_promise_are_refused)
{
	const struct record records[] = {
		{ .kind = RECORD_SAMPLE, .thread = 1, .sample.stack = 1 },
		{ .kind = RECORD_STACK, .stack = { .id = 1, .caller = 1 } },
		{ .kind = RECORD_FRAME, .frame.id = 2 },
		{ .kind = RECORD_OBJECT },
		{ .kind = RECORD_EXIT },
		{ .kind = RECORD_EXIT, .thread = TRACE_MAX_THREADS + 1 },
	};
	for (size_t i = 0; i < COUNT_OF(records); i++) {
		struct recording recording = recording_start();
		trace_writer_put(recording.writer, &records[i]);
		byte_vec bytes = recording_finish(recording);
		struct outcome outcome = read_bytes(bytes.items, bytes.count);
		assert_contains(outcome.error, "contradicts itself");
		outcome_deinit(&outcome);
		vec_deinit(&bytes);
	}
}

TEST(the_writer_keeps_values_within_the_limits)
{
	struct recording recording = recording_start();
	char *long_text = must_format("%0*d", 2 * TRACE_MAX_TEXT_BYTES, 0);
	for (int i = 0; i < 70; i++) // More than a block could hold.
		trace_writer_put(recording.writer, &(struct record){ .kind = RECORD_NOTE, .note.text = long_text });
	trace_writer_put(recording.writer, &(struct record){ .kind = RECORD_NOTE });
	trace_writer_put(recording.writer,
			 &(struct record){ .kind = RECORD_MACHINE, .time_ns = -5, .machine.others_ns = -1 });
	byte_vec bytes = recording_finish(recording);
	struct outcome outcome = read_bytes(bytes.items, bytes.count);
	assert_int_equal(strlen(outcome.text),
			 70 * (strlen("note text=\n") + TRACE_MAX_TEXT_BYTES) + strlen("note\n0ms machine\n"));
	assert_contains(outcome.text, "0\nnote\n0ms machine\n");
	outcome_deinit(&outcome);
	vec_deinit(&bytes);
	free(long_text);
}

TEST(a_full_disk_is_reported_once)
{
	int fd = open("/dev/full", O_WRONLY);
	struct trace_writer *writer = trace_writer_create(fd, "run.taut");
	trace_writer_put(writer, &(struct record){ .kind = RECORD_END });
	struct error *error = trace_writer_flush(writer);
	assert_contains(error ? error->message : NULL, "cannot write run.taut: No space");
	assert_null(trace_writer_flush(writer));
	error_destroy(error);
	trace_writer_destroy(writer);
	close(fd);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_records_survive_both_forms),
		cmocka_unit_test(every_step_can_be_coded),
		cmocka_unit_test(running_totals_take_little_room),
		cmocka_unit_test(a_file_cut_anywhere_keeps_its_whole_blocks),
		cmocka_unit_test(no_changed_bit_goes_unnoticed),
		cmocka_unit_test(other_versions_of_the_records_are_read),
		cmocka_unit_test(records_that_break_a_promise_are_refused),
		cmocka_unit_test(the_writer_keeps_values_within_the_limits),
		cmocka_unit_test(a_full_disk_is_reported_once),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

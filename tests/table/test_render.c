#include "base/memory.h"
#include "table/render.h"
#include "unit.h"

static const struct column columns[] = {
	{ "name", "Function", UNIT_TEXT }, { "self_ns", "Self", UNIT_NS }, { "share", "Share", UNIT_FRACTION },
	{ "tid", NULL, UNIT_ID },          { "low", "Low", UNIT_NUMBER },  { "stack", "Stack", UNIT_TABLE },
};

static struct answer example(void)
{
	struct answer answer = { 0 };
	struct table *stack = table_create("stack", &(struct column){ "", NULL, UNIT_TEXT }, 1);
	TABLE_ROW(stack, cell_text("main"));
	struct table *table = answer_add_table(&answer, "functions", columns, COUNT_OF(columns));
	TABLE_ROW(table, cell_text("日本"), cell_integer(4812000000), cell_real(0.41), cell_integer(12345),
		  cell_absent(), cell_table(stack));
	TABLE_ROW(table, cell_text("=f(\"a\",\033)"), cell_integer(-5), cell_real(__builtin_nan("")), cell_absent(),
		  cell_absent(), cell_absent());
	return answer;
}

// What `statement` writes to `out`, for the caller to free.
#define WRITTEN(statement)                                                                                             \
	({                                                                                                             \
		char *text_ = NULL;                                                                                    \
		size_t size_bytes_;                                                                                    \
		FILE *out = open_memstream(&text_, &size_bytes_);                                                      \
		(statement);                                                                                           \
		fclose(out);                                                                                           \
		text_;                                                                                                 \
	})

static char *compact_json(const struct answer *answer)
{
	char *json = WRITTEN(answer_write_json(out, answer));
	char *end = json;
	for (const char *at = json; *at; at++)
		if (*at != ' ' && *at != '\n')
			*end++ = *at;
	*end = '\0';
	return json;
}

TEST(text_is_aligned_by_width)
{
	struct answer answer = example();
	const struct table *table = answer.tables.items[0];
	assert_owned_equal(WRITTEN(table_write_text(out, table, (struct text_layout){ 0 })),
			   "Function        Self  Share\n"
			   "日本          4.81 s    41%\n"
			   "=f(\"a\",\\x1b)   -5 ns\n");
	assert_owned_equal(WRITTEN(table_write_text(out, table, (struct text_layout){ .max_rows = 1, .indent = 1 })),
			   " Function    Self  Share\n"
			   " 日本      4.81 s    41%\n"
			   " … and 1 more\n");
	answer_deinit(&answer);
}

TEST(long_names_give_way_to_numbers)
{
	struct table *table = table_create("t", columns, 2);
	TABLE_ROW(table, cell_text("abcdefghijklmnopqrstuvwxyz"), cell_integer(7));
	assert_owned_equal(WRITTEN(table_write_text(out, table, (struct text_layout){ .max_width = 23 })),
			   "Function           Self\n"
			   "abcdefgh…stuvwxyz  7 ns\n");
	table_destroy(table);
}

TEST(numbers_are_shown_with_their_units)
{
	assert_string_equal(number_text(UNIT_COUNT, cell_integer(-123456)).text, "-123,456");
	assert_string_equal(number_text(UNIT_COUNT, cell_integer(INT64_MIN)).text, "-9,223,372,036,854,775,808");
	assert_string_equal(number_text(UNIT_ID, cell_integer(123456)).text, "123456");
	assert_string_equal(number_text(UNIT_FRACTION, cell_real(0.003)).text, "0.3%");
	assert_string_equal(number_text(UNIT_FRACTION, cell_real(0.997)).text, "99.7%");
	assert_string_equal(number_text(UNIT_FRACTION, cell_real(-0.00001)).text, "0%");
	assert_string_equal(number_text(UNIT_NUMBER, cell_real(2.345678)).text, "2.35");
	assert_string_equal(number_text(UNIT_NUMBER, cell_real(12345.6)).text, "12,346");
	assert_string_equal(number_text(UNIT_NS, cell_real(1e300)).text, "1e+300");
	assert_string_equal(number_text(UNIT_FLAG, cell_integer(1)).text, "yes");
}

TEST(csv_keeps_formulas_as_text)
{
	struct answer answer = example();
	assert_owned_equal(WRITTEN(table_write_csv(out, answer.tables.items[0])), "name,self_ns,share,tid,low\n"
										  "日本,4812000000,0.41,12345,\n"
										  "\"'=f(\"\"a\"\",\\x1b)\",-5,,,\n");
	answer_set(&answer, "who", UNIT_TEXT, cell_text(" @sum"));
	answer_set(&answer, "whole", UNIT_FLAG, cell_integer(0));
	assert_owned_equal(WRITTEN(answer_write_figures_csv(out, &answer)), "who,whole\n\"' @sum\",false\n");
	answer_deinit(&answer);
}

TEST(json_nests_and_leaves_out_what_is_absent)
{
	struct answer answer = example();
	answer_set(&answer, "source.format", UNIT_TEXT, cell_text("old"));
	answer_set(&answer, "wall_ns", UNIT_NS, cell_real(1e15 + 0.6));
	answer_set(&answer, "gone.figure", UNIT_COUNT, cell_absent());
	answer_set(&answer, "source.threads", UNIT_COUNT, cell_integer(2));
	answer_set(&answer, "source.format", UNIT_TEXT, cell_text("taut"));
	answer_warn(&answer, "once");
	answer_warn(&answer, "%s", "once");
	assert_owned_equal(compact_json(&answer),
			   "{\"schema\":1,\"warnings\":[\"once\"],\"source\":{\"format\":\"taut\",\"threads\":2},"
			   "\"wall_ns\":1000000000000001,\"functions\":[{\"name\":\"日本\",\"self_ns\":4812000000,"
			   "\"share\":0.41,\"tid\":12345,\"stack\":[\"main\"]},"
			   "{\"name\":\"=f(\\\"a\\\",\\u001B)\",\"self_ns\":-5}]}");
	answer_deinit(&answer);
}

TEST(json_is_valid_utf8_without_controls)
{
	struct answer answer = { 0 };
	answer_warn(&answer, "\xff\x7f\xc2\x9b\xe2\x80\xa8µ…");
	assert_owned_equal(compact_json(&answer), "{\"schema\":1,\"warnings\":[\"\\\\xff\\u007f\\u009b\\u2028µ…\"]}");
	answer_deinit(&answer);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_is_aligned_by_width),
		cmocka_unit_test(long_names_give_way_to_numbers),
		cmocka_unit_test(numbers_are_shown_with_their_units),
		cmocka_unit_test(csv_keeps_formulas_as_text),
		cmocka_unit_test(json_nests_and_leaves_out_what_is_absent),
		cmocka_unit_test(json_is_valid_utf8_without_controls),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

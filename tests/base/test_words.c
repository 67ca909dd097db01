#include "base/duration.h"
#include "base/memory.h"
#include "base/nearest.h"
#include "base/text.h"
#include "unit.h"

static int64_t parsed_ns(const char *text)
{
	int64_t ns;
	return duration_parse(text, &ns) ? ns : -1;
}

TEST(durations_are_read_exactly)
{
	assert_int_equal(parsed_ns("1.5s"), 1500000000);
	assert_int_equal(parsed_ns("200 MS"), 200000000);
	assert_int_equal(parsed_ns("3µs"), 3000);
	assert_int_equal(parsed_ns("0"), 0);
	assert_int_equal(parsed_ns("144115188075.855871ms"), MAX_TIME_NS - 1);
	const char *const refused[] = { "", "5", "-1s", "1,5s", "1e3s", "nans", "1s later", "99999h" };
	for (size_t i = 0; i < COUNT_OF(refused); i++)
		assert_int_equal(parsed_ns(refused[i]), -1);
}

TEST(durations_have_three_digits)
{
	assert_string_equal(duration_text(4812000000).text, "4.81 s");
	assert_string_equal(duration_text(999600).text, "1.00 ms");
	assert_string_equal(duration_text(12).text, "12 ns");
}

TEST(unsafe_bytes_are_escaped)
{
	assert_owned_equal(text_for_terminal("a\033[2J\n"), "a\\x1b[2J\\x0a");
	assert_owned_equal(text_for_terminal("né 日本"), "né 日本");
	assert_owned_equal(text_for_terminal("\xc2\x9b"), "\\xc2\\x9b");
	assert_owned_equal(text_for_terminal("\xe2\x80\xa8"), "\\xe2\\x80\\xa8");
	// Too long a form, a surrogate, past the last code point, and cut short.
	assert_owned_equal(text_as_utf8("\n\xc0\xaf"), "\n\\xc0\\xaf");
	assert_owned_equal(text_as_utf8("\xed\xa0\x80"), "\\xed\\xa0\\x80");
	assert_owned_equal(text_as_utf8("\xf4\x90\x80\x80"), "\\xf4\\x90\\x80\\x80");
	assert_owned_equal(text_as_utf8("\xe6\x97"), "\\xe6\\x97");
}

TEST(text_is_fitted_by_its_width)
{
	assert_int_equal(text_width("日本e\xcc\x81"), 5);
	assert_owned_equal(text_fitted("abcdefghij", 10), "abcdefghij");
	assert_owned_equal(text_fitted("abcdefghij", 6), "abc…ij");
	for (size_t width = 0; width < 16; width++) {
		char *fitted = text_fitted("日本語a\t日本語", width);
		assert_in_range(text_width(fitted), width > 2 ? width - 2 : 0, width);
		free(fitted);
	}
}

static const char *suggestion(const char *typed)
{
	struct nearest nearest = { .typed = typed };
	const char *const names[] = { "record", "report", "run" };
	for (size_t i = 0; i < COUNT_OF(names); i++)
		nearest_offer(&nearest, names[i]);
	return nearest.name ? nearest.name : "";
}

TEST(only_near_names_are_suggested)
{
	assert_int_equal(edit_distance("kitten", "Sitting"), 3);
	assert_string_equal(suggestion("reprot"), "report");
	assert_string_equal(suggestion("rec"), "record");
	assert_string_equal(suggestion("rnu"), "run");
	assert_string_equal(suggestion("banana"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_are_read_exactly),    cmocka_unit_test(durations_have_three_digits),
		cmocka_unit_test(unsafe_bytes_are_escaped),      cmocka_unit_test(text_is_fitted_by_its_width),
		cmocka_unit_test(only_near_names_are_suggested),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

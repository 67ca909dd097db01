#include "base/memory.h"
#include "format/jvm_events.h"
#include "record/java/names.h"
#include "unit.h"

TEST(modified_utf8_becomes_plain)
{
	assert_owned_equal(java_name_decode(must_strdup("a\xed\xa0\xbd\xed\xbb\x92z")), "a\U0001f6d2z");
	assert_owned_equal(java_name_decode(must_strdup("caf\xc3\xa9\xc0\x80z")), "caf\u00e9 z");
	assert_owned_equal(java_name_decode(must_strdup("cut\xed\xa0\xbd\xed")), "cut\xed\xa0\xbd\xed");
}

TEST(the_logs_escapes_become_plain)
{
	assert_owned_equal(java_name_unescape(must_strdup("Caf\\u00e9 \\u4e2d\\ud83d\\uded20")),
			   "Caf\u00e9 \u4e2d\U0001f6d20");
	assert_owned_equal(java_name_unescape(must_strdup("\\x\\u12")), "\\x\\u12");
}

TEST(a_site_keeps_a_method_id_that_is_a_serial_number_or_an_address)
{
	static const uint64_t ids[] = { 1, 2, 7, 12345, 0x3ffffffffff8, 0x7f0012345678, 0xffff12345678 };
	for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
		assert_int_equal(jvm_site_method(jvm_site(ids[i], UINT16_MAX)), ids[i]);
		assert_int_equal(jvm_site_index(jvm_site(ids[i], 9)), 9);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(modified_utf8_becomes_plain),
		cmocka_unit_test(the_logs_escapes_become_plain),
		cmocka_unit_test(a_site_keeps_a_method_id_that_is_a_serial_number_or_an_address),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

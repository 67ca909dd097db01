#include "format/traces.h"
#include "unit.h"

static void expect_dump(const char *text, const char *dump)
{
	struct outcome outcome = read_string(text);
	assert_string_equal(outcome.error ? outcome.error : outcome.text, dump);
	assert_null(outcome.warning);
	require_round_trips(&outcome);
	outcome_deinit(&outcome);
}

TEST(shorthand_is_defined_on_first_use)
{
	expect_dump("0 t1 start\n"
		    "1ms t1 wait lock object=mutex:table stack=main;libc.so.6!lock@lock.c:12\n"
		    "2ms t1 release mutex:table site=main\n"
		    "3ms t1 sample ...;libc.so.6!0x1200\n"
		    "4ms t1 off preempted\n"
		    "5ms t1 enter label=a:b\n"
		    "object id=mutex:table capacity=1\n",
		    "0ms t1 start\n"
		    "object id=o1 kind=mutex name=table\n"
		    "module id=m1 path=program is_program=1\n"
		    "naming module=m1 source=lines\n"
		    "frame id=f1 module=m1 address=0x10001\n"
		    "symbol frame=f1 function=main start=0x10000\n"
		    "stack id=s1 frame=f1\n"
		    "module id=m2 path=libc.so.6\n"
		    "naming module=m2 source=lines\n"
		    "frame id=f2 module=m2 address=0x20002\n"
		    "symbol frame=f2 function=lock file=lock.c line=12 start=0x20000\n"
		    "stack id=s2 caller=s1 frame=f2\n"
		    "1ms t1 wait call=lock object=o1 stack=s2\n"
		    "2ms t1 release object=o1 site=f1\n"
		    "frame id=f3 module=m2 address=0x1203\n"
		    "symbol frame=f3 start=0x1200\n"
		    "stack id=s3 frame=f3 cut=1\n"
		    "3ms t1 sample stack=s3\n"
		    "4ms t1 off preempted=1\n"
		    "object id=o2 kind=label name=a:b\n"
		    "5ms t1 enter label=o2\n"
		    "object id=o1 kind=mutex capacity=1\n");
}

TEST(a_trimmed_dump_is_renumbered)
{
	expect_dump("module id=m9 path=/bin/app is_program\nframe id=f70 module=app\n1us t3 entry function=f70\n"
		    "2us t3 entry function=operator!=\n",
		    "module id=m1 path=/bin/app is_program=1\nframe id=f1 module=m1\n0.001ms t3 entry function=f1\n"
		    "frame id=f2 module=m1 address=0x10002\nsymbol frame=f2 function=operator!= start=0x10000\n"
		    "0.002ms t3 entry function=f2\n");
}

TEST(a_file_as_people_save_it_reads_like_a_clean_one)
{
	const char *const files[] = {
		"1.5ms t1 name text=\"a #b\"\n2ms t1 exit\n",
		"\xef\xbb\xbf# Title\r\n\r\n1.5ms t1 name text=\"a #b\"\r\n2ms t1 exit\r\n",
		"1.5ms t1 name text=\"a #b\"\r2ms t1 exit",
		"  1500us\tt1  name\t\"a #b\"  # Why.\n\n2ms\xc2\xa0t1 exit \t\n\n",
		"1.5MS T1 Name Text=\"a \\x23b\"\n0.002s t1 EXIT\n",
	};
	for (size_t i = 0; i < COUNT_OF(files); i++)
		expect_dump(files[i], files[0]);
}

TEST(mistakes_name_their_line_and_remedy)
{
	const char *const mistakes[][2] = {
		{ "1ms t1 wiat", "did you mean wait?" },
		{ "1ms t1 wait call=slep", "did you mean sleep?" },
		{ "1ms t1 wait objet=o1", "did you mean object=?" },
		{ "1ms t1 wait object=o1", "o1 is not defined; put 'object id=o1" },
		{ "1ms t1 wait object=table", "as in mutex:table" },
		{ "1ms t1 wait sleep call=sleep", "given twice" },
		{ "1ms t1 wait call = sleep", "without spaces" },
		{ "1ms t1 sample stack=a;;b", "has no name" },
		{ "1ms t1 name text=two words", "quote a value" },
		{ "1ms t1 name text=\"open", "not closed" },
		{ "1ms t1 name text=\"\\x00\"", "no valid escape" },
		{ "1ms t1 on cpu=-1", "not a valid whole number" },
		{ "1ms t1 on cpu=18446744073709551616", "not a valid whole number" },
		{ "1ms exit", "needs a time and a thread" },
		{ "1ms t0 exit", "not a valid thread" },
		{ "1ms t16777217 exit", "not a valid thread" },
		{ "1,5ms t1 exit", "as in 1.5ms" },
		{ "1ms note text=a", "takes no time" },
		{ "stack id=s1 caller=s1", "s1 is not defined" },
		{ "frame id=f1", "f1 is defined twice" },
		{ "module path=a", "id=m1" },
	};
	for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
		char *text = must_format("frame id=f1\r\n\r\n%s\n", mistakes[i][0]);
		struct outcome outcome = read_string(text);
		assert_contains(outcome.error, "trace:3: ");
		assert_contains(outcome.error, mistakes[i][1]);
		outcome_deinit(&outcome);
		free(text);
	}
}

TEST(other_files_are_not_traces)
{
	const char *const files[][2] = {
		{ "", "trace is empty" },
		{ "# Nothing.\n", "holds no records" },
		{ "Dear reader,\n", "not a taut trace" },
		{ "run the tests first\n", "not a taut trace" },
		{ "{\"traceEvents\": []}", "not a taut trace" },
		{ "1,2,3\n", "not a taut trace" },
		{ "\x89PNG\r\n\x1a\n....", "not a taut trace" },
		{ "\xff\xfer", "UTF-16" },
		{ "10 t1 start\n", "trace:1: '10' is not a valid time" },
	};
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		struct outcome outcome = read_string(files[i][0]);
		assert_contains(outcome.error, files[i][1]);
		outcome_deinit(&outcome);
	}
}

TEST(a_broken_last_line_is_a_warning)
{
	struct outcome outcome = read_string("0ms t1 start\n1ms t1 wai");
	assert_string_equal(outcome.text, "0ms t1 start\n");
	assert_contains(outcome.warning, "cut short");
	outcome_deinit(&outcome);
}

TEST(an_endless_line_is_refused)
{
	char *text = must_format("0ms t1 start\n%*s", 5 << 20, "");
	struct outcome outcome = read_string(text);
	assert_contains(outcome.error, "trace:2: the line is longer");
	outcome_deinit(&outcome);
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(shorthand_is_defined_on_first_use),
		cmocka_unit_test(a_trimmed_dump_is_renumbered),
		cmocka_unit_test(a_file_as_people_save_it_reads_like_a_clean_one),
		cmocka_unit_test(mistakes_name_their_line_and_remedy),
		cmocka_unit_test(other_files_are_not_traces),
		cmocka_unit_test(a_broken_last_line_is_a_warning),
		cmocka_unit_test(an_endless_line_is_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

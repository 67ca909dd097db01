// What users type, and the code that it names.
#include "base/memory.h"
#include "model/names.h"
#include "model/target.h"
#include "support/traces.h"

TEST(short_names_lose_parameters_templates_and_return_types)
{
	static const char *const cases[][2] = {
		{ "deflate", "deflate" },
		{ "pool::Worker::run(int, char const*) const", "pool::Worker::run" },
		{ "(anonymous namespace)::parse(std::string&)", "parse" },
		{ "std::vector<int> shop::sort<int, std::less<int> >(int*)", "shop::sort" },
		{ "unsigned long hash<char>(char)", "hash" },
		{ "Matrix::operator()(int, int)", "Matrix::operator()" },
		{ "Matrix::operator<<(int)", "Matrix::operator<<" },
		{ "bool operator< <Key>(Key, Key)", "operator<" },
		{ "Cell::operator bool() const", "Cell::operator bool" },
		{ "cooperator(int)", "cooperator" },
		{ "operator new(unsigned long)", "operator new" },
		{ "main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}::operator()" },
		{ "Cart::total() const::{lambda()#2}::operator()() const", "Cart::total::{lambda#2}::operator()" },
		{ "scan(int) [clone .isra.0]", "scan" },
		{ "label[abi:cxx11](int)", "label" },
		{ "shop::cart::Cart<T>::reprice", "shop::cart::Cart::reprice" },
		{ "shop::apply::<fn(u8) -> u8>::{{closure}}", "shop::apply::{{closure}}" },
		{ "shop::run::<u8>", "shop::run" },
		{ "<shop::Cart as core::fmt::Debug>::fmt", "<shop::Cart as core::fmt::Debug>::fmt" },
		{ "main.(*Server).handle", "main.(*Server).handle" },
		{ "pigz+0x4a10", "pigz+0x4a10" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_owned_equal(function_short_name(cases[i][0]), cases[i][1]);
}

TEST(a_name_fits_only_whole_words)
{
	assert_int_equal(function_name_fit("a::run(int)", "a::run(int)"), NAME_FITS_EXACTLY);
	assert_int_equal(function_name_fit("a::run(int)", "a::run"), NAME_FITS_QUALIFIED);
	assert_int_equal(function_name_fit("b::a::run(int)", "a::run"), NAME_FITS_UNQUALIFIED);
	assert_int_equal(function_name_fit("main.(*Server).handle", "handle"), NAME_FITS_UNQUALIFIED);
	assert_int_equal(function_name_fit("a::rerun(int)", "run"), NAME_FITS_NOT);
	assert_int_equal(function_name_fit("a::run(int)", "a"), NAME_FITS_NOT);
}

// The samples of t1 are one a millisecond, from 1 ms on.
static const char trace[] =
	"0 t1 start pid=10 tid=10\n0 t1 name shop\n0 t1 exec \"/usr/bin/shop-server-daemon -v\"\n"
	"1ms t1 sample \"main;cart::total(int)@src/cart.cc:12\"\n"
	"2ms t1 sample \"main;cart::total(long)@src/cart.cc:20;libz.so.1.2.13!deflate\"\n"
	"3ms t1 sample \"main;cart::load()@src/mycart.cc:12\"\n"
	"4ms t1 sample \"main;disk::load()\"\n"
	"5ms t1 sample main;thread::spawn;shop!0x4a10\n"
	"6ms t1 sample main;total\n"
	"7ms t1 acquire mutex:table\n7ms t1 enter frame\n"
	"1ms t2 start pid=10 tid=11 parent=t1\n1ms t2 entry worker\n"
	"2ms t3 start pid=12 tid=12 parent=t1\n2ms t3 name gzip\n2ms t3 exec \"gzip -9\"\n9ms end\n";

// `expected` has a digit for each sample in the target, or a letter for each thread.
static void expect_target(const char *text, const char *expected)
{
	struct model model;
	load_text(&model, trace);
	struct target target;
	struct error *error = target_init(&target, &model, text);
	if (error)
		fail_msg("%s", error->message);
	char found[16] = "";
	vec_each(sample, &model.threads.items[1].samples)
		if (target_has(&target, &model, sample->stack, 0))
			found[strlen(found)] = (char)('0' + sample->time_ns / MS(1));
	for (size_t i = 1; target.threads && i < model.threads.count; i++)
		if (target.threads[i])
			found[strlen(found)] = (char)('a' + i - 1);
	assert_string_equal(target.family ? model.objects.items[target.family].name : found, expected);
	target_deinit(&target);
	model_deinit(&model);
}

static void expect_refusal(const char *text, const char *in_message, const char *in_remedy)
{
	struct model model;
	load_text(&model, trace);
	struct target target;
	struct error *error = target_init(&target, &model, text);
	assert_true(error && error->is_usage);
	assert_contains(error->message, in_message);
	assert_contains(error->remedy ? error->remedy : "", in_remedy);
	error_destroy(error);
	model_deinit(&model);
}

TEST(a_function_takes_its_overloads_and_what_lies_beneath)
{
	expect_target("main", "123456");
	expect_target("cart::total", "12");
	expect_target("function:cart::total(long)", "2");
	expect_target("total", "6");
	expect_target("spawn", "5");
	expect_target("thread::spawn", "5");
	expect_target("shop+0x4a10", "5");
}

TEST(lines_and_modules_match_whole_parts_of_a_path)
{
	expect_target("line:cart.cc:12", "1");
	expect_target("line:src/cart.cc:20", "2");
	expect_target("module:libz", "2");
	expect_target("module:libz.so.1", "2");
	expect_refusal("module:lib", "no module 'lib'", "libz.so.1.2.13");
}

TEST(threads_and_processes_go_by_name_routine_command_or_number)
{
	expect_target("thread:worker", "b");
	expect_target("thread:11", "b");
	expect_target("thread:shop", "ab");
	expect_target("process:shop", "ab");
	expect_target("process:shop-server-daemon", "ab");
	expect_target("process:12", "c");
}

TEST(locks_and_regions_are_told_apart)
{
	expect_target("lock:table", "table");
	expect_target("region:frame", "frame");
	expect_refusal("lock:frame", "no lock 'frame'", "table");
}

TEST(an_unclear_name_is_refused_with_the_nearest)
{
	expect_refusal("load", "cart::load() and disk::load()", "namespace");
	expect_refusal("defalte", "no function 'defalte'", "the nearest: deflate");
	expect_refusal("line:cart.cc:19", "no line", "the nearest: cart.cc:20, cart.cc:12");
	expect_refusal("line:cart.cc", "no line number", "line:FILE:N");
	expect_refusal("process:gzpi", "no process", "the nearest: gzip");
	expect_refusal("thread:", "has no name", "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(short_names_lose_parameters_templates_and_return_types),
		cmocka_unit_test(a_name_fits_only_whole_words),
		cmocka_unit_test(a_function_takes_its_overloads_and_what_lies_beneath),
		cmocka_unit_test(lines_and_modules_match_whole_parts_of_a_path),
		cmocka_unit_test(threads_and_processes_go_by_name_routine_command_or_number),
		cmocka_unit_test(locks_and_regions_are_told_apart),
		cmocka_unit_test(an_unclear_name_is_refused_with_the_nearest),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

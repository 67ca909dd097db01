// Names addresses that a library, built in many ways, reports about itself.
#include "base/memory.h"
#include "symbols/image.h"
#include "symbols/programs/probe.h"
#include "symbols/stretches.h"
#include "symbols/symbol_table.h"
#include "unit.h"

#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#define MEMBER "cache.shards[1][2].mutex"

static struct answer {
	enum naming source;
	char advice[256], functions[256], file[4096], variable[64];
	uint64_t lines[4], start;
	size_t count;
} answer;

static void keep(void *context __attribute__((unused)), const struct record *record)
{
	if (record->kind == RECORD_NAMING) {
		answer = (struct answer){ .source = record->naming.source };
		(void)snprintf(answer.advice, sizeof answer.advice, "%s", record->naming.advice);
	} else if (record->kind == RECORD_OBJECT) {
		(void)snprintf(answer.variable, sizeof answer.variable, "%s", record->object.name);
	} else {
		size_t length = strlen(answer.functions);
		(void)snprintf(answer.functions + length, sizeof answer.functions - length, "%s%s",
			       record->symbol.function, record->symbol.inlined ? " < " : "");
		(void)snprintf(answer.file, sizeof answer.file, "%s", record->symbol.file);
		answer.lines[answer.count++ % 4] = record->symbol.line;
		answer.start = record->symbol.start;
	}
}

static struct subject {
	struct symbols_request request;
	struct probe probe;
	struct symbols_address hidden, exported, variable;
} subject;

static void open_subject(const char *path)
{
	binary_close(subject.request.binary);
	subject = (struct subject){ .request = { .put = keep } };
	if (access(path, F_OK) != 0)
		skip();
	assert_null(binary_open(path, &subject.request.binary));
}

static void name(struct symbols_address frame)
{
	subject.request.frames = &frame;
	subject.request.variables = &subject.variable;
	subject.request.frame_count = subject.request.variable_count = 1;
	enum naming source = symbols_name(&subject.request);
	subject.request.frames = NULL;
	assert_int_equal(source, answer.source);
}

static void probe_library(const char *path)
{
	open_subject(path);
	void *library = dlopen(path, RTLD_NOW);
	assert_non_null(library);
	void (*exported)(struct probe *) = dlsym(library, "exported");
	Dl_info info;
	assert_true(dladdr(exported, &info));
	exported(&subject.probe);
	subject.hidden.elf_address = (uintptr_t)subject.probe.in_hidden - 1 - (uintptr_t)info.dli_fbase;
	subject.exported.elf_address = (uintptr_t)subject.probe.in_exported - 1 - (uintptr_t)info.dli_fbase;
	subject.variable.elf_address = (uintptr_t)subject.probe.variable - (uintptr_t)info.dli_fbase;
	dlclose(library);
	name(subject.hidden);
}

static void expect_everything(void)
{
	assert_int_equal(answer.source, NAMING_LINES);
	assert_string_equal(answer.functions, "inner < middle < hidden");
	assert_string_equal(answer.file, PROGRAMS "library.c");
	assert_int_equal(answer.lines[0], subject.probe.inner_line);
	assert_int_equal(answer.lines[1], subject.probe.middle_line);
	assert_int_equal(answer.lines[2], subject.probe.hidden_line);
	assert_string_equal(answer.variable, MEMBER);
	assert_string_equal(answer.advice, "");
}

TEST(every_form_of_dwarf_gives_inlined_frames_lines_and_members)
{
	const char *paths[] = { FIXTURES "dwarf2.so", FIXTURES "dwarf4.so",      FIXTURES "compressed.so",
				FIXTURES "split.so",  FIXTURES "moved/split.so", FIXTURES "linked.so" };
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		probe_library(paths[i]);
		expect_everything();
	}
}

TEST(dwz_is_followed_to_its_shared_file)
{
	probe_library(FIXTURES "dwz.so");
	expect_everything();
}

TEST(a_symbol_table_gives_functions_and_offsets)
{
	probe_library(FIXTURES "symbols.so");
	assert_int_equal(answer.source, NAMING_SYMBOLS);
	assert_string_equal(answer.functions, "hidden");
	assert_contains(answer.advice, "-g");
	char *expected = must_format("cache+0x%zx", 8 + 5 * (8 + sizeof(pthread_mutex_t)) + 8);
	assert_owned_equal(expected, answer.variable);
}

TEST(a_stripped_file_borrows_no_name_until_a_folder_has_its_build)
{
	probe_library(FIXTURES "stripped.so");
	uint64_t start = answer.start;
	assert_int_equal(answer.source, NAMING_EXPORTS);
	assert_string_equal(answer.functions, "");
	assert_string_equal(answer.variable, "");
	assert_contains(answer.advice, "--symbols");
	name(subject.exported);
	assert_string_equal(answer.functions, "exported");

	subject.request.folders = (const char *[]){ FIXTURES "no-such-folder", FIXTURES "folder" };
	subject.request.folder_count = 2;
	name(subject.hidden);
	expect_everything();
	assert_int_equal(answer.start, start);

	// As on another machine, where another build has the module's path.
	struct binary *binary = subject.request.binary;
	subject.request.binary = NULL;
	subject.request.path = FIXTURES "dwarf4.so";
	subject.request.build_id = binary_build_id(binary);
	name(subject.hidden);
	expect_everything();
	subject.request.folder_count = 0;
	name(subject.hidden);
	assert_int_equal(answer.source, NAMING_MISSING);
	assert_int_equal(answer.count, 0);
	binary_close(binary);
}

TEST(a_debug_link_to_another_build_is_not_followed)
{
	probe_library(FIXTURES "stale.so");
	assert_int_equal(answer.source, NAMING_EXPORTS);
}

TEST(cpp_has_namespaces_in_inlined_frames_too)
{
	probe_library(FIXTURES "namespaces.so");
	assert_string_equal(answer.functions, "store::Table::find<probe>(probe*) const < "
					      "store::(anonymous namespace)::look < store::search(probe*)");
	assert_string_equal(answer.variable, "store::table.locks[2]");
}

static void expect_variable(const char *symbol, uint64_t offset_bytes, const char *expected)
{
	subject.variable.elf_address = symbol_table_address(subject.request.binary, symbol) + offset_bytes;
	name(subject.hidden);
	assert_string_equal(answer.variable, expected);
}

TEST(a_virtual_base_is_not_taken_to_lie_first)
{
	open_subject(FIXTURES "namespaces.so");
	expect_variable("diamond", 8, "diamond.own");
}

TEST(fortran_arrays_have_their_own_bounds_and_order)
{
	open_subject(FIXTURES "fortran.so");
	expect_variable("board", 4, "board.sizes(2)");
	expect_variable("board", 8, "board.cells(1,-1)");
	expect_variable("board", 8 + 4 * 11, "board.cells(3,2)");
}

static void note_line(void *line, uint64_t start, uint64_t end, const struct record_symbol *symbol)
{
	if (start <= subject.hidden.elf_address && subject.hidden.elf_address < end && !*(uint64_t *)line)
		*(uint64_t *)line = symbol->line;
}

TEST(a_copy_without_dwarf_in_a_folder_hides_no_debug_file)
{
	probe_library(FIXTURES "paired.so");
	subject.request.folders = (const char *[]){ FIXTURES "copies" };
	subject.request.folder_count = 1;
	name(subject.hidden);
	expect_everything();
	uint64_t line = 0;
	symbols_each_stretch(&subject.request, note_line, &line);
	assert_int_equal(line, subject.probe.inner_line);
}

// Whether any address of the section gets the name. The answer is left at the first of the last run of them.
static bool section_has(const char *section, const char *function)
{
	GElf_Shdr header;
	if (!image_section(subject.request.binary, section, &header))
		return false;
	uint64_t found = 0;
	for (uint64_t address = (header.sh_addr + header.sh_size - 1) & -16; address >= header.sh_addr; address -= 16) {
		name((struct symbols_address){ 1, address });
		if (strcmp(answer.functions, function) == 0)
			found = address;
		else if (found)
			break;
	}
	name((struct symbols_address){ 1, found });
	return found;
}

TEST(plt_entries_are_named_after_their_targets)
{
	open_subject(FIXTURES "stripped.so");
	assert_false(binary_is_static(subject.request.binary) || binary_is_go(subject.request.binary));
	assert_true(section_has(".plt", "getenv@plt") || section_has(".plt.sec", "getenv@plt"));
}

TEST(a_static_program_is_indexed_for_unwinding)
{
	open_subject(FIXTURES "static");
	struct binary *binary = subject.request.binary;
	struct unwind_range range;
	assert_true(binary_is_static(binary));
	assert_null(binary_unwind_tables(binary)->header.bytes);
	assert_true(unwind_function_range(binary_unwind_tables(binary), binary->header.e_entry + 4, &range));
	assert_int_equal(range.start, binary->header.e_entry);
}

TEST(stripped_go_is_named_from_its_own_table)
{
	open_subject(FIXTURES "go-stripped");
	assert_true(binary_is_go(subject.request.binary) && binary_is_static(subject.request.binary));
	assert_true(binary_unwind_tables(subject.request.binary)->root_count >= 4);
	assert_true(section_has(".text", "main.main"));
	assert_string_equal(answer.file, PROGRAMS "empty.go");
	assert_int_equal(answer.lines[0], 3);
}

TEST(what_is_no_elf_file_is_refused)
{
	const char *cases[][2] = { { PROGRAMS "empty.c", "ELF" },
				   { PROGRAMS, "regular" },
				   { PROGRAMS "none", "No such" } };
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct binary *binary;
		struct error *error = binary_open(cases[i][0], &binary);
		assert_non_null(error);
		assert_contains(error->message, cases[i][1]);
		error_destroy(error);
	}
}

TEST(symbols_are_made_readable)
{
	const char *cases[][2] = {
		{ "work.isra.0.cold", "work" },
		{ "work.llvm.1234", "work" },
		{ "count.12", "count" },
		{ "main._omp_fn.1", "main._omp_fn.1" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "__GI_abort", "abort" },
		{ "_ZN5store4findEi.part.0", "store::find(int)" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE.llvm.77", "core::fmt::write" },
		{ "_ZN10a..part..b3new17h0123456789abcdefE", "a::part::b::new" },
		{ "_RNvNtCs1234_7mycrate4pool3run", "mycrate::pool::run" },
		{ "_Zbroken", "_Zbroken" },
		{ "f", "f" },
		{ "", "" },
	};
	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_owned_equal(symbols_readable_name(cases[i][0]), cases[i][1]);
}

int main(void)
{
	unsetenv("DEBUGINFOD_URLS");
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_of_dwarf_gives_inlined_frames_lines_and_members),
		cmocka_unit_test(dwz_is_followed_to_its_shared_file),
		cmocka_unit_test(a_symbol_table_gives_functions_and_offsets),
		cmocka_unit_test(a_stripped_file_borrows_no_name_until_a_folder_has_its_build),
		cmocka_unit_test(a_debug_link_to_another_build_is_not_followed),
		cmocka_unit_test(cpp_has_namespaces_in_inlined_frames_too),
		cmocka_unit_test(a_virtual_base_is_not_taken_to_lie_first),
		cmocka_unit_test(fortran_arrays_have_their_own_bounds_and_order),
		cmocka_unit_test(a_copy_without_dwarf_in_a_folder_hides_no_debug_file),
		cmocka_unit_test(plt_entries_are_named_after_their_targets),
		cmocka_unit_test(a_static_program_is_indexed_for_unwinding),
		cmocka_unit_test(stripped_go_is_named_from_its_own_table),
		cmocka_unit_test(what_is_no_elf_file_is_refused),
		cmocka_unit_test(symbols_are_made_readable),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

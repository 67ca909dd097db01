// Walks made-up stacks of both machines by made-up tables.
#include "base/memory.h"
#include "unit.h"
#include "unwind/tables.h"

// Functions are 0x100 bytes long. Only the first two have rules, and nothing is mapped from UNMAPPED on.
enum {
	INNER = 0x1000,
	OUTERMOST = 0x2000,
	GENERATED = 0x3000,
	SIGNAL_RETURN = 0x4000,
	UNMAPPED = 0x5000,
	STACK = 0x70000,
	MAX_FRAMES = 8,
};

static struct scene {
	uint8_t bytes[512];
	struct unwind_index_entry index[2];
	struct unwind_tables tables;
	struct unwind_world world;
	struct unwind_registers registers;
	uint64_t stack[128];
	unsigned lookups;
} scene;

static void append(const void *bytes, size_t size_bytes)
{
	memcpy(scene.bytes + scene.tables.debug_frame.size_bytes, bytes, size_bytes);
	scene.tables.debug_frame.size_bytes += size_bytes;
}

static void append_function(uint64_t start, const char *program, size_t size_bytes)
{
	append((uint32_t[]){ (uint32_t)size_bytes + 20, 0 }, 8);
	append((uint64_t[]){ start, 0x100 }, 16);
	append(program, size_bytes);
}

static bool locate(void *context, uint64_t live_address, struct unwind_code *code)
{
	scene.lookups++;
	*code = (struct unwind_code){ context, live_address, (uint32_t)live_address / 0x1000, false };
	return live_address < UNMAPPED;
}

static void set_scene(enum unwind_machine machine, const char *program, size_t size_bytes)
{
	// On entry, x86-64's CFA is rsp + 8 with the return address below it, and AArch64's is sp. Data counts in -8.
	static const char x86_64[] = "\x0e\0\0\0\xff\xff\xff\xff\x01\0\x01\x78\x10\x0c\x07\x08\x90\x01";
	static const char aarch64[] = "\x0e\0\0\0\xff\xff\xff\xff\x01\0\x01\x78\x1e\x0c\x1f\x00\x00\x00";
	memset(&scene, 0, sizeof scene);
	struct unwind_section *section = &scene.tables.debug_frame;
	*section = (struct unwind_section){ .bytes = scene.bytes, .is_debug_frame = true, .index = scene.index };
	append(machine == UNWIND_X86_64 ? x86_64 : aarch64, sizeof x86_64 - 1);
	append_function(INNER, program, size_bytes);
	append_function(OUTERMOST, machine == UNWIND_X86_64 ? "\x07\x10" : "\x07\x1e", 2);
	for (uint64_t at = 0;
	     section->index_count < 2 && unwind_index_next(section, &at, &scene.index[section->index_count]);)
		section->index_count++;
	scene.world =
		(struct unwind_world){ machine, locate, &scene.tables, NULL, 0, scene.stack, sizeof scene.stack, NULL };
	scene.registers.known = UINT32_MAX;
	scene.registers.values[unwind_stack_pointer(machine)] = STACK;
}
#define SET_SCENE(machine, program) set_scene(machine, program, sizeof(program) - 1)

static void expect_walk(uint64_t pc, const char *expected)
{
	struct unwind_frame frames[MAX_FRAMES];
	bool is_whole;
	scene.registers.pc = pc;
	size_t count = unwind_stack(&scene.world, &scene.registers, frames, MAX_FRAMES, &is_whole);
	char *text = must_strdup(is_whole ? "whole" : "cut");
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(frames[i].tag, frames[i].live_address / 0x1000);
		char *longer = must_format("%s %x", text, (unsigned)frames[i].live_address);
		free(text);
		text = longer;
	}
	assert_owned_equal(text, expected);
}

TEST(rules_change_along_a_function_and_come_back_after_an_epilogue)
{
	// The frame is 24 bytes from 4 on, except in an epilogue at 8.
	SET_SCENE(UNWIND_X86_64, "\x44\x0e\x18\x44\x0a\x0e\x08\x41\x0b");
	scene.stack[0] = OUTERMOST + 0x11;
	scene.stack[2] = OUTERMOST + 0x21;
	expect_walk(INNER + 3, "whole 1003 2010");
	expect_walk(INNER + 4, "whole 1004 2020");
	expect_walk(INNER + 8, "whole 1008 2010");
	expect_walk(INNER + 9, "whole 1009 2020");
}

TEST(the_expression_for_the_plt_sees_its_push)
{
	SET_SCENE(UNWIND_X86_64, "\x0f\x0b\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22");
	scene.stack[0] = OUTERMOST + 0x11;
	scene.stack[1] = OUTERMOST + 0x21;
	expect_walk(INNER + 0x16, "whole 1016 2010");
	expect_walk(INNER + 0x1b, "whole 101b 2020");
}

TEST(a_walk_is_cut_by_a_short_copy_a_wild_address_or_a_loop)
{
	SET_SCENE(UNWIND_X86_64, "\x0e\x18");
	scene.stack[2] = UNMAPPED + 1;
	expect_walk(INNER, "cut 1000");
	scene.stack[2] = OUTERMOST + 1;
	scene.world.stack_bytes = 23;
	expect_walk(INNER, "cut 1000");
	expect_walk(UNMAPPED, "cut");
	SET_SCENE(UNWIND_X86_64, "\x0f\x03\x2f\xfd\xff");
	expect_walk(INNER, "cut 1000");
	SET_SCENE(UNWIND_AARCH64, "");
	scene.registers.values[UNWIND_AARCH64_RA] = INNER + 5;
	expect_walk(INNER, "cut 1000 1004");
}

TEST(a_signed_return_address_is_stripped)
{
	SET_SCENE(UNWIND_AARCH64, "\x44\x2d\x44\x0e\x10\x9d\x02\x9e\x01");
	scene.registers.values[UNWIND_AARCH64_RA] = 0x002a000000000000 + OUTERMOST + 0x11;
	scene.stack[1] = 0x0071000000000000 + OUTERMOST + 0x21;
	expect_walk(INNER + 4, "whole 1004 2010");
	expect_walk(INNER + 8, "whole 1008 2020");
}

TEST(frame_pointers_lead_through_generated_code)
{
	SET_SCENE(UNWIND_X86_64, "");
	expect_walk(GENERATED, "cut 3000");
	scene.registers.values[UNWIND_X86_64_FP] = STACK + 16;
	scene.stack[3] = INNER + 1;
	scene.stack[4] = OUTERMOST + 1;
	expect_walk(GENERATED, "whole 3000 1000 2000");
	scene.stack[3] = GENERATED + 9;
	expect_walk(GENERATED, "whole 3000 3008");

	// The generated frame holds 48 more bytes above its record.
	SET_SCENE(UNWIND_AARCH64, "\x0e\x10\x9d\x02\x9e\x01");
	scene.registers.values[UNWIND_AARCH64_FP] = STACK;
	scene.stack[0] = STACK + 64;
	scene.stack[1] = INNER + 1;
	scene.stack[9] = OUTERMOST + 1;
	expect_walk(GENERATED, "whole 3000 1000 2000");
}

TEST(a_signal_frame_of_aarch64_gives_back_the_interrupted_registers)
{
	SET_SCENE(UNWIND_AARCH64, "");
	scene.tables.signal_return = SIGNAL_RETURN;
	scene.registers.values[UNWIND_AARCH64_RA] = SIGNAL_RETURN;
	uint64_t *saved = &scene.stack[39];
	saved[UNWIND_AARCH64_RA] = OUTERMOST + 1;
	saved[UNWIND_AARCH64_SP] = STACK + 800;
	saved[32] = INNER + 0x40;
	expect_walk(INNER, "whole 1000 3fff 1040 2000");
}

TEST(a_step_gives_the_cfa_and_only_the_registers_that_a_call_keeps)
{
	SET_SCENE(UNWIND_X86_64, "\x0e\x10\x83\x02");
	scene.stack[0] = 77;
	scene.stack[1] = OUTERMOST + 1;
	scene.registers.pc = INNER;
	struct unwind_walk walk;
	struct unwind_frame frame;
	unwind_walk_init(&walk, &scene.world, &scene.registers);
	assert_true(unwind_walk_step(&walk, &frame));
	assert_int_equal(frame.cfa, STACK + 16);
	assert_int_equal(walk.registers.values[3], 77);
	assert_int_equal(walk.registers.known, 0xf0c8);
}

TEST(the_cache_saves_lookups_until_its_key_changes)
{
	static struct unwind_cache cache;
	SET_SCENE(UNWIND_X86_64, "");
	scene.world.cache = &cache;
	scene.stack[0] = OUTERMOST + 1;
	for (unsigned round = 0; round < 4; round++) {
		scene.world.cache_key = round / 2;
		expect_walk(INNER, "whole 1000 2000");
		assert_int_equal(scene.lookups, 2 + round / 2 * 2);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rules_change_along_a_function_and_come_back_after_an_epilogue),
		cmocka_unit_test(the_expression_for_the_plt_sees_its_push),
		cmocka_unit_test(a_walk_is_cut_by_a_short_copy_a_wild_address_or_a_loop),
		cmocka_unit_test(a_signed_return_address_is_stripped),
		cmocka_unit_test(frame_pointers_lead_through_generated_code),
		cmocka_unit_test(a_signal_frame_of_aarch64_gives_back_the_interrupted_registers),
		cmocka_unit_test(a_step_gives_the_cfa_and_only_the_registers_that_a_call_keeps),
		cmocka_unit_test(the_cache_saves_lookups_until_its_key_changes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

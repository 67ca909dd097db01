// Each case is a piece of machine code, and the hint for each of its instructions: none, Spin or Atomic.
#include "symbols/instruction.h"
#include "unit.h"

static void expect_hints(uint16_t machine, const void *code, size_t size_bytes, const char *expected)
{
	GElf_Phdr segment = { .p_type = PT_LOAD, .p_vaddr = 0x1000, .p_filesz = size_bytes };
	struct binary binary = {
		.path = "code",
		.bytes = code,
		.size_bytes = size_bytes,
		.header.e_machine = machine,
		.segments = { &segment, 1, 1 },
	};
	char hints[16] = "";
	for (size_t done_bytes = 0, count = 0; done_bytes < size_bytes && count < sizeof hints - 1; count++) {
		hints[count] = ".SA"[binary_hint(&binary, segment.p_vaddr + done_bytes)];
		done_bytes += instruction_at(&binary, segment.p_vaddr + done_bytes).size_bytes;
	}
	assert_string_equal(hints, expected);
}

#define X86_64(expected, code) expect_hints(EM_X86_64, code, sizeof(code) - 1, expected)
#define AARCH64(expected, ...)                                                                                         \
	expect_hints(EM_AARCH64, (uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }), expected)

TEST(waiting_loops_spin)
{
	X86_64("SSS.", "\x8b\x07\x85\xc0\x74\xfa\xc3");                  // mov (%rdi),%eax; test; je
	X86_64("SSS.", "\xf3\x90\xff\xc9\x75\xfa\xc3");                  // pause; dec %ecx; jne
	X86_64("SSS.", "\x0f\xb6\x07\x83\xe0\x01\x75\xf8\xc3");          // movzbl; and $1; jne
	X86_64("SSSS.", "\x8b\x07\x89\xc2\x83\xe2\x03\x75\xf7\xc3");     // mov; mov %eax,%edx; and $3; jne
	AARCH64("SS.", 0x88dffc01, 0x34ffffe1, 0xd65f03c0);              // ldar w1, [x0]; cbz
	AARCH64("SSS.", 0xd5033fdf, 0x71000421, 0x54ffffc1, 0xd65f03c0); // isb; subs; b.ne
}

TEST(working_loops_do_not)
{
	X86_64("....", "\x48\x8b\x3f\x48\x85\xff\x75\xf8\xc3");  // Follows a list.
	X86_64(".....", "\x8b\x07\x89\xc7\x85\xc0\x75\xf8\xc3"); // The same, through another register.
	X86_64("....", "\x48\xff\xc7\x80\x3f\x00\x75\xf8\xc3");  // Scans a string.
	X86_64("....", "\x0f\x31\x3b\x07\x72\xfa\xc3");          // Reads the clock.
	X86_64("...", "\x83\x2f\x01\x75\xfb\xc3");               // Counts down in memory.
	AARCH64("...", 0xf9400000, 0xb5ffffe0, 0xd65f03c0);      // Follows a list.
	AARCH64("...", 0xd5033fdf, 0xd53be040, 0xd65f03c0);      // isb before reading the clock.
}

TEST(only_the_instruction_after_a_locked_one_is_atomic)
{
	X86_64(".A.", "\xf0\x48\x0f\xc1\x07\x90\xc3"); // lock xadd
	X86_64(".A", "\x87\x07\xc3");                  // xchg with memory
	X86_64("...", "\x8b\x04\x87\x53\xc3");         // The same byte, within an address.
	X86_64("...", "\x83\xe0\xf0\x01\x07\xc3");     // The prefix's byte, as a constant.
	AARCH64(".A", 0xb8e10001, 0xd65f03c0);         // ldaddal
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(waiting_loops_spin),
		cmocka_unit_test(working_loops_do_not),
		cmocka_unit_test(only_the_instruction_after_a_locked_one_is_atomic),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

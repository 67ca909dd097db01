// The input is the code, the frame tables and the Go table of a well-formed ELF file, whose own parsing is libelf's.
#include "base/memory.h"
#include "symbols/symbols.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define SECTION_NAMES "\0.gopclntab\0.go.buildinfo\0.eh_frame\0.plt"

enum {
	ADDRESS = 0x1000,
	FRAME_COUNT = 16,
};

struct file {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
	Elf64_Shdr sections[6];
	char names[64];
	uint8_t content[];
};

static Elf64_Shdr content_section(unsigned name, size_t size_bytes)
{
	return (Elf64_Shdr){ name, SHT_PROGBITS, 0, ADDRESS, sizeof(struct file), size_bytes, 0, 0, 1, 0 };
}

static struct binary *wrap(uint16_t machine, const uint8_t *bytes, size_t size_bytes)
{
	struct file *file = malloc(sizeof *file + size_bytes);
	*file = (struct file){
		.header = { ELFMAG "\2\1\1", ET_DYN, machine, EV_CURRENT, ADDRESS, offsetof(struct file, segment),
			    offsetof(struct file, sections), 0, sizeof(Elf64_Ehdr), sizeof(Elf64_Phdr), 1,
			    sizeof(Elf64_Shdr), 6, 1 },
		.segment = { PT_LOAD, PF_X, sizeof *file, ADDRESS, ADDRESS, size_bytes, size_bytes, 1 },
		.sections = { [1] = { .sh_type = SHT_STRTAB, .sh_offset = offsetof(struct file, names), .sh_size = 64 },
			      content_section(1, size_bytes),
			      content_section(12, size_bytes),
			      content_section(26, size_bytes),
			      content_section(36, size_bytes) },
		.names = SECTION_NAMES,
	};
	memcpy(file->content, bytes, size_bytes);
	struct binary *binary;
	if (binary_open_memory(file, sizeof *file + size_bytes, "fuzzed", &binary) || !binary_is_go(binary))
		abort();
	free(file);
	return binary;
}

static void count_functions(void *context, const struct record *record)
{
	if (record->kind != RECORD_SYMBOL)
		return;
	// Copied, so that the sanitizer sees a text that does not end.
	free(must_format("%s%s", record->symbol.function, record->symbol.file));
	++*(size_t *)context;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size_bytes)
{
	struct binary *binary = wrap(size_bytes % 2 ? EM_X86_64 : EM_AARCH64, bytes, size_bytes);
	struct symbols_address frames[FRAME_COUNT];
	for (uint32_t i = 0; i < FRAME_COUNT; i++) {
		frames[i] = (struct symbols_address){ i + 1, ADDRESS + 4 * i };
		binary_hint(binary, frames[i].elf_address);
	}
	size_t count = 0;
	symbols_name(&(struct symbols_request){ .binary = binary,
						.frames = frames,
						.frame_count = FRAME_COUNT,
						.put = count_functions,
						.context = &count });
	if (count != FRAME_COUNT)
		abort();
	binary_close(binary);

	char *symbol = strndup((const char *)bytes, size_bytes < 64 ? size_bytes : 64);
	free(symbols_readable_name(symbol));
	free(symbol);
	return 0;
}

// bench_symbols FILE [--lines] <ADDRESSES: names hexadecimal addresses as a recording would, for compare.py.
// Each line is: the address's number, its hint, the function, the file and the line, with tabs between them.
#include "base/vec.h"
#include "symbols/symbols.h"

#include <inttypes.h>
#include <stdio.h>

static void print(void *context, const struct record *record)
{
	const struct symbols_request *request = context;
	const struct record_symbol *symbol = &record->symbol;
	if (record->kind == RECORD_NAMING && *record->naming.advice)
		(void)fprintf(stderr, "%s\n", record->naming.advice);
	if (record->kind == RECORD_SYMBOL)
		printf("%" PRIu64 "\t%d\t%s\t%s\t%" PRIu64 "\n", symbol->frame,
		       binary_hint(request->binary, request->frames[symbol->frame].elf_address), symbol->function,
		       symbol->file, symbol->line);
}

int main(int count, char **words)
{
	struct symbols_request request = { .wants_system_lines = count > 2, .put = print, .context = &request };
	struct error *error = count > 1 ? binary_open(words[1], &request.binary) : error_create("name a file");
	if (error) {
		(void)fprintf(stderr, "%s\n", error->message);
		error_destroy(error);
		return 1;
	}
	VEC(struct symbols_address) frames = { 0 };
	for (char line[32]; fgets(line, sizeof line, stdin);)
		vec_push(&frames, (struct symbols_address){ (uint32_t)frames.count, strtoull(line, NULL, 16) });
	request.frames = frames.items;
	request.frame_count = frames.count;
	symbols_name(&request);
	vec_deinit(&frames);
	binary_close(request.binary);
	return 0;
}

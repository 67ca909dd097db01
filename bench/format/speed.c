// bench_format TRACE [COPY]: the size of a trace in the binary form, and the time to write and to read it. The peer is
// the obvious format: the same records as plain words, under zstd at level 1. COPY keeps the binary form.
#include "base/duration.h"
#include "base/memory.h"
#include "base/string_set.h"
#include "format/binary.h"
#include "format/reader.h"
#include "format/writer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <zstd.h>

enum {
	ROUNDS = 7,
	MAX_RECORDS = 4000000
};

struct trace {
	word_vec words; // For each record: its kind and thread, its time, and its fields.
	size_t count, events;
	struct string_set texts;
};

struct figures {
	double size_bytes, write_ns, read_ns;
};

static void check(struct error *error)
{
	if (!error)
		return;
	fprintf(stderr, "bench_format: %s\n", error->message);
	exit(1);
}

static double now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)(now.tv_sec * SECOND_NS + now.tv_nsec);
}

static struct error *keep(void *context, const struct record *record)
{
	struct trace *trace = context;
	const struct record_shape *shape = &record_shapes[record->kind];
	if (trace->count == MAX_RECORDS)
		return NULL;
	trace->count++;
	trace->events += shape->scope != SCOPE_TRACE;
	vec_push(&trace->words, map_pair(record->thread, record->kind));
	vec_push(&trace->words, (uint64_t)record->time_ns);
	for (size_t i = 0; i < shape->field_count; i++) {
		uint64_t word = record->words[i];
		if (shape->fields[i].type == FIELD_TEXT)
			word = text_as_word(string_set_intern(&trace->texts, word_as_text(word)));
		vec_push(&trace->words, word);
	}
	return NULL;
}

static struct error *ignore(void *context, const struct record *record)
{
	(void)context;
	(void)record;
	return NULL;
}

static struct figures measure_ours(const struct trace *trace, int fd)
{
	double start_ns = now_ns();
	struct trace_writer *writer = trace_writer_create(fd, "the copy");
	const uint64_t *at = trace->words.items;
	for (size_t i = 0; i < trace->count; i++) {
		struct record record = {
			(enum record_kind)(uint32_t)at[0], (uint32_t)(at[0] >> 32), (int64_t)at[1], { { 0 } }
		};
		memcpy(record.words, at + ROW_FIELDS, sizeof record.words);
		trace_writer_put(writer, &record);
		at += ROW_FIELDS + record_shapes[record.kind].field_count;
	}
	check(trace_writer_flush(writer));
	trace_writer_destroy(writer);
	struct figures figures = { (double)lseek(fd, 0, SEEK_CUR), now_ns() - start_ns, 0 };

	FILE *file = fdopen(fd, "r");
	if (!file || fseek(file, 0, SEEK_SET) != 0)
		exit(1);
	char *warning;
	start_ns = now_ns();
	check(trace_read(file, "the copy", ignore, NULL, &warning));
	figures.read_ns = now_ns() - start_ns;
	free(warning);
	fclose(file);
	return figures;
}

static struct figures measure_peer(const struct trace *trace)
{
	enum {
		CHUNK_WORDS = 1 << 17
	};
	static uint64_t packed[2 * CHUNK_WORDS], unpacked[CHUNK_WORDS];
	struct figures figures = { 0 };
	for (size_t at = 0; at < trace->words.count; at += CHUNK_WORDS) {
		size_t words = trace->words.count - at < CHUNK_WORDS ? trace->words.count - at : CHUNK_WORDS;
		double start_ns = now_ns();
		size_t size_bytes =
			ZSTD_compress(packed, sizeof packed, trace->words.items + at, words * sizeof(uint64_t), 1);
		double middle_ns = now_ns();
		ZSTD_decompress(unpacked, sizeof unpacked, packed, size_bytes);
		figures.read_ns += now_ns() - middle_ns;
		figures.write_ns += middle_ns - start_ns;
		figures.size_bytes += (double)size_bytes;
	}
	return figures;
}

static int compare(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

static void print_medians(const char *name, const struct figures *rounds, const struct trace *trace)
{
	double write_ns[ROUNDS], read_ns[ROUNDS];
	for (size_t i = 0; i < ROUNDS; i++) {
		write_ns[i] = rounds[i].write_ns / (double)trace->count;
		read_ns[i] = rounds[i].read_ns / (double)trace->count;
	}
	qsort(write_ns, ROUNDS, sizeof *write_ns, compare);
	qsort(read_ns, ROUNDS, sizeof *read_ns, compare);
	printf("%-12s %6.2f bytes an event, %6.1f ns to write and %6.1f ns to read a record\n", name,
	       rounds[0].size_bytes / (double)trace->events, write_ns[ROUNDS / 2], read_ns[ROUNDS / 2]);
}

int main(int argc, char **argv)
{
	if (argc < 2 || argc > 3)
		check(error_create("write bench_format TRACE [COPY]"));
	struct trace trace = { 0 };
	char *warning;
	check(trace_read_path(argv[1], keep, &trace, &warning));
	free(warning);
	vec_reserve(&trace.words, trace.words.count + RECORD_MAX_FIELDS); // Each record is copied out at full length.
	struct figures ours[ROUNDS], peer[ROUNDS];
	for (size_t i = 0; i < ROUNDS; i++) {
		ours[i] = measure_ours(&trace, memfd_create("copy", 0));
		peer[i] = measure_peer(&trace);
	}
	if (argc == 3)
		measure_ours(&trace, open(argv[2], O_RDWR | O_CREAT | O_TRUNC, 0600));
	printf("%zu records, of which %zu are events\n", trace.count, trace.events);
	print_medians("taut", ours, &trace);
	print_medians("plain zstd", peer, &trace);
	vec_deinit(&trace.words);
	string_set_deinit(&trace.texts);
	return 0;
}

#include "format/writer.h"

#include "base/memory.h"
#include "format/block_encoder.h"

#include <errno.h>
#include <unistd.h>

struct trace_writer {
	int fd;
	char *path;
	struct block_encoder *encoder;
	byte_vec block;
	bool has_failed;
	struct error *failure; // Until it has been handed over.
};

static void write_all(struct trace_writer *writer, const uint8_t *bytes, size_t size_bytes)
{
	while (size_bytes && !writer->has_failed) {
		ssize_t written = write(writer->fd, bytes, size_bytes);
		if (written >= 0) {
			bytes += written;
			size_bytes -= (size_t)written;
		} else if (errno != EINTR) {
			bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
			writer->has_failed = true;
			writer->failure = error_from_errno(errno, "cannot write %s", writer->path);
			error_with_remedy(writer->failure, "%schoose another place with -o",
					  is_full ? "free some space, or " : "");
		}
	}
}

struct trace_writer *trace_writer_create_appending(int fd, const char *path)
{
	struct trace_writer *writer = must_calloc(1, sizeof *writer);
	*writer = (struct trace_writer){ .fd = fd, .path = must_strdup(path), .encoder = block_encoder_create() };
	return writer;
}

struct trace_writer *trace_writer_create(int fd, const char *path)
{
	struct trace_writer *writer = trace_writer_create_appending(fd, path);
	const struct file_header header = { { TRACE_SIGNATURE }, TRACE_VERSION };
	write_all(writer, (const uint8_t *)&header, sizeof header);
	return writer;
}

void trace_writer_destroy(struct trace_writer *writer)
{
	if (!writer)
		return;
	block_encoder_destroy(writer->encoder);
	vec_deinit(&writer->block);
	error_destroy(writer->failure);
	free(writer->path);
	free(writer);
}

static void write_block(struct trace_writer *writer)
{
	writer->block.count = 0;
	const char *cause = block_encoder_finish(writer->encoder, &writer->block);
	if (cause) {
		writer->has_failed = true;
		writer->failure = error_create("cannot compress %s: %s", writer->path, cause);
	}
	write_all(writer, writer->block.items, writer->block.count);
}

void trace_writer_put(struct trace_writer *writer, const struct record *record)
{
	if (!writer->has_failed && block_encoder_add(writer->encoder, record))
		write_block(writer);
}

struct error *trace_writer_flush(struct trace_writer *writer)
{
	if (!writer->has_failed)
		write_block(writer);
	struct error *failure = writer->failure;
	writer->failure = NULL;
	return failure;
}

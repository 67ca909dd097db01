#include "record/code_maps.h"

#include "base/memory.h"
#include "base/string_set.h"
#include "record/proc.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
	MAX_LINE_BYTES = 8192,
	CLOCK_SLACK_SECONDS = 2,
};

// The last number on the line is its id in its own namespace.
static int32_t own_pid(int32_t pid)
{
	char *status = proc_read(NULL, "/proc/%d/status", pid);
	char *line = status ? strstr(status, "NSpid:") : NULL;
	if (line) {
		line[strcspn(line, "\n")] = '\0';
		pid = (int32_t)strtol(strrchr(line, '\t') ?: line, NULL, 10) ?: pid;
	}
	free(status);
	return pid;
}

// When it started, on the wall clock; a moment ago if it has ended.
static time_t start_time(int32_t pid)
{
	char *line = proc_read(NULL, "/proc/%d/stat", pid), *at = line ? strrchr(line, ')') : NULL;
	for (int field = 2; at && field < 22; field++)
		at = strchr(at + 1, ' ');
	struct timespec up;
	clock_gettime(CLOCK_BOOTTIME, &up);
	time_t age = at ? up.tv_sec - (time_t)(strtoll(at, NULL, 10) / sysconf(_SC_CLK_TCK)) : 0;
	free(line);
	return time(NULL) - age - CLOCK_SLACK_SECONDS;
}

int code_map_open(int32_t pid, char path[static 32])
{
	snprintf(path, 32, "/tmp/perf-%d.map", own_pid(pid));
	char *inside = must_format("/proc/%d/root%s", pid, path);
	int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, descriptor = open(inside, flags);
	free(inside);
	descriptor = descriptor < 0 ? open(path, flags) : descriptor;
	// Nobody deletes these files, so one may be left from an earlier process with this id, or be another user's.
	struct stat status;
	if (descriptor < 0 || (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
			       (status.st_uid == geteuid() || !geteuid()) && status.st_mtime >= start_time(pid)))
		return descriptor;
	close(descriptor);
	return -1;
}

bool code_map_is_python(int descriptor)
{
	char head[64] = "";
	return pread(descriptor, head, sizeof head - 1, 0) > 0 && strstr(head, " py::");
}

// Takes ":NUMBER" off the end.
static uint64_t cut_number(char *text)
{
	char *colon = strrchr(text, ':');
	if (!colon || !isdigit((unsigned char)colon[1]))
		return 0;
	*colon = '\0';
	return strtoull(colon + 1, NULL, 10);
}

// "JS:*name /path/file.js:LINE:COLUMN", where the sign tells the compiler's tier.
static struct record_symbol read_javascript(char *text)
{
	text += strspn(text, "*~^+'");
	char *space = strstr(text, " /") ?: strstr(text, " file://") ?: strrchr(text, ' ');
	if (!space)
		return (struct record_symbol){ .function = text };
	*space++ = '\0';
	space += strncmp(space, "file://", strlen("file://")) == 0 ? strlen("file://") : 0;
	cut_number(space);
	return (struct record_symbol){ .function = *text ? text : "[anonymous]",
				       .line = cut_number(space),
				       .file = space };
}

// A function keeps one name whichever compiler made its code.
static struct record_symbol read_name(char *text)
{
	static const char *const javascript[] = { "JS:", "LazyCompile:", "Function:", "Script:", "Eval:" };
	for (size_t i = 0; i < COUNT_OF(javascript); i++)
		if (strncmp(text, javascript[i], strlen(javascript[i])) == 0)
			return read_javascript(text + strlen(javascript[i]));
	char *colon = strncmp(text, "py::", strlen("py::")) == 0 ? strchr(text + strlen("py::"), ':') : NULL;
	if (colon) {
		*colon = '\0';
		return (struct record_symbol){ .function = text + strlen("py::"), .file = colon + 1 };
	}
	// .NET: "void [assembly] Space.Class::Method(int32)[OptimizedTier1]".
	char *tier = strstr(text, ")["), *method = strstr(text, "::");
	if (tier && method && method < tier) {
		tier[1] = '\0';
		char *assembly = strstr(text, "] ");
		text = assembly && assembly < method ? assembly + strlen("] ") : text;
	}
	return (struct record_symbol){ .function = text };
}

static int compare_addresses(const void *left, const void *right)
{
	const struct symbols_address *a = left, *b = right;
	return COMPARE(a->elf_address, b->elf_address);
}

static size_t count_below(const struct symbols_address *frames, size_t count, uint64_t address)
{
	size_t low = 0;
	while (low < count) {
		size_t middle = (low + count) / 2;
		if (frames[middle].elf_address < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

void code_map_name(FILE *file, struct symbols_address *frames, size_t frame_count, struct sink *sink)
{
	if (!frame_count)
		return;
	qsort(frames, frame_count, sizeof *frames, compare_addresses);
	struct string_set texts = { 0 };
	const char **names = must_calloc(frame_count, sizeof *names);
	char line[MAX_LINE_BYTES];
	for (bool is_start = true, was_start; fgets(line, sizeof line, file);) {
		was_start = is_start;
		is_start = strchr(line, '\n');
		line[strcspn(line, "\r\n")] = '\0';
		char *at;
		uint64_t start = strtoull(line, &at, 16), size_bytes = strtoull(at, &at, 16);
		const char *name = NULL;
		for (size_t i = count_below(frames, frame_count, start);
		     was_start && *at == ' ' && i < frame_count && frames[i].elf_address - start < size_bytes; i++)
			names[i] = name = name ?: string_set_intern(&texts, at + 1);
	}
	for (size_t i = 0; i < frame_count; i++) {
		snprintf(line, sizeof line, "%s", names[i] ?: "[generated code]");
		struct record record = { RECORD_SYMBOL, .symbol = read_name(line) };
		record.symbol.frame = frames[i].id;
		sink_put(sink, &record);
	}
	free(names);
	string_set_deinit(&texts);
}

#include "record/proc.h"

#include "base/memory.h"
#include "record/command_line.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

char *proc_read(size_t *size_bytes, const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	char *path = must_vformat(path_format, arguments);
	va_end(arguments);
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	if (descriptor < 0)
		return NULL;

	VEC(char) text = { 0 };
	for (ssize_t count = 1; count > 0;) {
		vec_reserve(&text, text.count + 4096);
		count = read(descriptor, text.items + text.count, text.capacity - text.count);
		text.count += count > 0 ? (size_t)count : 0;
	}
	close(descriptor);
	if (size_bytes)
		*size_bytes = text.count;
	vec_push(&text, '\0');
	return text.items;
}

int64_t proc_field(const char *text, const char *key, int64_t otherwise)
{
	for (const char *line = text; line; line = strchr(line, '\n'), line += line != NULL) {
		if (strncmp(line, key, strlen(key)) != 0)
			continue;
		char *end;
		int64_t number = strtoll(line + strlen(key), &end, 10);
		return end == line + strlen(key) ? otherwise : number;
	}
	return otherwise;
}

int64_t proc_number(const char *path, int64_t otherwise)
{
	char *text = proc_read(NULL, "%s", path);
	int64_t number = proc_field(text, "", otherwise);
	free(text);
	return number;
}

u32_vec proc_list(const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	char *path = must_vformat(path_format, arguments);
	va_end(arguments);
	DIR *folder = opendir(path);
	free(path);

	u32_vec numbers = { 0 };
	if (!folder)
		return numbers;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (isdigit((unsigned char)entry->d_name[0]))
			vec_push(&numbers, strtoul(entry->d_name, NULL, 10));
	closedir(folder);
	return numbers;
}

char *proc_command(int32_t pid)
{
	size_t size_bytes = 0;
	char *words = proc_read(&size_bytes, "/proc/%d/cmdline", pid);
	VEC(char *) arguments = { 0 };
	for (size_t at = 0; at < size_bytes; at += strlen(words + at) + 1)
		vec_push(&arguments, words + at);
	vec_push(&arguments, NULL);
	char *command = size_bytes ? command_line_quote(arguments.items) : NULL;
	vec_deinit(&arguments);
	free(words);
	return command;
}

bool proc_is_running(int32_t pid, const char *path)
{
	char link[32], target[PATH_MAX];
	snprintf(link, sizeof link, "/proc/%d/exe", pid);
	ssize_t length = readlink(link, target, sizeof target);
	return length == (ssize_t)strlen(path) && memcmp(target, path, length) == 0;
}

// A line reads "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH".
static struct tracker_mapping parse_mapping(char *line)
{
	struct tracker_mapping mapping = { .live_address = strtoull(line, &line, 16) };
	mapping.size_bytes = strtoull(line + 1, &line, 16) - mapping.live_address;
	mapping.is_executable = line[3] == 'x';
	mapping.is_shared = line[4] == 's';
	mapping.offset_bytes = strtoull(line + 5, &line, 16);
	unsigned device_major = strtoul(line, &line, 16);
	mapping.device = makedev(device_major, strtoul(line + 1, &line, 16));
	mapping.inode = strtoull(line, &line, 10);
	mapping.path = line + strspn(line, " ");
	return mapping;
}

void proc_report_mappings(int32_t pid, struct tracker *tracker, uint32_t space)
{
	char *text = proc_read(NULL, "/proc/%d/maps", pid);
	VEC(struct tracker_mapping) mappings = { 0 };
	for (char *rest = text, *line; (line = strsep(&rest, "\n")) && rest;) {
		struct tracker_mapping mapping = parse_mapping(line);
		if (mapping.is_executable && proc_is_running(pid, mapping.path))
			tracker_mapped(tracker, space, &mapping);
		else if (mapping.is_executable || mapping.is_shared)
			vec_push(&mappings, mapping);
	}
	vec_each(mapping, &mappings)
		tracker_mapped(tracker, space, mapping);
	vec_deinit(&mappings);
	free(text);
}

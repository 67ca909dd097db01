// Looks at a program before it is started, to tell whether the runtime can enter it.
#include "runtime/preload.h"
#include "runtime/system_call.h"
#include "runtime/text.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

enum {
	MAX_SCRIPT_DEPTH = 5, // The kernel follows no more interpreters than this.
	HEAD_BYTES = 256,     // Nor reads more of a script's first line.
	MAX_SEGMENTS = 32,
	MAX_CANDIDATE_BYTES = 1024, // Exec may be called on a small stack. Longer paths count as missing.
};

union head {
	Elf64_Ehdr elf;
	char text[HEAD_BYTES + 1];
};

static bool names_glibc_loader(const char *path)
{
	for (; *path; path++)
		if (text_after(path, "/ld-linux-"))
			return true;
	return false;
}

static bool has_glibc_loader(long fd, union head *head)
{
	if (head->elf.e_ident[EI_CLASS] != ELFCLASS64 || head->elf.e_machine != OWN_MACHINE)
		return false;
	for (size_t i = 0; i < head->elf.e_phnum && i < MAX_SEGMENTS; i++) {
		Elf64_Phdr segment = { 0 };
		system_call(SYS_pread64, fd, &segment, sizeof segment, head->elf.e_phoff + i * sizeof segment);
		if (segment.p_type == PT_INTERP)
			return system_call(SYS_pread64, fd, head->text, HEAD_BYTES, segment.p_offset) > 0 &&
			       names_glibc_loader(head->text);
	}
	return false;
}

static bool changes_identity(const struct stat *status)
{
	return ((status->st_mode & S_ISUID) && status->st_uid != system_call(SYS_getuid)) ||
	       ((status->st_mode & S_ISGID) && status->st_gid != system_call(SYS_getgid));
}

// The shared memory counts against the program's limit, of which it may take a quarter at most.
static bool has_address_space(void)
{
	return soft_limit(RLIMIT_AS) / 4 >= sizeof(struct shared_memory);
}

static const char *interpreter_of(char *line)
{
	while (*line == ' ' || *line == '\t')
		line++;
	char *end = line;
	while (*end && *end != ' ' && *end != '\t' && *end != '\n')
		end++;
	*end = '\0';
	return line;
}

static enum entrance entrance_of_file(const char *path)
{
	union head head = { 0 };
	for (int depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
		struct stat status = { 0 };
		if (system_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) < 0 || !S_ISREG(status.st_mode) ||
		    system_call(SYS_faccessat, AT_FDCWD, path, X_OK) < 0)
			return ENTRANCE_MISSING;
		long fd = system_call(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		if (fd < 0)
			return ENTRANCE_CLOSED;
		long got_bytes = system_call(SYS_pread64, fd, head.text, HEAD_BYTES, 0);
		head.text[got_bytes > 0 ? got_bytes : 0] = '\0';
		bool is_elf = text_after(head.text, ELFMAG) != NULL;
		bool is_open = is_elf && has_glibc_loader(fd, &head) && !changes_identity(&status);
		system_call(SYS_close, fd);
		if (is_elf)
			return is_open && has_address_space() ? ENTRANCE_OPEN : ENTRANCE_CLOSED;
		// What is neither a program nor a script, execvp gives to the shell.
		path = text_after(head.text, "#!") ? interpreter_of(head.text + 2) : "/bin/sh";
	}
	return ENTRANCE_CLOSED;
}

static bool has_slash(const char *path)
{
	while (*path && *path != '/')
		path++;
	return *path;
}

enum entrance preload_entrance(const char *path, const char *search_path)
{
	if (!search_path || has_slash(path))
		return entrance_of_file(path);
	for (const char *folder = search_path, *end;; folder = end + 1) {
		for (end = folder; *end && *end != ':';)
			end++;
		char buffer[MAX_CANDIDATE_BYTES];
		struct text candidate = text_over(buffer, sizeof buffer);
		text_add_bytes(&candidate, folder, (size_t)(end - folder));
		text_add(&candidate, end > folder ? "/" : "");
		text_add(&candidate, path);
		enum entrance entrance = entrance_of_file(buffer);
		if (entrance != ENTRANCE_MISSING || !*end)
			return entrance;
	}
}

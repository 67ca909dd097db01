#include "instrument/compiler.h"

#include "base/memory.h"
#include "base/vec.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MOST_RESPONSE_FILES = 256 // One may name itself.
};

struct arguments {
	VEC(const char *) words;
	struct string_set *texts;
	int file_count;
};

static bool is_one_of(const char *word, const char *const *list)
{
	while (*list && strcmp(*list, word) != 0)
		list++;
	return *list != NULL;
}

#define IS_ONE_OF(word, ...) is_one_of(word, (const char *const[]){ __VA_ARGS__, NULL })

static bool takes_next_word(const char *word)
{
	return IS_ONE_OF(word, "-o", "-x", "-I", "-D", "-U", "-L", "-J", "-MF", "-MT", "-MQ", "-include", "-isystem",
			 "-isysroot", "-target", "-Xlinker", "-Xclang", "-Xassembler", "-Xpreprocessor", "-mllvm",
			 "-imacros", "-iquote", "-idirafter", "-include-pch", "--param", "--sysroot");
}

// The compiler, and any launchers before it.
static size_t count_program_words(char *const *words)
{
	size_t count = 1;
	while (words[count] && *words[count] != '-' &&
	       IS_ONE_OF(basename(words[count - 1]), "ccache", "sccache", "distcc", "icecc"))
		count++;
	return count;
}

// From a response file, where quotes and backslashes protect spaces. NULL at its end.
static const char *read_word(FILE *file, struct string_set *texts)
{
	VEC(char) text = { 0 };
	int next, quote = 0;
	while (isspace(next = getc(file)))
		continue;
	bool has_word = next != EOF;
	for (; next != EOF && (quote || !isspace(next)); next = getc(file)) {
		if (quote ? next == quote : next == '"' || next == '\'')
			quote = quote ? 0 : next;
		else if (next != '\\' || (next = getc(file)) != EOF)
			vec_push(&text, (char)next);
	}
	vec_push(&text, '\0');
	const char *word = has_word ? string_set_intern(texts, text.items) : NULL;
	vec_deinit(&text);
	return word;
}

// @FILE stands for the words in that file. A pipe's are left for the compiler.
static void add_argument(struct arguments *arguments, const char *word)
{
	struct stat status;
	bool names_file = *word == '@' && stat(word + 1, &status) == 0 && S_ISREG(status.st_mode);
	FILE *file = names_file && arguments->file_count++ < MOST_RESPONSE_FILES ? fopen(word + 1, "re") : NULL;
	if (!file) {
		vec_push(&arguments->words, word);
		return;
	}
	while ((word = read_word(file, arguments->texts)))
		add_argument(arguments, word);
	fclose(file);
}

// It is precompiled, and gives the linker nothing. `language` is that of the last -x.
static bool is_header(const char *input, const char *language)
{
	if (strcmp(language, "none") != 0)
		return strstr(language, "-header") != NULL;
	return IS_ONE_OF(strrchr(input, '.') ?: "", ".h", ".hh", ".H", ".hp", ".hxx", ".hpp", ".HPP", ".h++", ".tcc");
}

static void read_arguments(struct compiler_call *call, const char *const *words)
{
	bool stops_early = false, feeds_linker = false;
	const char *language = "none";
	for (; *words; words++) {
		const char *word = *words;
		if (takes_next_word(word) && words[1])
			words++;
		if (strncmp(word, "-o", 2) == 0)
			call->output = word[2] ? word + 2 : *words;
		call->chooses_own_runtime |= IS_ONE_OF(word, "-nostdlib", "-nodefaultlibs", "-nostdlib++") ||
					     (*word == '-' && strstr(*words, "-wrap"));
		if (strncmp(word, "-x", 2) == 0)
			language = word[2] ? word + 2 : *words;
		bool is_input = *word != '-' || !word[1] || word[1] == 'l';
		call->has_inputs |= is_input;
		feeds_linker |= is_input && !is_header(word, language);
		stops_early |= IS_ONE_OF(word, "-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only");
		call->is_static |= IS_ONE_OF(word, "-static", "--static", "-static-pie");
		call->chooses_debug_level |= IS_ONE_OF(word, "-g", "-g0", "-g1", "-g2", "-g3", "-ggdb", "-ggdb3");
	}
	call->links = feeds_linker && !stops_early;
}

static void read_macros(struct compiler_call *call, FILE *macros)
{
	static const char clang[] = "#define __clang_major__ ", gcc[] = "#define __GNUC__ ";
	for (char line[256]; fgets(line, sizeof line, macros);) {
		if (strncmp(line, clang, strlen(clang)) == 0) {
			call->family = COMPILER_CLANG;
			call->major_version = (int)strtol(line + strlen(clang), NULL, 10);
		} else if (call->family == COMPILER_GCC && strncmp(line, gcc, strlen(gcc)) == 0) {
			call->major_version = (int)strtol(line + strlen(gcc), NULL, 10);
		}
	}
}

// Its name says little: cc, mpicc and the like may be either.
static struct error *ask_family(struct compiler_call *call, size_t program_words)
{
	static char *const question[] = { "-E", "-dM", "-x", "c", "/dev/null", NULL };
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_from_errno(errno, "cannot make a pipe");
	char **command = must_calloc(program_words + COUNT_OF(question), sizeof *command);
	memcpy(command, call->words, program_words * sizeof *command);
	memcpy(command + program_words, question, sizeof question);
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	pid_t child;
	int failure = posix_spawnp(&child, *command, &actions, NULL, command, environ);
	posix_spawn_file_actions_destroy(&actions);
	free(command);
	close(ends[1]);
	FILE *macros = fdopen(ends[0], "r");
	read_macros(call, macros);
	fclose(macros);
	if (failure)
		return error_with_remedy(error_from_errno(failure, "cannot run %s", *call->words),
					 "name a compiler: taut cc -- gcc ARGUMENT...");
	waitpid(child, NULL, 0);
	if (!call->major_version)
		return error_with_remedy(error_create("%s is neither GCC nor Clang", call->words[program_words - 1]),
					 "name gcc, g++, gfortran, clang or clang++, or a wrapper of one");
	return NULL;
}

struct error *compiler_call_init(struct compiler_call *call, char *const *words, struct string_set *texts)
{
	*call = (struct compiler_call){ .words = words,
					.program_words = count_program_words(words),
					.output = "a.out" };
	size_t program_words = call->program_words;
	const char *compiler = basename(words[program_words - 1]);
	call->is_for_cxx = strstr(compiler, "++") || strstr(compiler, "cxx");
	struct arguments arguments = { .texts = texts };
	for (words += program_words; *words; words++)
		add_argument(&arguments, *words);
	vec_push(&arguments.words, NULL);
	read_arguments(call, arguments.words.items);
	vec_deinit(&arguments.words);
	return call->has_inputs ? ask_family(call, program_words) : NULL;
}

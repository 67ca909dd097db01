#include "analysis/diff/diff.h"
#include "analysis/diff/weights.h"
#include "base/memory.h"
#include "cli/command.h"
#include "cli/input.h"
#include "cli/progress_line.h"
#include "cli/sides.h"
#include "cli/terminal.h"
#include "serve/server.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static uint16_t port;
static bool no_open;
static const char *html_path;
static text_vec view_paths, source_roots;

static struct error *option_port(const char *text, void *value)
{
	char *end;
	long number = strtol(text, &end, 10);
	if (end == text || *end || number < 0 || number > UINT16_MAX)
		return error_create("'%s' is not a port from 0 to %d", text, UINT16_MAX);
	*(uint16_t *)value = (uint16_t)number;
	return NULL;
}

static const struct option_group options = OPTION_GROUP(
	"Options", { "port", 0, "N", "listen on this port of 127.0.0.1, not on any free one", option_port, &port },
	{ "no-open", 0, NULL, "only print the address; start no browser", option_flag, &no_open },
	{ "html", 0, "OUT", "write one self-contained page, and exit", option_text, &html_path },
	{ "view", 0, "FILE.js", "add a view of your own; may be repeated", option_texts, &view_paths },
	{ "source-root", 0, "DIR",
	  "show source files under DIR too, not only under the current folder; may be repeated", option_texts,
	  &source_roots },
	AGAINST_OPTION);

static bool is_same_file(const char *a, const char *b)
{
	struct stat first;
	struct stat second;
	return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

// Before the trace is loaded, which may take long.
static struct error *check_paths(const char *trace_path)
{
	vec_each(path, &view_paths)
		if (access(*path, R_OK) != 0)
			return error_from_errno(errno, "cannot read the view %s", *path);
	struct stat status;
	vec_each(path, &source_roots)
		if (stat(*path, &status) != 0 || !S_ISDIR(status.st_mode))
			return error_with_remedy(error_create("--source-root %s is not a folder", *path),
						 "name the folder that holds the program's sources");
	if (html_path && is_same_file(html_path, trace_path))
		return error_as_usage(error_with_remedy(error_create("--html %s would overwrite the trace", html_path),
							"name the page to write, as in --html run.html"));
	return NULL;
}

// The page is made before the file is opened, so that a failure leaves an older one as it was.
static struct error *export_page(struct session *session)
{
	char *page = NULL;
	size_t size_bytes = 0;
	FILE *memory = open_memstream(&page, &size_bytes);
	if (!memory)
		return error_from_errno(errno, "cannot make the page");
	struct error *error = page_write(memory, session, true);
	fclose(memory);
	progress_line_clear();
	if (!error) {
		FILE *out = fopen(html_path, "we");
		bool is_written = out && fwrite(page, 1, size_bytes, out) == size_bytes;
		if ((out && fclose(out) != 0) || !is_written)
			error = error_from_errno(errno, "cannot write %s", html_path);
		else
			print_note("wrote %s (%.1f MB); it holds names, command lines and source lines of the program",
				   html_path, (double)size_bytes / 1e6);
	}
	free(page);
	return error;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);
	return value && *value;
}

static void explain_forwarding(const struct server *server)
{
	char host[HOST_NAME_MAX + 1] = "HOST";
	gethostname(host, sizeof host - 1);
	print_note("to reach this over SSH, run on your own machine: ssh -N -L %u:127.0.0.1:%u %s%s%s", server->port,
		   server->port, is_set("USER") ? getenv("USER") : "", is_set("USER") ? "@" : "", host);
}

// The browser gets a session of its own, so that Ctrl-C here does not close it.
static void open_browser(struct server *server)
{
	char *browser = getenv("BROWSER");
	char *arguments[] = { browser && *browser ? browser : "xdg-open", server->address, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
		posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
	posix_spawnattr_t attributes;
	posix_spawnattr_init(&attributes);
	sigset_t none;
	sigemptyset(&none);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	pid_t child;
	int failure = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments, environ);
	if (failure)
		print_note("cannot start %s (%s); open the address in a browser", arguments[0], strerror(failure));
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
}

static void end_at_once(int signal_number)
{
	(void)signal_number;
	_exit(EXIT_DONE);
}

static struct error *serve(struct session *session)
{
	// The server's threads inherit the mask, which leaves these to sigwait().
	sigset_t endings;
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &endings, NULL);
	progress_line_clear();
	struct server server;
	struct error *error = server_init(&server, session, port);
	if (error)
		return error;
	puts(server.address);
	fflush(stdout);
	if (is_set("SSH_CONNECTION"))
		explain_forwarding(&server);
	if (!no_open &&
	    (is_set("BROWSER") || (!is_set("SSH_CONNECTION") && (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")))))
		open_browser(&server);
	print_note("serving %s until Ctrl-C", session->trace_path);
	int signal_number;
	sigwait(&endings, &signal_number);
	// A replay in progress cannot be cut short, and nothing is left to save.
	signal(SIGALRM, end_at_once);
	alarm(1);
	server_deinit(&server);
	return NULL;
}

static struct error *show(const struct model *model, const char *path, const struct viewed_diff *diff)
{
	struct session session;
	session_init(&session, model);
	session.trace_path = path;
	error_destroy(range_chosen(&session.from_ns, &session.to_ns));
	session.diff = diff;
	session.source_roots = source_roots.items;
	session.source_root_count = source_roots.count;
	session.view_paths = view_paths.items;
	session.view_path_count = view_paths.count;
	struct error *error = html_path ? export_page(&session) : serve(&session);
	session_deinit(&session);
	return error;
}

// All views but the comparison show the bad side's typical run.
static struct error *show_sides(const struct side_traces *traces)
{
	struct sides sides = side_traces_models(traces);
	if (weights_are_all(&sides))
		return error_with_remedy(
			error_create("--against needs dependencies between threads, which a file lacks"),
			"taut diff compares the weights of their functions");
	struct comparison comparison;
	struct answer answer = { 0 };
	comparison_init(&comparison, &sides);
	diff_answer(&comparison, &answer);
	struct session good;
	session_init(&good, comparison_typical(&comparison, SIDE_GOOD)->model);
	good.trace_path = side_traces_path(traces, good.model);
	const struct model *bad = comparison_typical(&comparison, SIDE_BAD)->model;
	struct error *error =
		show(bad, side_traces_path(traces, bad), &(struct viewed_diff){ &comparison, &answer, &good });
	session_deinit(&good);
	answer_deinit(&answer);
	comparison_deinit(&comparison);
	return error;
}

static struct error *compare(char **operands)
{
	struct side_traces traces = { 0 };
	struct error *error = side_traces_name(&traces, operands, "view");
	for (char **path = operands; !error && *path; path++)
		error = check_paths(*path);
	if (!error)
		error = side_traces_load(&traces);
	if (!error)
		error = show_sides(&traces);
	side_traces_deinit(&traces);
	return error;
}

static struct error *run(char **operands, int *status)
{
	(void)status;
	if (options_before_divider() != SIZE_MAX || (operands[0] && operands[1]))
		return compare(operands);
	const char *path = operands[0] ? operands[0] : DEFAULT_TRACE;
	struct model model;
	struct error *error = check_paths(path);
	if (!error)
		error = input_load(path, &model);
	if (error)
		return error;
	error = show(&model, path, NULL);
	model_deinit(&model);
	return error;
}

const struct command view_command = {
	.name = "view",
	.usage = "[options] [FILE | GOOD... --against BAD...]",
	.summary = "See the run in a browser, and drag a slider to see it faster",
	.description = "The address is the first line of standard output. It works only on this machine, and holds a\n"
		       "secret: whoever has it can read the trace.",
	.groups = { &options, &range_options, &input_options },
	.max_operands = INT_MAX,
	.run = run,
};

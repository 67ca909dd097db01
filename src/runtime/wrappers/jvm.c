// Gets the agent into a JVM, and is the runtime's end of it. The options go in through the launcher of the JDK's
// programs, because the JVM announces those of JAVA_TOOL_OPTIONS on the standard error.
#include "runtime/jvm/binding.h"
#include "runtime/mappings.h"
#include "runtime/real.h"
#include "runtime/registers.h"
#include "runtime/sampler.h"
#include "runtime/system_call.h"
#include "runtime/text.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	OLDEST_VERSION = 17,
	FIXED_OPTIONS = 2,
	MOST_MORE_OPTIONS = 8,
	// Walking for waits may take this fraction of a thread's time.
	WALK_SHARE = 40,
	WALK_BURST_US = 200000,
};

static jvm_walker *walk;

static void record_stack(struct thread *thread, const ucontext_t *context)
{
	uint64_t sites[JVM_MAX_FRAMES];
	size_t count = walk(context, sites);
	events_add(thread, (struct event){ .kind = EVENT_JVM, .detail = context ? JVM_SAMPLE_STACK : JVM_WAIT_STACK },
		   sites, count * sizeof *sites);
}

void jvm_record_sample(struct thread *thread, const ucontext_t *context, struct event sample)
{
	// The JVM probes memory by catching its own faults. The return from the handler restores the mask.
	uint64_t faults = UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGBUS - 1);
	system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, &faults, NULL, sizeof faults);
	struct event_registers registers;
	sample.site = registers_of_context(&registers, context);
	mappings_record_new(thread, sample.site);
	record_stack(thread, context);
	events_add(thread, sample, NULL, 0);
}

bool jvm_offer_stack(struct thread *thread, uint64_t now)
{
	uint64_t *spent_ticks = &thread->stack_budget_ticks, burst_ticks = ticks_of_us(WALK_BURST_US);
	if (*spent_ticks > now)
		return false;
	record_stack(thread, NULL);
	*spent_ticks = *spent_ticks + burst_ticks < now ? now - burst_ticks : *spent_ticks;
	*spent_ticks += (now_ticks() - now) * WALK_SHARE;
	return true;
}

static bool attach(jvm_walker *walker, uint64_t address_in_jvm)
{
	struct thread *thread = walk ? NULL : thread_enter_settled();
	if (!thread)
		return false;
	walk = walker;
	process.has_jvm = true;
	mappings_record_new(thread, address_in_jvm);
	events_add(thread, (struct event){ .kind = EVENT_JVM, .detail = JVM_ATTACH, .object = address_in_jvm }, NULL,
		   0);
	sampler_claim_signal();
	thread_leave(thread);
	return true;
}

static void adopt_thread(void)
{
	struct thread *thread = thread_enter_settled();
	if (!thread)
		return;
	thread->runs_java = true;
	sampler_init(thread);
	thread_leave(thread);
}

static void record(struct event event, const void *payload, size_t payload_bytes)
{
	struct thread *thread = thread_enter_settled();
	if (!thread)
		return;
	events_add(thread, event, payload, payload_bytes);
	thread_leave(thread);
}

WRAPPER const struct jvm_services taut_jvm_services = {
	attach, adopt_thread, record, wait_begin, wait_end, now_ticks, ticks_of_us,
};

static bool refuse(enum event_note note, const char *name)
{
	struct thread *thread = thread_enter_settled();
	if (thread) {
		events_note(thread, note, name);
		thread_leave(thread);
	}
	return false;
}

// Java 8 calls itself 1.8.
static bool is_supported(const char *version)
{
	unsigned major = 0;
	for (; *version >= '0' && *version <= '9' && major < OLDEST_VERSION; version++)
		major = major * 10 + (unsigned)(*version - '0');
	return major >= OLDEST_VERSION;
}

// The JVM refuses these together with an agent. Returns the one that the text holds, or NULL.
static const char *find_archiving(const char *text)
{
	static const char *const options[] = { "-Xshare:dump",
					       "-XX:ArchiveClassesAtExit",
					       "-XX:+AutoCreateSharedArchive",
					       "-XX:+RecordDynamicDumpInfo",
					       "-XX:AOTCacheOutput",
					       "-XX:AOTMode=record",
					       "-XX:AOTMode=create",
					       "-XX:AOTMode=on" };
	for (; text && *text; text++)
		for (size_t i = 0; *text == '-' && i < sizeof options / sizeof *options; i++)
			if (text_after(text, options[i]))
				return options[i];
	return NULL;
}

static bool allows_agent(char **arguments, int count)
{
	const char *option = find_archiving(getenv("JAVA_TOOL_OPTIONS")) ?: find_archiving(getenv("_JAVA_OPTIONS"));
	for (int i = 1; i < count && !option; i++)
		option = find_archiving(arguments[i]);
	return count > 0 && (!option || refuse(NOTE_JVM_ARCHIVING, option));
}

// Each option begins with the -J that tools such as javac need.
static bool find_agent(struct text *option, const char *version)
{
	if (!is_supported(version))
		return refuse(NOTE_OLD_JVM, version);
	text_add(option, "-J-agentpath:");
	const char *path = option->start + option->length;
	text_add(option, process.invitation.library_path);
	while (option->length && option->start[option->length - 1] != '/')
		option->length--;
	text_add(option, JVM_AGENT_FILE);
	// The JVM would refuse to start without the file, and takes what follows an equals sign for options.
	for (const char *at = path; *at; at++)
		if (*at == '=')
			return refuse(NOTE_NO_AGENT, "");
	if (system_call(SYS_faccessat, AT_FDCWD, path, R_OK) != 0)
		return refuse(NOTE_NO_AGENT, "");
	if (process.shared->java.omits_hooks)
		text_add(option, "=" JVM_NO_HOOKS);
	return true;
}

// Those that the recorder asks for, if their folder can be had. The JVM would complain on the standard output.
static size_t find_more_options(char **options)
{
	static struct shared_java java;
	if (!process.is_recording || process.shared->is_stopped)
		return 0;
	java = process.shared->java;
	struct stat folder = { 0 };
	system_call(SYS_mkdirat, AT_FDCWD, java.folder, 0700);
	if (system_call(SYS_newfstatat, AT_FDCWD, java.folder, &folder, AT_SYMLINK_NOFOLLOW) != 0 ||
	    folder.st_uid != system_call(SYS_geteuid) || (folder.st_mode & (S_IFMT | S_IRWXU)) != (S_IFDIR | S_IRWXU))
		return 0;
	size_t count = 0;
	for (char *option = java.options; *option && count < MOST_MORE_OPTIONS;
	     option += text_length(option, sizeof java.options) + 1)
		options[count++] = option;
	return count;
}

// The JDK's own declaration is in no installed header.
typedef int launcher(int count, char **arguments, int own_count, const char **own_arguments, int path_count,
		     const char **class_path, const char *version, const char *short_version, const char *program,
		     const char *name, unsigned char is_tool, unsigned char expands, unsigned char has_window,
		     int unused);
WRAPPER launcher JLI_Launch;

int JLI_Launch(int count, char **arguments, int own_count, const char **own_arguments, int path_count,
	       const char **class_path, const char *version, const char *short_version, const char *program,
	       const char *name, unsigned char is_tool, unsigned char expands, unsigned char has_window, int unused)
{
	static char agent[PATH_MAX];
	// Without the last, compiled code knows its lines and inlined methods only at safepoints.
	char *options[FIXED_OPTIONS + MOST_MORE_OPTIONS + 1] = { "-J-XX:+UnlockDiagnosticVMOptions",
								 "-J-XX:+DebugNonSafepoints" };
	size_t option_count = FIXED_OPTIONS + find_more_options(options + FIXED_OPTIONS);
	// Agents see a class in this order, and one that counts bytecodes must not count this one's hooks.
	options[option_count++] = agent;
	struct text text = text_over(agent, sizeof agent);
	char **all = process.is_recording && allows_agent(arguments, count) && find_agent(&text, version)
			     ? pages_create((count + option_count + 1) * sizeof *all)
			     : NULL;
	if (all) {
		all[0] = arguments[0];
		for (size_t i = 0; i < option_count; i++)
			all[1 + i] = options[i] + (is_tool ? 0 : sizeof "-J" - 1);
		for (int i = 1; i < count; i++)
			all[option_count + i] = arguments[i];
		arguments = all;
		count += (int)option_count;
	}
	launcher *launch = (launcher *)dlsym(RTLD_NEXT, "JLI_Launch");
	return launch ? launch(count, arguments, own_count, own_arguments, path_count, class_path, version,
			       short_version, program, name, is_tool, expands, has_window, unused)
		      : 1;
}

#include "record/java/feed.h"

#include "base/duration.h"
#include "base/memory.h"
#include "format/jit_file.h"
#include "format/tally.h"
#include "record/java/files.h"
#include "record/java/jit/jit.h"
#include "record/java/tally.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

struct java_feed {
	char *folder;
	bool counts_bytecodes;
	VEC(struct jvm *) jvms;
	struct map jvm_numbers; // By pid.
};

typedef VEC(char *) option_vec;

// NULL if it is missing, or if the JVM would take a part of its path for options.
static char *find_agent(const char *runtime_path, const char *name)
{
	char *path = must_format("%.*s/%s", (int)(strrchr(runtime_path, '/') - runtime_path), runtime_path, name);
	if (!strpbrk(path, "=\n") && access(path, R_OK) == 0)
		return path;
	free(path);
	return NULL;
}

static void choose_log(option_vec *chosen, const char *runtime_path, const char *folder)
{
	char *agent = find_agent(runtime_path, "libtaut-jit.so");
	if (!agent)
		return;
	vec_push(chosen, must_format("-agentpath:%s=%s", agent, folder));
	vec_push(chosen, must_strdup("-XX:+LogCompilation"));
	vec_push(chosen, must_format("-XX:LogFile=%s/%%p" JIT_LOG_SUFFIX, folder));
	free(agent);
}

static struct error *choose_counting(option_vec *chosen, const struct java_options *options, const char *runtime_path,
				     const char *folder)
{
	char *agent = find_agent(runtime_path, "libtaut-bytecodes.so");
	char *jar = find_agent(runtime_path, "taut-bytecodes.jar");
	char *callback = options->callback_path ? realpath(options->callback_path, NULL) : must_strdup("");
	struct error *error = NULL;
	if (!callback) {
		error = error_with_remedy(
			error_from_errno(errno, "cannot read the callback %s", options->callback_path),
			"name a compiled class, as in Hot.class, or a jar with a Main-Class");
	} else if (!agent || !jar) {
		error = error_with_remedy(error_create("this taut was built without the means to count bytecodes"),
					  "install default-jdk-headless and libasm-java, and build it again");
	} else {
		vec_push(chosen,
			 must_format("-agentpath:%s=%s\n%s\n%ld\n%ld\n%s", agent, folder, jar, options->context_limit,
				     MAX(options->callback_period_ns / MILLISECOND_NS, 1), callback));
		// Counters may push a method past the size that is compiled. The other two would remove calls.
		vec_push(chosen, must_strdup("-XX:-DontCompileHugeMethods"));
		vec_push(chosen, must_strdup("-XX:-OptimizeStringConcat"));
		vec_push(chosen, must_strdup("-XX:-EliminateAutoBox"));
	}
	free(agent);
	free(jar);
	free(callback);
	return error;
}

// HotSpot expands a percent sign in the name of its log.
static char *name_folder(void)
{
	const char *parent = getenv("TMPDIR");
	if (!parent || *parent != '/' || strpbrk(parent, "%\n") || strlen(parent) > 400 || access(parent, W_OK) != 0)
		parent = "/tmp";
	uint64_t random = (uint64_t)getpid();
	(void)!getrandom(&random, sizeof random, GRND_NONBLOCK);
	return must_format("%s/taut-java-%016lx", parent, random);
}

static struct error *publish(const option_vec *chosen, const char *folder, struct shared_java *shared)
{
	size_t length = 0;
	vec_each(option, chosen) {
		if (length + strlen(*option) + sizeof "-J" >= sizeof shared->options)
			return error_with_remedy(error_create("the paths for the JVM's options are too long"),
						 "move taut or the callback to a shorter path");
		length = (size_t)(stpcpy(stpcpy(shared->options + length, "-J"), *option) + 1 - shared->options);
	}
	stpcpy(shared->folder, folder);
	return NULL;
}

struct error *java_feed_create(const struct java_options *options, const char *runtime_path, struct shared_java *shared,
			       struct java_feed **feed)
{
	shared->omits_hooks = options->omits_hooks;
	char *folder = name_folder();
	option_vec chosen = { 0 };
	struct error *error = NULL;
	if (options->counts_bytecodes)
		error = choose_counting(&chosen, options, runtime_path, folder);
	else if (options->logs_jit)
		choose_log(&chosen, runtime_path, folder);
	if (!error && chosen.count && !(error = publish(&chosen, folder, shared))) {
		*feed = must_calloc(1, sizeof **feed);
		**feed = (struct java_feed){ .folder = must_strdup(folder),
					     .counts_bytecodes = options->counts_bytecodes };
	}
	vec_each(option, &chosen)
		free(*option);
	vec_deinit(&chosen);
	free(folder);
	return error;
}

void java_feed_destroy(struct java_feed *feed)
{
	if (!feed)
		return;
	DIR *folder = opendir(feed->folder);
	for (struct dirent *entry; folder && (entry = readdir(folder));)
		unlinkat(dirfd(folder), entry->d_name, 0);
	if (folder)
		closedir(folder);
	rmdir(feed->folder);
	vec_each(jvm, &feed->jvms) {
		methods_deinit(&(*jvm)->methods);
		vec_deinit(&(*jvm)->samples);
		free(*jvm);
	}
	vec_deinit(&feed->jvms);
	map_deinit(&feed->jvm_numbers);
	free(feed->folder);
	free(feed);
}

static struct jvm *find_jvm(struct java_feed *feed, uint32_t pid)
{
	uint32_t number = map_number(&feed->jvm_numbers, pid, 0);
	if (number > feed->jvms.count) {
		vec_push(&feed->jvms, must_calloc(1, sizeof(struct jvm)));
		(*vec_last(&feed->jvms))->pid = pid;
	}
	return feed->jvms.items[number - 1];
}

void java_feed_add_sample(struct java_feed *feed, uint32_t pid, uint64_t address, const struct record *sample)
{
	struct jvm *jvm = feed && !feed->counts_bytecodes ? find_jvm(feed, pid) : NULL;
	if (jvm)
		vec_push(&jvm->samples, (struct jvm_sample){ sample->time_ns, address, (uint32_t)sample->sample.stack,
							     (uint32_t)MIN(sample->sample.weight_ns, UINT32_MAX) });
}

void java_feed_keep_methods(struct java_feed *feed, uint32_t pid, struct methods *methods)
{
	if (!feed || !methods->all.count)
		return;
	struct jvm *jvm = find_jvm(feed, pid);
	methods_deinit(&jvm->methods);
	jvm->methods = *methods;
	*methods = (struct methods){ 0 };
}

static void put_note(struct tracker *tracker, const char *text)
{
	tracker_put(tracker, &(struct record){ .kind = RECORD_NOTE, .note = { text } });
}

static void finish_counts(const struct java_feed *feed, struct tracker *tracker)
{
	bool has_counted = false;
	vec_each(jvm, &feed->jvms) {
		struct cursor file = file_map("%s/%u" TALLY_SUFFIX, feed->folder, (*jvm)->pid);
		has_counted |= tally_put(tracker, file, (*jvm)->pid);
		file_unmap(file);
	}
	put_note(tracker,
		 has_counted ? "bytecodes were counted, which slows Java several times and changes what its JIT "
			       "does, so the times here are not those of a plain run; for times, record without "
			       "--bytecodes"
			     : "--bytecodes counted nothing; it needs OpenJDK 17 or later, started by java or another "
			       "of the JDK's programs, and room in TMPDIR");
}

void java_feed_finish(struct java_feed *feed, struct tracker *tracker)
{
	if (feed && feed->counts_bytecodes)
		finish_counts(feed, tracker);
#ifdef TAUT_HAS_JIT
	else if (feed)
		vec_each(jvm, &feed->jvms)
			jit_put(tracker, *jvm, feed->folder);
#endif
}

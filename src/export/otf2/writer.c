// Each thread is a location, whose regions are its functions and its time off the core.
#include "export/otf2/writer.h"

#include "analysis/words.h"
#include "base/duration.h"
#include "base/memory.h"
#include "base/text.h"
#include "export/calls.h"
#include "format/derived.h"
#include "format/otf2/errors.h"

#include <dirent.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct otf2_place {
	const char *name, *file;
	bool is_pause;
};

struct writer {
	const struct model *model;
	OTF2_Archive *archive;
	OTF2_GlobalDefWriter *definitions;
	struct otf2_messages messages;
	struct string_set texts, strings;
	struct map region_numbers;
	VEC(struct otf2_place) regions;
	i64_vec event_counts; // By location.

	const struct thread *thread;
	OTF2_EvtWriter *events;
	int64_t entered_ns; // If that was the last thing to happen; else -1.
};

static void cross(struct writer *writer, int64_t time_ns, struct otf2_place place, bool is_leaving)
{
	uint32_t region = map_number(&writer->region_numbers, (uintptr_t)place.name, place.is_pause) - 1;
	if (region == writer->regions.count)
		vec_push(&writer->regions, place);
	otf2_messages_write(&writer->messages, writer->events, thread_number(writer->model, writer->thread), time_ns,
			    is_leaving, writer->entered_ns == time_ns);
	(is_leaving ? OTF2_EvtWriter_Leave : OTF2_EvtWriter_Enter)(writer->events, NULL, (OTF2_TimeStamp)time_ns,
								   region);
	writer->entered_ns = is_leaving ? -1 : time_ns;
}

static struct otf2_place place_of(const struct writer *writer, uint32_t stack)
{
	const struct code *code = &writer->model->code;
	return (struct otf2_place){ stack_function(code, stack)->name, stack_frame(code, stack)->file, false };
}

static void enter(void *context, int64_t time_ns, uint32_t stack)
{
	cross(context, time_ns, place_of(context, stack), false);
}

static void leave(void *context, int64_t time_ns, uint32_t stack)
{
	cross(context, time_ns, place_of(context, stack), true);
}

static void write_pause(void *context, const struct span *span, int64_t from_ns, int64_t to_ns)
{
	struct writer *writer = context;
	struct otf2_place place = { "[runnable]", .is_pause = true };
	if (span->state == STATE_WAITING) {
		const struct block *block = &writer->thread->blocks.items[span->block];
		place.name = string_set_format(&writer->texts, "[waiting: %s]",
					       wait_label(&writer->texts, writer->model, block->call, block->object));
	}
	cross(writer, from_ns, place, false);
	cross(writer, to_ns, place, true);
}

static void write_events(struct writer *writer)
{
	const struct model *model = writer->model;
	struct draws draws;
	draws_init(&draws, model);
	OTF2_Archive_OpenEvtFiles(writer->archive);
	OTF2_Archive_OpenDefFiles(writer->archive);
	threads_each(thread, model) {
		uint32_t number = thread_number(model, thread);
		writer->thread = thread;
		if (otf2_errors_happened() ||
		    !(writer->events = OTF2_Archive_GetEvtWriter(writer->archive, number - 1)))
			break;
		calls_paint(&draws, thread, &(struct call_painter){ enter, leave, write_pause, writer });
		otf2_messages_write(&writer->messages, writer->events, number, INT64_MAX, false, false);
		uint64_t count = 0;
		OTF2_EvtWriter_GetNumberOfEvents(writer->events, &count);
		vec_push(&writer->event_counts, (int64_t)count);
		OTF2_Archive_CloseEvtWriter(writer->archive, writer->events);
		// Readers expect the file, though it is empty.
		OTF2_Archive_CloseDefWriter(writer->archive, OTF2_Archive_GetDefWriter(writer->archive, number - 1));
	}
	OTF2_Archive_CloseDefFiles(writer->archive);
	OTF2_Archive_CloseEvtFiles(writer->archive);
	draws_deinit(&draws);
}

static OTF2_StringRef string_of(struct writer *writer, const char *text)
{
	size_t count = writer->strings.texts.count;
	size_t index = string_set_index(&writer->strings, text ?: "");
	if (index == count) {
		char *valid = text_as_utf8(text ?: "");
		OTF2_GlobalDefWriter_WriteString(writer->definitions, (OTF2_StringRef)index, valid);
		free(valid);
	}
	return (OTF2_StringRef)index;
}

static void define_locations(struct writer *writer)
{
	const struct model *model = writer->model;
	struct map hosts = { 0 }, processes = { 0 };
	OTF2_StringRef machine = string_of(writer, "machine"), node_class = string_of(writer, "node");
	OTF2_GlobalDefWriter_WriteSystemTreeNode(writer->definitions, 0, machine, machine,
						 OTF2_UNDEFINED_SYSTEM_TREE_NODE);
	threads_each(thread, model) {
		const char *host = model->messages.ranks.items[thread->rank].host;
		const char *command = thread_command(model, thread, thread->to_ns);
		size_t count = hosts.count;
		uint32_t node = map_number(&hosts, (uintptr_t)host, 0);
		if (node > count)
			OTF2_GlobalDefWriter_WriteSystemTreeNode(writer->definitions, node,
								 string_of(writer, host && *host ? host : "node"),
								 node_class, 0);
		count = processes.count;
		uint32_t process = map_number(&processes, thread->leader, 0) - 1;
		if (process == count)
			OTF2_GlobalDefWriter_WriteLocationGroup(
				writer->definitions, process,
				string_of(writer, command && *command ? command : thread_label(model, thread)),
				OTF2_LOCATION_GROUP_TYPE_PROCESS, node, OTF2_UNDEFINED_LOCATION_GROUP);
		uint32_t location = thread_number(model, thread) - 1;
		OTF2_GlobalDefWriter_WriteLocation(
			writer->definitions, location, string_of(writer, thread_label(model, thread)),
			OTF2_LOCATION_TYPE_CPU_THREAD, (uint64_t)writer->event_counts.items[location], process);
	}
	map_deinit(&hosts);
	map_deinit(&processes);
}

static void define_regions(struct writer *writer)
{
	vec_each(place, &writer->regions) {
		OTF2_StringRef name = string_of(writer, place->name);
		OTF2_StringRef file = string_of(writer, place->file);
		OTF2_Paradigm paradigm = place->is_pause                    ? OTF2_PARADIGM_MEASUREMENT_SYSTEM
					 : !strncmp(place->name, "MPI_", 4) ? OTF2_PARADIGM_MPI
					 : writer->model->origin.is_exact   ? OTF2_PARADIGM_USER
									    : OTF2_PARADIGM_SAMPLING;
		OTF2_GlobalDefWriter_WriteRegion(writer->definitions, (OTF2_RegionRef)(place - writer->regions.items),
						 name, name, string_of(writer, place->is_pause ? DERIVED_MARK : ""),
						 place->is_pause ? OTF2_REGION_ROLE_ARTIFICIAL
								 : OTF2_REGION_ROLE_FUNCTION,
						 paradigm, OTF2_REGION_FLAG_NONE, file, 0, 0);
	}
}

// Group 0 lists the ranks' locations, and each communicator has the group of its id plus one.
static void define_communicators(struct writer *writer)
{
	const struct messages *messages = &writer->model->messages;
	VEC(uint64_t) members = { 0 };
	for (size_t rank = 1; rank < messages->ranks.count; rank++)
		vec_push(&members, MAX(messages->ranks.items[rank].thread, 1) - 1);
	if (members.count)
		OTF2_GlobalDefWriter_WriteGroup(writer->definitions, 0, string_of(writer, ""),
						OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
						(uint32_t)members.count, members.items);
	for (uint32_t i = 0; i < writer->messages.teams.count; i++) {
		const struct otf2_team *team = &writer->messages.teams.items[i];
		members.count = 0;
		vec_each(rank, &team->ranks)
			vec_push(&members, *rank - 1);
		OTF2_StringRef name = string_of(writer, team->name);
		OTF2_GlobalDefWriter_WriteGroup(writer->definitions, i + 1, name, OTF2_GROUP_TYPE_COMM_GROUP,
						OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, (uint32_t)members.count,
						members.items);
		OTF2_GlobalDefWriter_WriteComm(writer->definitions, i, name, i + 1, OTF2_UNDEFINED_COMM,
					       OTF2_COMM_FLAG_NONE);
	}
	vec_deinit(&members);
}

static OTF2_FlushType flush_always(void *context, OTF2_FileType type, OTF2_LocationRef location, void *caller,
				   bool is_final)
{
	(void)context, (void)type, (void)location, (void)caller, (void)is_final;
	return OTF2_FLUSH;
}

static void write_archive(const struct model *model, const char *folder, const char *name)
{
	static const OTF2_FlushCallbacks flushing = { flush_always, NULL };
	struct writer writer = { model, .archive = OTF2_Archive_Open(folder, name, OTF2_FILEMODE_WRITE,
								     OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MIN * 4,
								     OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE) };
	if (!writer.archive)
		return;
	OTF2_Archive_SetFlushCallbacks(writer.archive, &flushing, NULL);
	OTF2_Archive_SetSerialCollectiveCallbacks(writer.archive);
	OTF2_Archive_SetCreator(writer.archive, "taut");
	otf2_messages_init(&writer.messages, model);
	if (!otf2_errors_happened())
		write_events(&writer);
	if (!otf2_errors_happened() && (writer.definitions = OTF2_Archive_GetGlobalDefWriter(writer.archive))) {
		OTF2_GlobalDefWriter_WriteClockProperties(writer.definitions, SECOND_NS, (uint64_t)model->from_ns,
							  (uint64_t)(model->to_ns - model->from_ns),
							  OTF2_UNDEFINED_TIMESTAMP);
		define_locations(&writer);
		define_regions(&writer);
		define_communicators(&writer);
	}
	OTF2_Archive_Close(writer.archive);
	otf2_messages_deinit(&writer.messages);
	string_set_deinit(&writer.texts);
	string_set_deinit(&writer.strings);
	map_deinit(&writer.region_numbers);
	vec_deinit(&writer.regions);
	vec_deinit(&writer.event_counts);
}

// The library will not write over an archive. Only one that taut wrote is removed.
static struct error *clear_place(const char *stem)
{
	char *anchor = must_format("%s.otf2", stem);
	OTF2_Reader *reader = access(anchor, F_OK) == 0 ? OTF2_Reader_Open(anchor) : NULL;
	char *creator = NULL;
	bool is_own =
		reader && OTF2_Reader_GetCreator(reader, &creator) == OTF2_SUCCESS && strcmp(creator, "taut") == 0;
	if (reader)
		OTF2_Reader_Close(reader);
	DIR *folder = is_own ? opendir(stem) : NULL;
	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (fnmatch("[0-9]*.@(evt|def)", entry->d_name, FNM_EXTMATCH) == 0)
			unlinkat(dirfd(folder), entry->d_name, 0);
	if (folder) {
		closedir(folder);
		rmdir(stem);
	}
	char *definitions = must_format("%s.def", stem);
	struct stat status;
	const char *taken = lstat(stem, &status) == 0                                  ? stem
			    : !is_own && lstat(definitions, &status) == 0              ? definitions
			    : !is_own && lstat(anchor, &status) == 0 && status.st_size ? anchor
										       : NULL;
	struct error *error =
		taken ? error_with_remedy(error_create("%s exists, and the archive would need that name", taken),
					  "give -o a new folder to hold it")
		      : NULL;
	free(creator);
	free(anchor);
	free(definitions);
	return error;
}

struct error *otf2_write(const struct export_job *job, const char *path)
{
	const char *suffix = strrchr(path_leaf(path), '.');
	struct stat status;
	bool is_anchor = suffix && suffix > path_leaf(path) && strcmp(suffix, ".otf2") == 0 &&
			 !(stat(path, &status) == 0 && S_ISDIR(status.st_mode));
	char *stem = is_anchor ? must_format("%s%.*s", *path == '/' ? "/" : "./", (int)(suffix - path), path)
			       : must_format("%s/traces", path);
	otf2_errors_catch();
	struct error *error = clear_place(stem);
	if (!error) {
		char *slash = strrchr(stem, '/');
		*slash = '\0';
		otf2_errors_catch();
		write_archive(job->model, stem, slash + 1);
		if (otf2_errors_happened())
			error = error_with_remedy(error_create("cannot write %s (%s)", path, otf2_errors_first()),
						  "name another place with -o");
	}
	free(stem);
	return error;
}

// Four entries are added, and none is changed. The loader obeys the last LD_PRELOAD and AddressSanitizer the first
// ASAN_OPTIONS, so ours go at those ends and repeat what the user's say.
#include "runtime/preload.h"

#include "runtime/system_call.h"
#include "runtime/text.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#define RUNTIME_ENTRY "TAUT_RUNTIME="
#define PARENT_ENTRY "TAUT_PARENT="
#define PRELOAD_ENTRY "LD_PRELOAD="
#define SANITIZER_ENTRY "ASAN_OPTIONS="
// GCC's AddressSanitizer refuses to run behind a preloaded library unless it is told not to look.
#define SANITIZER_OPTION "verify_asan_link_order=0:"
#define MPI_FRONT "libtaut-mpi.so"

enum {
	ADDED_ENTRIES = 4,
	FIXED_TEXT_BYTES = 256,
};

static size_t count_entries(char *const *environment)
{
	size_t count = 0;
	while (environment && environment[count])
		count++;
	return count;
}

static const char *find_value(char *const *environment, const char *prefix, bool wants_last)
{
	const char *found = NULL;
	for (; environment && *environment && (wants_last || !found); environment++)
		found = text_after(*environment, prefix) ?: found;
	return found;
}

const char *preload_search_path(char *const *environment)
{
	return find_value(environment, "PATH=", false) ?: "/bin:/usr/bin";
}

bool preload_is_present(char *const *environment)
{
	return find_value(environment, RUNTIME_ENTRY, false) != NULL;
}

bool preload_find_rank(char *const *environment, struct launched_rank *rank)
{
	// Slurm gives a batch script a rank too, but no step.
	static const char *const entries[][2] = { { "OMPI_COMM_WORLD_RANK=", "OMPI_COMM_WORLD_SIZE=" },
						  { "PMI_RANK=", "PMI_SIZE=" },
						  { "SLURM_PROCID=", "SLURM_STEP_NUM_TASKS=" },
						  { "PALS_RANKID=", NULL },
						  { "PMIX_RANK=", NULL },
						  { "PMI_ID=", NULL } };
	for (size_t i = 0; i < sizeof entries / sizeof *entries; i++) {
		const char *number = find_value(environment, entries[i][0], false);
		const char *size = entries[i][1] ? find_value(environment, entries[i][1], false) : "0";
		if (number && size) {
			*rank = (struct launched_rank){ text_take_number(&number), text_take_number(&size) };
			return true;
		}
	}
	return false;
}

// Only a rank gets it: any other program that looks for MPI's functions must not find them.
static void add_mpi_front(struct text *text, const char *library_path)
{
	size_t length = text->length, folder_length = text_length(library_path, SIZE_MAX);
	while (folder_length && library_path[folder_length - 1] != '/')
		folder_length--;
	text_add(text, ":");
	text_add_bytes(text, library_path, folder_length);
	text_add(text, MPI_FRONT);
	if (system_call(SYS_faccessat, AT_FDCWD, text->start + length + 1, R_OK) != 0)
		text->start[text->length = length] = '\0';
}

size_t preload_size_bytes(char *const *environment, const char *library_path)
{
	return (count_entries(environment) + ADDED_ENTRIES + 1) * sizeof(char *) + FIXED_TEXT_BYTES +
	       3 * text_length(library_path, SIZE_MAX) +
	       text_length(find_value(environment, PRELOAD_ENTRY, true) ?: "", SIZE_MAX) +
	       text_length(find_value(environment, SANITIZER_ENTRY, false) ?: "", SIZE_MAX);
}

static char *add_entry(struct text *text, const char *prefix, const uint64_t *numbers, size_t count, const char *rest)
{
	text_add_bytes(text, "", 1);
	char *entry = text->start + text->length;
	text_add(text, prefix);
	for (size_t i = 0; i < count; i++) {
		text_add_number(text, numbers[i], 10);
		text_add(text, ",");
	}
	text_add(text, rest ?: "");
	return entry;
}

char **preload_add(char *const *environment, const struct invitation *invitation, void *room, size_t room_bytes)
{
	size_t count = count_entries(environment), table_bytes = (count + ADDED_ENTRIES + 1) * sizeof(char *);
	struct text text = text_over((char *)room + table_bytes, room_bytes - table_bytes);
	const struct event_parent *parent = &invitation->parent;
	char **next = room;

	*next++ = add_entry(&text, SANITIZER_ENTRY SANITIZER_OPTION, NULL, 0,
			    find_value(environment, SANITIZER_ENTRY, false));
	for (size_t i = 0; i < count; i++)
		*next++ = environment[i];
	*next++ = add_entry(&text, RUNTIME_ENTRY, (uint64_t[]){ invitation->segment, invitation->secret }, 2,
			    invitation->library_path);
	*next++ = add_entry(&text, PARENT_ENTRY,
			    (uint64_t[]){ parent->origin, parent->namespace, parent->tid, parent->ticks }, 4, NULL);
	// Behind the user's preloads, so that their own work falls outside the waits that we record.
	*next++ = add_entry(&text, PRELOAD_ENTRY, NULL, 0, find_value(environment, PRELOAD_ENTRY, true));
	if (preload_find_rank(environment, &(struct launched_rank){ 0 }))
		add_mpi_front(&text, invitation->library_path);
	text_add(&text, ":");
	text_add(&text, invitation->library_path);
	*next = NULL;
	return room;
}

static bool is_our_preload(const char *entry, const char *library_path)
{
	size_t length = text_length(entry, SIZE_MAX), path_length = text_length(library_path, SIZE_MAX);
	return text_after(entry, PRELOAD_ENTRY) && length > path_length &&
	       text_after(entry + length - path_length, library_path);
}

static bool read_invitation(char *const *environment, struct invitation *invitation)
{
	const char *runtime = find_value(environment, RUNTIME_ENTRY, true);
	const char *parent = find_value(environment, PARENT_ENTRY, true);
	if (!runtime || !parent)
		return false;
	invitation->segment = text_take_number(&runtime);
	invitation->secret = text_take_number(&runtime);
	invitation->library_path = runtime;
	invitation->parent.origin = text_take_number(&parent);
	invitation->parent.namespace = text_take_number(&parent);
	invitation->parent.tid = text_take_number(&parent);
	invitation->parent.ticks = text_take_number(&parent);
	return true;
}

bool preload_remove(char **environment, struct invitation *invitation)
{
	if (!read_invitation(environment, invitation))
		return false;
	size_t count = count_entries(environment), kept = 0, last_preload = count;
	for (size_t i = 0; i < count; i++)
		if (is_our_preload(environment[i], invitation->library_path))
			last_preload = i;
	for (size_t i = 0; i < count; i++) {
		bool is_ours = i == last_preload || text_after(environment[i], RUNTIME_ENTRY) ||
			       text_after(environment[i], PARENT_ENTRY) ||
			       (i == 0 && text_after(environment[i], SANITIZER_ENTRY SANITIZER_OPTION));
		if (!is_ours)
			environment[kept++] = environment[i];
	}
	// Go and others find the auxiliary vector by walking past the environment's end. Pairs that they must ignore
	// fill the gap, so that they still reach it.
	bool can_bridge = (count - kept) % 2 == 0;
	for (size_t i = kept; i < count; i++)
		environment[i] = can_bridge && (i - kept) % 2 ? (char *)AT_IGNORE : NULL;
	return true;
}

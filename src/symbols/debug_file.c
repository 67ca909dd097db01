#include "symbols/debug_file.h"

#include "base/memory.h"

#include <dlfcn.h>
#include <elfutils/libdwelf.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

static struct binary *open_quietly(const char *path)
{
	struct binary *binary = NULL;
	struct error *error = strcmp(path, VDSO_PATH) == 0 ? binary_open_vdso(&binary) : binary_open(path, &binary);
	if (error)
		error_destroy(error);
	return binary;
}

struct binary *debug_file_open_matching(const char *path, const char *build_id)
{
	struct binary *binary = *build_id ? open_quietly(path) : NULL;
	if (binary && strcmp(binary->build_id, build_id) == 0)
		return binary;
	binary_close(binary);
	return NULL;
}

// A build id can come from a trace, and becomes part of a path.
static bool is_build_id(const char *text)
{
	return strlen(text) > 2 && !text[strspn(text, "0123456789abcdef")];
}

static struct binary *open_by_build_id(const char *folder, const char *build_id)
{
	if (!is_build_id(build_id))
		return NULL;
	char *path = must_format("%s/.build-id/%.2s/%s.debug", folder, build_id, build_id + 2);
	struct binary *found = debug_file_open_matching(path, build_id);
	free(path);
	return found;
}

static bool is_better(const struct binary *other, const struct binary *best)
{
	return other && (!best || image_naming(other) > image_naming(best));
}

static struct binary *keep_better(struct binary *best, struct binary *other)
{
	bool takes_other = is_better(other, best);
	binary_close(takes_other ? best : other);
	return takes_other ? other : best;
}

static bool has_lines(const struct binary *binary)
{
	return binary && image_naming(binary) == NAMING_LINES;
}

// Build trees are full of sources and objects, which need not be opened.
static bool may_be_binary(const FTSENT *entry)
{
	static const char *const others[] = {
		".o", ".a", ".d", ".c", ".h", ".cc", ".cpp", ".hpp", ".rs", ".go", ".dwo"
	};
	const char *ending = strrchr(entry->fts_name, '.');
	for (size_t i = 0; ending && i < COUNT_OF(others); i++)
		if (strcmp(ending, others[i]) == 0)
			return false;
	return entry->fts_info != FTS_D && entry->fts_info != FTS_DP;
}

static struct binary *search_folder(const char *folder, const char *build_id, struct binary *best)
{
	char *roots[] = { (char *)folder, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	if (!walk)
		return best;
	for (FTSENT *entry; !has_lines(best) && (entry = fts_read(walk));)
		if (may_be_binary(entry))
			best = keep_better(best, debug_file_open_matching(entry->fts_path, build_id));
	fts_close(walk);
	return best;
}

static struct binary *find_in_folders(const struct symbols_request *request, const char *build_id)
{
	struct binary *best = NULL;
	for (size_t i = 0; *build_id && i < request->folder_count && !has_lines(best); i++) {
		best = keep_better(best, open_by_build_id(request->folders[i], build_id));
		best = search_folder(request->folders[i], build_id, best);
	}
	return best;
}

// The link's checksum costs a read of the whole file, so it serves only where there is no build id.
static struct binary *open_by_link(const struct binary *binary, const char *before_folder, const char *after_folder)
{
	GElf_Word checksum;
	const char *name = dwelf_elf_gnu_debuglink(binary->elf, &checksum);
	if (!name)
		return NULL;
	const char *slash = strrchr(binary->path, '/');
	char *path = must_format("%s%.*s%s%s", before_folder, slash ? (int)(slash + 1 - binary->path) : 0, binary->path,
				 after_folder, name);
	struct binary *found = open_quietly(path);
	free(path);
	if (found && strcmp(found->build_id, binary->build_id) == 0 && image_naming(found) > image_naming(binary) &&
	    (*binary->build_id || crc32_z(0, found->bytes, found->size_bytes) == checksum))
		return found;
	binary_close(found);
	return NULL;
}

static struct binary *find_beside(const struct binary *binary)
{
	struct binary *found = open_by_link(binary, "", "");
	return found ? found : open_by_link(binary, "", ".debug/");
}

// By build id, or else by the debug link of `binary`, which may be NULL.
static struct binary *find_of_system(const struct binary *binary, const char *build_id)
{
	struct binary *found = open_by_build_id(SYSTEM_FOLDER, build_id);
	return found || !binary ? found : open_by_link(binary, SYSTEM_FOLDER, "");
}

// The client is loaded only when it is wanted, as libdw does: with its HTTP library, it takes longer to load than
// most reports take to make.
static struct binary *find_on_servers(const char *build_id)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	void *library = servers && *servers && is_build_id(build_id) ? dlopen("libdebuginfod.so.1", RTLD_LAZY) : NULL;
	if (!library)
		return NULL;
	void *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(void *, const char *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
	void (*end)(void *) = dlsym(library, "debuginfod_end");
	void *client = begin && find && end ? begin() : NULL;
	if (!client)
		return NULL;
	char *path = NULL;
	int descriptor = find(client, build_id, 0, &path); // A length of 0 says that the id is text.
	end(client);
	if (descriptor < 0)
		return NULL;
	close(descriptor);
	struct binary *found = debug_file_open_matching(path, build_id);
	free(path);
	return found;
}

struct debug_file debug_file_find(const struct symbols_request *request, const struct binary *binary,
				  const char *build_id, bool asks_servers)
{
	if (has_lines(binary))
		return (struct debug_file){ 0 };
	enum naming own = binary ? image_naming(binary) : NAMING_MISSING;
	struct binary *best = find_in_folders(request, build_id);
	if (best && image_naming(best) <= own) {
		binary_close(best);
		best = NULL;
	}
	if (!has_lines(best) && binary)
		best = keep_better(best, find_beside(binary));
	struct binary *of_system = has_lines(best) ? NULL : find_of_system(binary, build_id);
	bool is_of_system = is_better(of_system, best);
	best = keep_better(best, of_system);
	if (best)
		return (struct debug_file){ best,
					    is_of_system && !request->wants_system_lines && !request->is_program };
	return (struct debug_file){ .binary = asks_servers && own < NAMING_SYMBOLS ? find_on_servers(build_id) : NULL };
}

struct binary *debug_file_find_shared(const struct symbols_request *request, const struct binary *binary,
				      const char *name, const char *build_id)
{
	// A relative name counts from the real file, and those under .build-id are often links.
	char *real_path = realpath(binary->path, NULL);
	const char *slash = real_path && *name != '/' ? strrchr(real_path, '/') : NULL;
	char *path = must_format("%.*s%s", slash ? (int)(slash + 1 - real_path) : 0, slash ? real_path : "", name);
	struct binary *found = debug_file_open_matching(path, build_id);
	free(path);
	free(real_path);
	return found ?: find_in_folders(request, build_id) ?: find_of_system(NULL, build_id) ?: find_on_servers(build_id);
}

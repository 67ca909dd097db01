#include "record/modules.h"

#include "base/memory.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "record/code_maps.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

static const char deleted_suffix[] = " (deleted)";

void modules_deinit(struct modules *modules)
{
	vec_each(each, &modules->all) {
		struct module *module = *each;
		binary_close(module->binary);
		if (module->descriptor >= 0)
			close(module->descriptor);
		vec_deinit(&module->frames);
		vec_deinit(&module->variables);
		free(module->path);
		free(module);
	}
	vec_deinit(&modules->all);
	vec_deinit(&modules->generated);
	string_set_deinit(&modules->unentered);
	map_deinit(&modules->by_file);
	map_deinit(&modules->frame_ids);
	map_deinit(&modules->counted_sites);
}

static void supply_zeros(int number, siginfo_t *fault, void *context)
{
	(void)context;
	size_t page_bytes = getpagesize();
	char *page = (char *)fault->si_addr - (uintptr_t)fault->si_addr % page_bytes;
	if (fault->si_code != BUS_ADRERR || mmap(page, page_bytes, PROT_READ | PROT_WRITE,
						 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
		signal(number, SIG_DFL);
		raise(number);
	}
}

void modules_survive_truncation(void)
{
	sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = supply_zeros, .sa_flags = SA_SIGINFO }, NULL);
}

// A name by which the recorder can reach a mapped file.
struct route {
	char path[PATH_MAX + 64];
	struct stat status;
};

static bool leads_to_file(struct route *route)
{
	return stat(route->path, &route->status) == 0 && S_ISREG(route->status.st_mode);
}

// An overlay may put the number of its layer into the high bits.
static bool leads_to_inode(struct route *route, const struct tracker_mapping *mapping)
{
	return leads_to_file(route) && (!mapping->inode || (uint32_t)route->status.st_ino == (uint32_t)mapping->inode);
}

// The path may belong to another mount namespace, or by now to another file, so the inode decides.
static bool find_route(struct route *route, const struct lineage *lineage, const struct tracker_mapping *mapping)
{
	int32_t pid = lineage->pids[0];
	snprintf(route->path, sizeof route->path, "%s", mapping->path);
	if (mapping->inode && leads_to_inode(route, mapping))
		return true;
	for (size_t i = 0; i < COUNT_OF(lineage->pids) && lineage->pids[i]; i++) {
		snprintf(route->path, sizeof route->path, "/proc/%d/root%s", lineage->pids[i], mapping->path);
		if (leads_to_inode(route, mapping))
			return true;
	}
	if (!mapping->inode) {
		snprintf(route->path, sizeof route->path, "%s", mapping->path);
		return leads_to_file(route);
	}
	snprintf(route->path, sizeof route->path, "/proc/%d/exe", pid);
	if (leads_to_inode(route, mapping))
		return true;
	// Only a privileged recorder may follow these links.
	snprintf(route->path, sizeof route->path, "/proc/%d/map_files/%lx-%lx", pid, mapping->live_address,
		 mapping->live_address + mapping->size_bytes);
	if (leads_to_inode(route, mapping))
		return true;
	// A file that an overlay has copied to its upper layer shows its old inode, but is mapped by the new one.
	struct statfs system;
	snprintf(route->path, sizeof route->path, "/proc/%d/root%s", pid, mapping->path);
	return leads_to_file(route) && statfs(route->path, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC;
}

// A file that is overwritten in place keeps its inode.
static uint64_t version_of(const struct stat *status)
{
	return map_hash(map_hash(status->st_mtim.tv_sec, status->st_mtim.tv_nsec), status->st_size);
}

static void open_binary(struct module *module, const struct route *route)
{
	module->version = version_of(&route->status);
	module->descriptor = open(route->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	// A file that is not ELF leaves the module without a binary, which the trace reports if it matters.
	if (module->descriptor >= 0)
		error_destroy(binary_open_descriptor(module->descriptor, module->path, &module->binary));
}

static bool is_intact(const struct module *module)
{
	struct stat status;
	return module->descriptor < 0 ||
	       (fstat(module->descriptor, &status) == 0 && version_of(&status) == module->version);
}

static struct module *create_module(const char *path, const struct route *route)
{
	struct module *module = must_calloc(1, sizeof *module);
	module->path = must_strdup(path);
	module->descriptor = -1;
	size_t length = strlen(path), suffix_length = strlen(deleted_suffix);
	if (length > suffix_length && strcmp(path + length - suffix_length, deleted_suffix) == 0)
		module->path[length - suffix_length] = '\0';
	module->is_runtime = strncmp(basename(module->path), "libtaut-", strlen("libtaut-")) == 0;
	if (route)
		open_binary(module, route);
	else if (strcmp(path, "[vdso]") == 0)
		error_destroy(binary_open_vdso(&module->binary));
	return module;
}

static bool is_generated_code(const char *path)
{
	if (strcmp(path, "[vdso]") == 0)
		return false;
	return path[0] != '/' || strcmp(path, "//anon") == 0 || strncmp(path, "/dev/zero", strlen("/dev/zero")) == 0;
}

struct module *modules_find(struct modules *modules, const struct lineage *lineage,
			    const struct tracker_mapping *mapping)
{
	if (is_generated_code(mapping->path))
		return NULL;
	struct route route;
	bool has_route = mapping->path[0] == '/' && find_route(&route, lineage, mapping);
	uint64_t file = (uint32_t)(has_route ? route.status.st_ino : mapping->inode);
	for (const char *at = mapping->path; *at; at++)
		file = map_hash(file, (unsigned char)*at);
	uint64_t version = has_route ? version_of(&route.status) : 0;

	uint64_t known = map_get(&modules->by_file, file, version);
	if (known)
		return modules->all.items[known - 1];
	vec_push(&modules->all, create_module(mapping->path, has_route ? &route : NULL));
	(*vec_last(&modules->all))->number = (uint32_t)modules->all.count;
	map_set(&modules->by_file, file, version, modules->all.count);
	// A process that maps the file just before it is deleted gets the version seen last.
	map_set(&modules->by_file, file, 0, modules->all.count);
	return *vec_last(&modules->all);
}

struct module *modules_find_code_map(struct modules *modules, int32_t pid, struct module **known)
{
	char path[32];
	int descriptor = *known ? -1 : code_map_open(pid, path);
	if (descriptor < 0)
		return *known;
	struct module *module = *known = create_module(path, NULL);
	module->descriptor = descriptor;
	module->is_code_map = module->is_program = true;
	module->is_python = code_map_is_python(descriptor);
	vec_push(&modules->all, module);
	module->number = (uint32_t)modules->all.count;
	return module;
}

void modules_mark_program(struct modules *modules, struct module *module)
{
	if (module->is_program)
		return;
	module->is_program = true;
	if (!module->binary)
		return;
	if (binary_is_go(module->binary))
		sink_note(&modules->sink, "%s is a Go program: its goroutines, channels and locks are not recorded",
			  basename(module->path));
	else if (binary_is_static(module->binary))
		sink_note(&modules->sink,
			  "%s is linked statically: its locks, pipes and other waits are not recorded; link it "
			  "dynamically to see them",
			  basename(module->path));
}

void modules_add_unentered(struct modules *modules, const char *path)
{
	enum {
		MAX_UNENTERED = 8
	};
	if (modules->unentered.texts.count < MAX_UNENTERED)
		string_set_intern(&modules->unentered, path);
}

static void note_unentered(struct modules *modules, const char *path)
{
	vec_each(each, &modules->all) {
		const struct module *module = *each;
		if (module->is_program && module->binary && binary_is_static(module->binary) &&
		    strcmp(basename(module->path), basename(path)) == 0)
			return;
	}
	sink_note(&modules->sink,
		  "%s ran without taut's runtime, so its locks, pipes and other waits are not recorded, nor those of "
		  "what it started: it is static, setuid, 32-bit or not built for glibc, has too little address space, "
		  "or cannot read libtaut-runtime.so",
		  path);
}

uint32_t modules_id(struct modules *modules, struct module *module)
{
	if (!module)
		return 0;
	if (module->id)
		return module->id;
	module->id = ++modules->defined_count;
	struct record_module definition = {
		.id = module->id,
		.path = module->path,
		.build_id = module->binary ? binary_build_id(module->binary) : "",
		.is_program = module->is_program,
	};
	sink_put(&modules->sink, &(struct record){ .kind = RECORD_MODULE, .module = definition });
	return module->id;
}

uint32_t modules_frame(struct modules *modules, struct module *module, uint64_t elf_address, bool is_caller)
{
	uint32_t module_id = modules_id(modules, module);
	size_t known_count = modules->frame_ids.count;
	uint32_t id = map_number(&modules->frame_ids, module_id, elf_address);
	if (id <= known_count)
		return id;

	struct record_frame frame = { .id = id, .module = module_id, .address = elf_address };
	if (module && module->binary && !is_caller)
		frame.hint = binary_hint(module->binary, elf_address);
	if (module && (module->binary || module->is_code_map))
		vec_push(&module->frames, (struct symbols_address){ id, elf_address });
	sink_put(&modules->sink, &(struct record){ .kind = RECORD_FRAME, .frame = frame });
	return id;
}

static struct module *find_generated(struct modules *modules, const char *path)
{
	vec_each(module, &modules->generated)
		if (strcmp((*module)->path, path) == 0)
			return *module;
	struct module *module = create_module(path, NULL);
	module->is_generated = true;
	module->is_program = strcmp(path, JDK_MODULE) != 0;
	vec_push(&modules->all, module);
	vec_push(&modules->generated, module);
	module->number = (uint32_t)modules->all.count;
	return module;
}

uint32_t modules_named_frame(struct modules *modules, const char *path, uint64_t address, struct record_symbol symbol)
{
	struct record_frame frame = { .module = modules_id(modules, find_generated(modules, path)),
				      .address = address };
	symbol.frame = frame.id = map_number(&modules->frame_ids, UINT64_MAX, modules->frame_ids.count);
	sink_put(&modules->sink, &(struct record){ .kind = RECORD_FRAME, .frame = frame });
	sink_put(&modules->sink, &(struct record){ .kind = RECORD_SYMBOL, .symbol = symbol });
	return (uint32_t)frame.id;
}

void modules_add_variable(struct modules *modules, const struct record_object *object)
{
	vec_each(module, &modules->all)
		if ((*module)->id == object->module)
			vec_push(&(*module)->variables, (struct symbols_address){ object->id, object->address });
}

struct naming_job {
	struct modules *modules;
	const char *const *folders;
	size_t folder_count, done_count;
	pthread_mutex_t lock; // Guards the sink and `done_count`.
};

static void put_name(void *context, const struct record *record)
{
	struct naming_job *job = context;
	pthread_mutex_lock(&job->lock);
	sink_put(&job->modules->sink, record);
	pthread_mutex_unlock(&job->lock);
}

static void name_module(void *context, size_t index)
{
	struct naming_job *job = context;
	const struct module *module = job->modules->all.items[index];
	if (module->id && module->binary && is_intact(module)) {
		symbols_name(&(struct symbols_request){
			.module = module->id,
			.binary = module->binary,
			.path = module->path,
			.build_id = binary_build_id(module->binary),
			.folders = job->folders,
			.folder_count = job->folder_count,
			.is_program = module->is_program,
			.frames = module->frames.items,
			.frame_count = module->frames.count,
			.variables = module->variables.items,
			.variable_count = module->variables.count,
			.put = put_name,
			.context = job,
		});
	} else if (module->is_code_map) {
		FILE *file = fdopen(fcntl(module->descriptor, F_DUPFD_CLOEXEC, 0), "r");
		if (file) {
			code_map_name(file, module->frames.items, module->frames.count,
				      &(struct sink){ put_name, job });
			fclose(file);
		}
	} else if (module->id && !module->is_generated) {
		const char *advice = "keep the file readable and unchanged while it is recorded";
		put_name(job,
			 &(struct record){ .kind = RECORD_NAMING, .naming = { module->id, NAMING_MISSING, advice } });
	}
	pthread_mutex_lock(&job->lock);
	progress_announce("naming functions", (double)++job->done_count / (double)job->modules->all.count);
	pthread_mutex_unlock(&job->lock);
}

void modules_name(struct modules *modules, const char *const *folders, size_t folder_count)
{
	vec_each(path, &modules->unentered.texts)
		note_unentered(modules, *path);
	struct naming_job job = { modules, folders, folder_count, .lock = PTHREAD_MUTEX_INITIALIZER };
	parallel_for(modules->all.count, name_module, &job);
}

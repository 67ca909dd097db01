#include "base/memory.h"
#include "symbols/image.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static struct binary *binary_create(const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, start_libelf);
	struct binary *binary = must_calloc(1, sizeof *binary);
	binary->path = must_strdup(path);
	return binary;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	elf_end(binary->elf);
	vec_deinit(&binary->segments);
	vec_deinit(&binary->eh_frame_index);
	vec_deinit(&binary->debug_frame_index);
	vec_deinit(&binary->roots);
	free(binary->copy);
	free(binary->build_id);
	free(binary->path);
	free(binary);
}

static void read_notes(struct binary *binary, Elf_Data *data)
{
	GElf_Nhdr note;
	size_t name_at;
	size_t content_at;
	for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &name_at, &content_at));) {
		const uint8_t *bytes = data->d_buf;
		if (note.n_namesz < 3 || note.n_namesz > 4)
			continue;
		if (note.n_type == NT_GNU_BUILD_ID && memcmp(bytes + name_at, "GNU", 3) == 0 && !binary->build_id)
			binary->build_id = image_build_id_text(bytes + content_at, note.n_descsz);
		binary->is_go |= memcmp(bytes + name_at, "Go", 3) == 0;
	}
}

// A debug file's segments may describe bytes that it lacks, so sections come first. Some files have only segments.
static void read_identity(struct binary *binary)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = image_next_section(binary, section, SHT_NOTE, &header));)
		read_notes(binary, elf_getdata(section, NULL));
	vec_each(segment, &binary->segments)
		if (segment->p_type == PT_NOTE && !binary->header.e_shnum)
			read_notes(binary,
				   elf_getdata_rawchunk(binary->elf, (int64_t)segment->p_offset, segment->p_filesz,
							segment->p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
	if (!binary->build_id)
		binary->build_id = must_strdup("");
	binary->is_go |= image_section(binary, ".go.buildinfo", NULL) != NULL;
}

static struct error *finish_opening(struct binary *binary, struct binary **result)
{
	if (!gelf_getehdr(binary->elf, &binary->header) || binary->header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    binary->header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    !(binary->bytes = (const uint8_t *)elf_rawfile(binary->elf, &binary->size_bytes))) {
		struct error *error = error_create("%s is not a 64-bit little-endian ELF file", binary->path);
		binary_close(binary);
		return error;
	}
	elf_cntl(binary->elf, ELF_C_FDDONE);
	GElf_Phdr segment;
	for (int i = 0; i < binary->header.e_phnum && gelf_getphdr(binary->elf, i, &segment); i++)
		vec_push(&binary->segments, segment);
	read_identity(binary);
	*result = binary;
	return NULL;
}

struct error *binary_open_descriptor(int descriptor, const char *path, struct binary **binary)
{
	*binary = NULL;
	struct stat status;
	if (fstat(descriptor, &status) != 0)
		return error_from_errno(errno, "cannot read %s", path);
	if (!S_ISREG(status.st_mode))
		return error_create("%s is not a regular file", path);
	struct binary *opened = binary_create(path);
	opened->status = status;
	opened->elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
	return finish_opening(opened, binary);
}

struct error *binary_open(const char *path, struct binary **binary)
{
	*binary = NULL;
	// Paths come from traces too, and merely opening a device or a FIFO can block or have effects.
	struct stat status;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return error_create("%s is not a regular file", path);
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (descriptor < 0)
		return error_from_errno(errno, "cannot open %s", path);
	struct error *error = binary_open_descriptor(descriptor, path, binary);
	close(descriptor);
	return error;
}

struct error *binary_open_memory(const void *image, size_t size_bytes, const char *path, struct binary **binary)
{
	*binary = NULL;
	struct binary *opened = binary_create(path);
	opened->copy = memcpy(must_calloc(size_bytes + 1, 1), image, size_bytes);
	opened->elf = elf_memory(opened->copy, size_bytes);
	return finish_opening(opened, binary);
}

struct error *binary_open_vdso(struct binary **binary)
{
	*binary = NULL;
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
	if (!header)
		return error_create("this process has no vDSO");
	// The kernel maps the whole file, which ends with its section headers.
	return binary_open_memory(header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize, VDSO_PATH,
				  binary);
}

const char *binary_build_id(const struct binary *binary)
{
	return binary->build_id;
}

bool binary_is_static(const struct binary *binary)
{
	if (image_segment(binary, PT_INTERP))
		return false;
	const GElf_Phdr *dynamic = image_segment(binary, PT_DYNAMIC);
	if (binary->header.e_type == ET_EXEC || !dynamic)
		return binary->header.e_type == ET_EXEC;
	// Only this flag tells a static position-independent program from a library or from the loader.
	for (struct cursor entries = image_bytes_at(binary, dynamic->p_vaddr);;) {
		uint64_t tag = cursor_u64(&entries);
		uint64_t value = cursor_u64(&entries);
		if (tag == DT_NULL || tag == DT_FLAGS_1)
			return tag == DT_FLAGS_1 && (value & DF_1_PIE);
	}
}

bool binary_is_go(const struct binary *binary)
{
	return binary->is_go;
}

// The mapping starts at a page boundary, which may lie within the segment before the executable one: lld does not pad
// segments in the file.
bool binary_load_bias(const struct binary *binary, uint64_t live_address, uint64_t offset_bytes, uint64_t *bias_bytes)
{
	vec_each(segment, &binary->segments) {
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
		    offset_bytes < segment->p_offset + segment->p_filesz) {
			*bias_bytes = live_address - (segment->p_vaddr + offset_bytes - segment->p_offset);
			return true;
		}
	}
	return false;
}

bool binary_contains(const struct binary *binary, uint64_t elf_address)
{
	vec_each(segment, &binary->segments)
		if (segment->p_type == PT_LOAD && elf_address - segment->p_vaddr < segment->p_memsz)
			return true;
	return false;
}

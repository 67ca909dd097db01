#include "runtime/stdio_hooks.h"

#include "runtime/descriptors.h"
#include "runtime/system_call.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/futex.h>
#include <sys/auxv.h>

enum {
	TABLE_SLOTS = 21 // As in glibc's struct _IO_jump_t.
};

static ssize_t (*glibc_read)(FILE *, void *, ssize_t);
static ssize_t (*glibc_write)(FILE *, const void *, ssize_t);
static int (*glibc_close)(FILE *);

static ssize_t hooked_read(FILE *stream, void *buffer, ssize_t size_bytes)
{
	struct wait wait;
	descriptor_wait_begin(&wait, CALL_READ, stream->_fileno, (uintptr_t)__builtin_return_address(0));
	return wait_end_with_count(&wait, glibc_read(stream, buffer, size_bytes));
}

static ssize_t hooked_write(FILE *stream, const void *buffer, ssize_t size_bytes)
{
	struct wait wait;
	descriptor_wait_begin(&wait, CALL_WRITE, stream->_fileno, (uintptr_t)__builtin_return_address(0));
	ssize_t written_bytes = glibc_write(stream, buffer, size_bytes);
	// On failure it returns what it had written by then.
	wait_end(&wait, written_bytes > 0 || !size_bytes ? STATUS_OK : status_of_error(errno),
		 written_bytes > 0 ? (uint64_t)written_bytes : 0, 0);
	return written_bytes;
}

static int hooked_close(FILE *stream)
{
	descriptor_closing(stream->_fileno, (uintptr_t)__builtin_return_address(0));
	return glibc_close(stream);
}

// Some builds of glibc keep the tables among its variables, and others in memory that is read-only after loading.
// Having the kernel OR a word with zero tells which, and changes nothing.
static bool is_writable(void *word)
{
	return system_call(SYS_futex, word, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
			   FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

static bool replace(void **table, void *original, void *hook)
{
	for (void **slot = table; table && original && slot < table + TABLE_SLOTS; slot++) {
		if (*slot != original)
			continue;
		uintptr_t page_bytes = getauxval(AT_PAGESZ), page = (uintptr_t)slot & -page_bytes;
		bool is_protected = !is_writable(slot);
		if (is_protected && system_call(SYS_mprotect, page, page_bytes, PROT_READ | PROT_WRITE) < 0)
			return false;
		*slot = hook;
		if (is_protected)
			system_call(SYS_mprotect, page, page_bytes, PROT_READ);
		return true;
	}
	return false;
}

static bool hook_table(void **table)
{
	bool reads = replace(table, (void *)glibc_read, (void *)hooked_read);
	bool writes = replace(table, (void *)glibc_write, (void *)hooked_write);
	replace(table, (void *)glibc_close, (void *)hooked_close);
	return reads && writes;
}

bool stdio_hooks_install(void)
{
	glibc_read = dlsym(RTLD_NEXT, "_IO_file_read");
	glibc_write = dlsym(RTLD_NEXT, "_IO_file_write");
	glibc_close = dlsym(RTLD_NEXT, "_IO_file_close");
	hook_table(dlsym(RTLD_NEXT, "_IO_wfile_jumps"));
	return hook_table(dlsym(RTLD_NEXT, "_IO_file_jumps"));
}

static void **_Atomic popen_table;

// A stream's table is named just after it.
static void **table_of(FILE *stream)
{
	return *(void ***)(stream + 1);
}

void stdio_hooks_install_for(FILE *stream)
{
	if (!atomic_exchange(&popen_table, table_of(stream)))
		hook_table(table_of(stream));
}

bool stdio_is_from_popen(FILE *stream)
{
	return table_of(stream) == popen_table;
}

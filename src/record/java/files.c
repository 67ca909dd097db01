#include "record/java/files.h"

#include "base/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct cursor file_map(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *path = must_vformat(format, arguments);
	va_end(arguments);
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	free(path);
	if (descriptor < 0)
		return (struct cursor){ 0 };
	struct stat status;
	// Some lie in /tmp, where anybody may have put one.
	void *bytes = fstat(descriptor, &status) == 0 && status.st_uid == geteuid()
			      ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, descriptor, 0)
			      : MAP_FAILED;
	close(descriptor);
	return bytes == MAP_FAILED ? (struct cursor){ 0 } : cursor_over(bytes, (size_t)status.st_size);
}

void file_unmap(struct cursor file)
{
	if (file.next)
		munmap((void *)file.next, file.left_bytes);
}

const char *cursor_zero_ended(struct cursor *cursor)
{
	size_t length = cursor->left_bytes ? strnlen((const char *)cursor->next, cursor->left_bytes) : 0;
	return (const char *)cursor_take(cursor, length + 1) ?: "";
}

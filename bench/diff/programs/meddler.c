// Preloaded into a real program, stands for a new version of a library that it uses. MEDDLE says what that does.
#include "plant.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *meddle = "";
static pthread_mutex_t audit_mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile uint64_t digest;

__attribute__((constructor)) static void choose(void)
{
	meddle = getenv("MEDDLE") ? getenv("MEDDLE") : "";
}

FUNCTION void scan_input(const unsigned char *bytes, size_t count)
{
	uint64_t sum = 0;
	for (size_t i = 0; i < 4 * count; i++)
		sum = mix(sum + bytes[i / 4]);
	digest = sum;
}

FUNCTION void audit_reply(void)
{
	pthread_mutex_lock(&audit_mutex);
	for (int i = 0; i < 4000; i++)
		digest = mix(digest);
	pthread_mutex_unlock(&audit_mutex);
}

FUNCTION void throttle(size_t size_bytes)
{
	if (usleep((useconds_t)(size_bytes / 16)) != 0)
		digest++;
}

size_t fread(void *buffer, size_t size, size_t count, FILE *file)
{
	size_t (*next)(void *, size_t, size_t, FILE *) = dlsym(RTLD_NEXT, "fread");
	size_t got = next(buffer, size, count, file);
	if (strcmp(meddle, "scan") == 0)
		scan_input(buffer, got * size);
	return got;
}

ssize_t read(int descriptor, void *buffer, size_t size_bytes)
{
	ssize_t (*next)(int, void *, size_t) = dlsym(RTLD_NEXT, "read");
	ssize_t got = next(descriptor, buffer, size_bytes);
	if (got > 0 && strcmp(meddle, "throttle") == 0)
		throttle((size_t)got);
	return got;
}

ssize_t sendmsg(int descriptor, const struct msghdr *message, int flags)
{
	ssize_t (*next)(int, const struct msghdr *, int) = dlsym(RTLD_NEXT, "sendmsg");
	if (strcmp(meddle, "audit") == 0)
		audit_reply();
	return next(descriptor, message, flags);
}

/* Calls that fail must fail in the same way, even where a lock is free or a pointer is null. */
#include "common.h"
#include <linux/futex.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#define SHOW(call) do { errno = 0; long result = (call); dprintf(1, "%s: %ld, %d\n", #call, result, errno); } while (0)

static void *wait_cancelled(void *tokens) {
    pthread_cancel(pthread_self());
    sem_wait(tokens);
    return NULL;
}

int main(void) {
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
    struct timespec bad = {0, -1}, past = {1, 0};
    void *volatile null = NULL, *volatile unmapped = (void *)4096;
    sem_t tokens;
    int word = 0;
    sem_init(&tokens, 0, 2);
    SHOW(pthread_mutex_clocklock(&mutex, CLOCK_BOOTTIME, &past));
    SHOW(pthread_mutex_timedlock(&mutex, &bad));
    SHOW(pthread_mutex_timedlock(&mutex, &bad));
    SHOW(pthread_rwlock_timedrdlock(&rwlock, &bad));
    SHOW(pthread_rwlock_wrlock(&rwlock));
    SHOW(pthread_rwlock_rdlock(&rwlock));
    SHOW(sem_timedwait(&tokens, &bad));
    SHOW(sem_timedwait(&tokens, &past));
    SHOW(join(start(wait_cancelled, &tokens)) == PTHREAD_CANCELED);
    SHOW(pthread_join(pthread_self(), NULL));
    SHOW(nanosleep(&bad, NULL));
    SHOW(nanosleep(null, NULL));
    SHOW(nanosleep(unmapped, NULL));
    SHOW(poll(null, 1, 0));
    SHOW(poll(unmapped, 1, 0));
    SHOW(select(1, unmapped, NULL, NULL, NULL));
    SHOW(syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, unmapped, NULL, 1));
    SHOW(readv(0, null, 1));
    SHOW(read(1000, &word, 1));
    SHOW(open(null, O_RDONLY));
    SHOW(connect(0, null, 0));
    SHOW(dup2(1000, 1));
    SHOW(waitpid(-1, NULL, WNOHANG));
    SHOW(execve(null, (char *[]){"x", NULL}, NULL));
    SHOW(execvp("", (char *[]){"x", NULL}));
    SHOW(execv("/", (char *[]){"x", NULL}));
    hot();
    ok();
}

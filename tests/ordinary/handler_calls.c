/* A fast timer's handler makes wrapped calls, and leaves by longjmp, while the thread is in wrapped calls itself. */
#include "common.h"
#include <setjmp.h>
#include <sys/time.h>

static sem_t posts;
static int ends[2];
static sigjmp_buf away;
static volatile sig_atomic_t ticks, may_jump;

static void tick(int sig) {
    int saved = errno;
    ticks += sig == SIGALRM;
    CHECK(sem_post(&posts) == 0 && write(ends[1], "x", 1) == 1);
    errno = saved;
    if (may_jump && ticks % 4 == 0) may_jump = 0, siglongjmp(away, 1);
}

int main(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static char bytes[65536];
    CHECK(sem_init(&posts, 0, 0) == 0 && pipe(ends) == 0 && signal(SIGALRM, tick) != SIG_ERR);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL) == 0);
    sigsetjmp(away, 1);
    while (ticks < 600) {
        CHECK(pthread_mutex_lock(&lock) == 0 && pthread_mutex_unlock(&lock) == 0);
        may_jump = 1;
        for (int i = 0; i < 50; i++) CHECK(write(-1, "", 1) == -1 && sched_yield() == 0);
        may_jump = 0;
    }
    int count;
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL) == 0 && sem_getvalue(&posts, &count) == 0);
    CHECK(count == ticks && read(ends[0], bytes, sizeof bytes) == ticks);
    hot();
    ok();
}

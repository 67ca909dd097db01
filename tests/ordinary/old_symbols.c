/* Built long ago: its condition variable is one pointer, and what lies beside it must stay untouched. */
#include "common.h"

#ifdef __x86_64__
__asm__(".symver pthread_cond_init, pthread_cond_init@GLIBC_2.2.5");
__asm__(".symver pthread_cond_wait, pthread_cond_wait@GLIBC_2.2.5");
__asm__(".symver pthread_cond_signal, pthread_cond_signal@GLIBC_2.2.5");
#endif

static union { pthread_cond_t cond; long words[6]; } old = {.words = {0, 7, 7, 7, 7, 7}};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int done;

static void *work(void *arg) {
    hot();
    pthread_mutex_lock(&lock);
    done = 1;
    CHECK(pthread_cond_signal(&old.cond) == 0 && pthread_mutex_unlock(&lock) == 0);
    return arg;
}

int main(void) {
    CHECK(pthread_cond_init(&old.cond, NULL) == 0 && pthread_mutex_lock(&lock) == 0);
    pthread_t worker = start(work, NULL);
    while (!done) CHECK(pthread_cond_wait(&old.cond, &lock) == 0);
    pthread_mutex_unlock(&lock);
    join(worker);
    for (int i = 1; i < 6; i++) dprintf(1, "%ld\n", old.words[i]);
    ok();
}

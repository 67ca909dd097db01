/* Has timers of its own on real-time signals and on a thread of glibc's, and execs from its second thread. */
#include "common.h"

static volatile sig_atomic_t ticks, calls;
static void tick(int sig) { ticks += sig == SIGRTMAX; }
static void call(union sigval value) { calls += value.sival_int; }
static void *replace(void *path) { execl(path, path, "again", (char *)NULL); return NULL; }

int main(int argc, char **argv) {
    if (argc > 1) return hot(), ok(), 0;
    timer_t by_signal, by_thread;
    struct itimerspec every = {{0, 20 * MS}, {0, 20 * MS}};
    for (int sig = SIGRTMIN; sig <= SIGRTMAX; sig++) CHECK(signal(sig, tick) == SIG_DFL);
    CHECK(!timer_create(CLOCK_PROCESS_CPUTIME_ID, &(struct sigevent){.sigev_signo = SIGRTMAX}, &by_signal));
    struct sigevent notice = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = call, .sigev_value = {1}};
    CHECK(!timer_create(CLOCK_MONOTONIC, &notice, &by_thread));
    CHECK(!timer_settime(by_signal, 0, &every, NULL) && !timer_settime(by_thread, 0, &every, NULL));
    hot();
    while (!calls) usleep(1000);
    CHECK(!timer_delete(by_signal) && !timer_delete(by_thread) && ticks >= 2 && ticks <= 20);
    start(replace, argv[0]);
    for (;;) pause();
}

/* Forks behind glibc's back, as sandboxes do, and locks in both processes. */
#include "common.h"
#include <sched.h>
#include <sys/syscall.h>

static int churn(void *arg) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    for (int i = 0; i < 20000; i++) CHECK(pthread_mutex_lock(&lock) == 0 && pthread_mutex_unlock(&lock) == 0);
    return arg != NULL;
}

int main(void) {
    static _Alignas(16) char stack[65536];
    churn(NULL);
    pid_t first = clone(churn, stack + sizeof stack, SIGCHLD, NULL), second = syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (second == 0) hot(), _exit(churn(NULL));
    churn(NULL);
    CHECK(exit_code(first) == 0 && exit_code(second) == 0);
    ok();
}

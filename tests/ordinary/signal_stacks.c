/* Sets, uses and removes signal stacks, among them one too small for any handler; works on a tiny coroutine stack. */
#include "common.h"
#include <ucontext.h>

static char roomy[65536], cramped[8192];
static void on_signal(int sig) {
    char here;
    CHECK(sig == SIGUSR1 && &here > roomy && &here < roomy + sizeof roomy);
}

int main(void) {
    stack_t old;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    CHECK(sigaltstack(&(stack_t){.ss_sp = roomy, .ss_size = sizeof roomy}, &old) == 0 && old.ss_flags == SS_DISABLE);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && *(long *)&action.sa_mask == 0);
    if (sigaltstack(&(stack_t){.ss_sp = cramped, .ss_size = 2048}, NULL) == 0) hot();
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    CHECK(sigaltstack(NULL, &old) == 0 && old.ss_flags == SS_DISABLE && old.ss_sp == NULL);

    long page = getpagesize();
    char *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static ucontext_t home, task;
    CHECK(mprotect(pages + page, page, PROT_READ | PROT_WRITE) == 0 && getcontext(&task) == 0 && now(CLOCK_MONOTONIC));
    task.uc_stack = (stack_t){.ss_sp = pages + page, .ss_size = 1024};
    task.uc_link = &home;
    makecontext(&task, hot, 0);
    CHECK(swapcontext(&home, &task) == 0);
    ok();
}

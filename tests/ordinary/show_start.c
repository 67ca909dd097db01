/* Prints what it was started with: environment, descriptors, signals, and whether its loader complained. */
#include "common.h"
#include <elf.h>

int main(int argc, char **argv, char **env) {
    size_t count = 0, bytes = 0;
    for (; env[count]; count++) bytes += strlen(env[count]) * (count + 1);
    dprintf(1, "%d arguments, %zu variables, checksum %zu, first descriptor %d\n", argc, count, bytes, dup(1));
    long page = 0;
    for (Elf64_auxv_t *entry = (void *)(env + count + 1); entry->a_type != AT_NULL; entry++)
        if (entry->a_type == AT_PAGESZ) page = entry->a_un.a_val;
    CHECK(page == getpagesize());
    sigset_t mask;
    stack_t stack;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    for (int sig = 1; sig < NSIG; sig++) {
        struct sigaction action = {0};
        sigaction(sig, NULL, &action);
        if (sigismember(&mask, sig) > 0 || action.sa_handler != SIG_DFL) dprintf(1, "signal %d\n", sig);
    }
    if (argv[1]) hot();
    ok();
}

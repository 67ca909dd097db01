/* Gives up every system call that it does not need, on pain of death. With "strict", nearly all of them. */
#include "common.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ALLOW(call) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

int main(int argc, char **argv) {
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), ALLOW(SYS_read), ALLOW(SYS_write),
                                  ALLOW(SYS_exit), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    int ends[2];
    char byte;
    hot();
    CHECK(pipe(ends) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    /* The strict mode is refused to a process that has a filter already. */
    if (argc < 2 || strcmp(argv[1], "strict") || prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
        CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
    for (int i = 0; i < 20000; i++) {
        CHECK(pthread_mutex_lock(&lock) == 0 && pthread_mutex_unlock(&lock) == 0);
        CHECK(write(ends[1], "x", 1) == 1 && read(ends[0], &byte, 1) == 1);
    }
    ok();
    syscall(SYS_exit, 0);
}

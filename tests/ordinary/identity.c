/* Changes its ids while other threads compute, which glibc does by a signal to each; then, as root, gives up its
   privileges or its view of the files, and starts another program. */
#include "common.h"
#include <grp.h>

static _Atomic int done;
static void *work(void *arg) { hot(); done = 1; return arg; }

int main(int argc, char **argv) {
    CHECK(argc == 3 && dup2(1, 2) == 2);
    pthread_t worker = start(work, NULL);
    while (!done) CHECK(setuid(getuid()) == 0 && usleep(1000) == 0);
    join(worker);
    if (getuid() == 0 && !strcmp(argv[1], "user")) CHECK(setgid(65534) == 0 && setuid(65534) == 0);
    if (getuid() == 0 && !strcmp(argv[1], "effective")) CHECK(seteuid(65534) == 0);
    if (getuid() == 0 && !strcmp(argv[1], "root")) CHECK(chroot(".") == 0);
    execv(argv[2], argv + 2);
    CHECK(!"exec returned");
}

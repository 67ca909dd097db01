/* Starts the command given in every way there is, with standard error sent to standard output. */
#include "common.h"
#include <spawn.h>
#include <sys/syscall.h>

static void replace(int way, char **command) {
    if (way == 0) execv(command[0], command);
    if (way == 1) execlp(command[0], command[0], command[1], (char *)NULL);
    if (way == 2) fexecve(open(command[0], O_RDONLY | O_CLOEXEC), command, environ);
    if (way == 3) execve(command[0], command, NULL);
    if (way == 4) syscall(SYS_execve, command[0], command, environ);
    _exit(126);
}

int main(int argc, char **argv) {
    CHECK(argc > 1 && dup2(1, 2) == 2);
    for (int i = 0; getenv("VARIABLES") && i < atoi(getenv("VARIABLES")); i++) {
        char name[32];
        snprintf(name, sizeof name, "FILLER_%d", i);
        CHECK(setenv(name, "some value that takes a little room", 1) == 0);
    }
    pid_t child;
    for (int way = 0; way < 5; way++) {
        if (way % 2) { if ((child = vfork()) == 0) replace(way, argv + 1); }
        else if ((child = way ? _Fork() : fork()) == 0) replace(way, argv + 1);
        CHECK(exit_code(child) == 0);
    }
    CHECK(posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ) == 0 && exit_code(child) == 0);
    CHECK(system(argv[1]) == 0);
    char line[200];
    FILE *output = popen(argv[1], "r");
    while (fgets(line, sizeof line, output)) dprintf(1, "read %s", line);
    CHECK(pclose(output) == 0 && !getenv("TAUT_RUNTIME"));
    hot();
    ok();
}

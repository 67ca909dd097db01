/* Uses up every descriptor that it may have, and goes on making threads and processes. */
#include "common.h"
#include <sys/resource.h>

static void *work(void *arg) { hot(); return arg; }

int main(void) {
    int count = 0;
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){16, 16}) == 0);
    while (open("/dev/null", O_RDONLY | O_CLOEXEC) >= 0) count++;
    dprintf(1, "opened %d\n", count);
    join(start(work, NULL));
    CHECK(system("exit 3") == 3 << 8);
    ok();
}

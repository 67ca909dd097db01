/* system and popen keep their promises about signals, statuses and cancellation. */
#include "common.h"

static void on_interrupt(int sig) { _exit(90 + sig); }
static void *run_long(void *arg) { CHECK(system("exec sleep 30") == -2); return arg; }
static void *run_many(void *arg) {
    for (int i = 0; i < 10; i++) CHECK(pclose(popen("exit 3", "r")) == 3 << 8 && system("exit 4") == 4 << 8);
    return arg;
}

int main(void) {
    CHECK(signal(SIGINT, on_interrupt) != SIG_ERR && system(NULL) != 0);
    CHECK(system("kill -INT $PPID") == 0 && WTERMSIG(system("kill -INT $$")) == SIGINT);
    CHECK(system("./missing 2>/dev/null") == 127 << 8 && popen("true", "x") == NULL && errno == EINVAL);
    pthread_t a = start(run_many, NULL), b = start(run_many, NULL), slow = start(run_long, NULL);
    hot();
    CHECK(pthread_cancel(slow) == 0 && join(slow) == PTHREAD_CANCELED && !join(a) && !join(b));
    CHECK(signal(SIGINT, SIG_DFL) == on_interrupt && wait(NULL) == -1 && !getenv("LD_PRELOAD"));
    FILE *input = popen("cat", "w");
    CHECK(fputs("through cat\n", input) >= 0 && pclose(input) == 0);
    ok();
}

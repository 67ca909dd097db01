/* Limits its own address space, and then uses most of it. */
#include "common.h"
#include <sys/resource.h>

int main(void) {
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){64 << 20, 64 << 20}) == 0);
    char *volatile most = malloc(50 << 20), *volatile too_much = malloc(20 << 20);
    CHECK(most && !too_much);
    hot();
    ok();
}

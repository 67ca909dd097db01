// A program that restricts its own system calls may be killed for one of ours. Call these before it does: if the
// runtime could not live with the restriction, it stops recording in this process.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

void sandbox_before_filter(bool is_strict, const struct sock_fprog *filter);
void sandbox_before_prctl(int option, const long *arguments);

// Tells one run of a launcher from another, without asking the other ranks.
#pragma once

#include <stdint.h>

// The same in all ranks of one run, and seldom in two runs; 0 if it is unknown.
uint64_t job_id(void);

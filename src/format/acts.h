// A `message_act` is short for up to three other records.
#pragma once

#include "format/records.h"

#include <stddef.h>

enum {
	ACT_MAX_RECORDS = 3
};

// Fills in those records, in their order, and returns how many they are.
size_t act_spell_out(const struct record *record, struct record records[ACT_MAX_RECORDS]);

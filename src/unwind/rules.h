// The rules that hold at one address: how to find the CFA and each register of the caller. Private to the unwinder.
#pragma once

#include "unwind/entries.h"

enum unwind_rule_kind {
	RULE_SAME,
	RULE_UNDEFINED,
	RULE_AT_OFFSET,     // Saved at the CFA plus `value`.
	RULE_IS_OFFSET,     // Equal to the CFA plus `value`.
	RULE_IN_REGISTER,   // Held in register `value`.
	RULE_AT_EXPRESSION, // Saved where the expression at offset `value` of the section says.
	RULE_IS_EXPRESSION,
};

// Small, because a signal handler may have little stack.
struct unwind_rule {
	enum unwind_rule_kind kind;
	int32_t value;
};

struct unwind_rules {
	bool cfa_is_expression;
	int32_t cfa_expression, cfa_register, cfa_offset_bytes;
	struct unwind_rule registers[UNWIND_REGISTER_COUNT];
};

// False if the entry is malformed.
bool unwind_rules_at(const struct unwind_entry *entry, uint64_t elf_address, struct unwind_rules *rules);

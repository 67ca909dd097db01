// The JVM's instructions, by number, with the names that javap prints.
#pragma once

enum {
	OPCODE_COUNT = 202
};

extern const char *const opcode_names[OPCODE_COUNT];

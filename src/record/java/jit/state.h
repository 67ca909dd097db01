// What the readers of one JVM's files share.
#pragma once

#include "record/java/jit/jit.h"

typedef VEC(uint64_t) id_vec;

struct compiled {
	struct record_compilation record;
	bool is_native;
	// Its place in the code cache, which others may have had before and after.
	uint64_t address, size_bytes;
	int64_t installed_ns;
	struct cursor code, places; // From the agent, if it is there.
	uint64_t code_address;
	bool is_searched; // For barriers.
};

struct jit_reading {
	struct tracker *tracker;
	struct jvm *jvm;
	int64_t origin_ns; // When the JVM's own clock began.
	VEC(struct compiled) compiled;
	struct map compiled_numbers; // By the JVM's id.
	struct string_set class_names;
	id_vec *classes; // The ids of their methods, by the index of the name.
	size_t class_count;
	struct string_set signatures;
	id_vec method_ids; // By the index of the signature; 0 if the agent did not describe it.
	struct map unknown_frames;
	struct map barriers; // Their ids, by compilation and the address of the next instruction.
};

// The result lasts until the next call.
struct compiled *jit_compiled(struct jit_reading *reading, uint64_t id);
// `signature` is as in "java.lang.String charAt (I)C".
uint32_t jit_frame(struct jit_reading *reading, const char *signature, int64_t index);

// log.c. The first is the JVM's own log, and the others are those of its compilers' threads.
void jit_read_logs(struct jit_reading *reading, const struct cursor *logs, size_t count);

// barriers.c: records those in the code, and adds them to `barriers`.
void jit_put_barriers(struct jit_reading *reading, const struct compiled *compiled);

// What the JVM's agent writes into the shared memory. Its locks and waits are events like any other, whose sites and
// objects are made here.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define JVM_AGENT_FILE "libtaut-jvm.so" // Beside the runtime.

enum {
	JVM_MAX_FRAMES = 496, // A stack with this many is cut.
	JVM_MAX_LINES = 720,  // Of a method.
};

// What the members of an EVENT_JVM hold.
enum jvm_detail {
	JVM_ATTACH,       // The first. object: an address in the JVM's code.
	JVM_CLASS,        // number: whether the boot loader's; its name, a zero byte and its source file.
	JVM_METHOD,       // Of the writer's last class. object: its id; `number` lines, its name, zero, its descriptor.
	JVM_SAMPLE_STACK, // Sites, innermost first, for the writer's next sample.
	JVM_WAIT_STACK,   // The same for its next wait.
	JVM_THREAD,       // The writer runs the program's Java code. object: its Thread's key; number: whether it
			  // ends the JVM; its name.
	JVM_OBJECT,       // object: a key; number: enum object_kind; its name.
	JVM_COLLECTION,   // A collection's pause ends. object: the ticks of its beginning.
};

struct jvm_line {
	uint16_t index, number; // The line begins at this bytecode.
};

// No address of a program has this bit. Sites in Java and the keys of Java objects do.
#define JVM_MARK (UINT64_C(1) << 63)

// In place of a bytecode's index, in a site without a method.
enum jvm_place {
	JVM_PLACE_UNKNOWN,
	JVM_PLACE_SAFEPOINT,
	JVM_PLACE_INSIDE,
};

// A jmethodID from here up is the address of a word, and loses its low bits to fit.
#define JVM_HIGH_METHOD (UINT64_C(1) << 46)

// `method` is a jmethodID: an address up to Java 25, and a serial number after it.
static inline uint64_t jvm_site(uint64_t method, int64_t index)
{
	uint64_t packed = method < JVM_HIGH_METHOD ? method : JVM_HIGH_METHOD | method >> 3;
	return JVM_MARK | packed << 16 | (index > 0 ? (uint16_t)index : 0);
}

static inline uint64_t jvm_site_method(uint64_t site)
{
	uint64_t packed = (site & ~JVM_MARK) >> 16;
	return packed < JVM_HIGH_METHOD ? packed : (packed - JVM_HIGH_METHOD) << 3;
}

static inline uint32_t jvm_site_index(uint64_t site)
{
	return (uint16_t)site;
}

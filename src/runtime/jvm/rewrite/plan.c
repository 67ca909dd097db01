#include "runtime/jvm/rewrite/plan.h"

#include <stdlib.h>

#define LOCKS "java/util/concurrent/locks/"
#define CONDITION LOCKS "Condition"
#define SEMAPHORE "java/util/concurrent/Semaphore"
#define LATCH "java/util/concurrent/CountDownLatch"
#define LINKED_QUEUE "java/util/concurrent/LinkedBlockingQueue"
#define FUTURE_TASK "java/util/concurrent/FutureTask"
#define TIME "JLjava/util/concurrent/TimeUnit;"
#define WITH_OBJECT "(Ljava/lang/Object;I)V"

// A hook for calls of a method or, with PLACE_THIS, for the method itself. No owner means any class.
struct hook {
	const char *owner, *method, *descriptor;
	enum placing placing;
	const char *name, *own_descriptor;
};

#define INSTEAD(owner, method, arguments, result)                                                                      \
	{                                                                                                              \
		owner, method, "(" arguments ")" result, PLACE_INSTEAD, method, "(L" owner ";" arguments "I)" result   \
	}
#define BEFORE(owner, method, name)                                                                                    \
	{                                                                                                              \
		owner, method, "()V", PLACE_BEFORE_TOP, name, WITH_OBJECT                                              \
	}
#define INSIDE(owner, method, descriptor, name)                                                                        \
	{                                                                                                              \
		owner, method, descriptor, PLACE_THIS, name, WITH_OBJECT                                               \
	}

enum {
	HOOK_ENTERED = 1,
	HOOK_LEAVING,
	HOOK_MADE_QUEUE,
	HOOK_UNLOCKING,
	HOOK_SIGNALLING,
};

static const struct hook hooks[] = {
	[HOOK_ENTERED] = { .name = "entered", .own_descriptor = WITH_OBJECT },
	[HOOK_LEAVING] = { .name = "leaving", .own_descriptor = "(I)V" },
	[HOOK_MADE_QUEUE] = INSIDE(LINKED_QUEUE, "<init>", "(I)V", "madeQueue"),
	[HOOK_UNLOCKING] = BEFORE(NULL, "unlock", "unlocking"),
	[HOOK_SIGNALLING] = BEFORE(CONDITION, "signal", "signalling"),
	BEFORE(CONDITION, "signalAll", "signallingAll"),
	BEFORE(NULL, "notify", "signalling"),
	BEFORE(NULL, "notifyAll", "signallingAll"),
	BEFORE(NULL, "join", "joining"),
	BEFORE(SEMAPHORE, "release", "releasing"),
	BEFORE(LATCH, "countDown", "countingDown"),
	{ NULL, "wait", "()V", PLACE_INSTEAD, "wait", WITH_OBJECT },
	{ NULL, "wait", "(J)V", PLACE_INSTEAD, "wait", "(Ljava/lang/Object;JI)V" },
	INSTEAD(LOCKS "Lock", "lock", "", "V"),
	INSTEAD(LOCKS "Lock", "lockInterruptibly", "", "V"),
	INSTEAD(LOCKS "Lock", "tryLock", "", "Z"),
	INSTEAD(LOCKS "Lock", "tryLock", TIME, "Z"),
	INSTEAD(CONDITION, "await", "", "V"),
	INSTEAD(CONDITION, "await", TIME, "Z"),
	INSTEAD(CONDITION, "awaitUninterruptibly", "", "V"),
	INSTEAD(CONDITION, "awaitNanos", "J", "J"),
	INSTEAD(CONDITION, "awaitUntil", "Ljava/util/Date;", "Z"),
	INSTEAD(SEMAPHORE, "acquire", "", "V"),
	INSTEAD(SEMAPHORE, "acquire", "I", "V"),
	INSTEAD(SEMAPHORE, "acquireUninterruptibly", "", "V"),
	INSTEAD(SEMAPHORE, "acquireUninterruptibly", "I", "V"),
	INSTEAD(SEMAPHORE, "tryAcquire", "", "Z"),
	INSTEAD(SEMAPHORE, "tryAcquire", TIME, "Z"),
	INSTEAD(SEMAPHORE, "tryAcquire", "I", "Z"),
	INSTEAD(SEMAPHORE, "tryAcquire", "I" TIME, "Z"),
	INSTEAD(SEMAPHORE, "drainPermits", "", "I"),
	INSTEAD(SEMAPHORE, "release", "I", "V"),
	INSTEAD(LATCH, "await", "", "V"),
	INSTEAD(LATCH, "await", TIME, "Z"),
	INSIDE(LINKED_QUEUE, "enqueue", "(L" LINKED_QUEUE "$Node;)V", "enqueuing"),
	INSIDE(LINKED_QUEUE, "dequeue", "()Ljava/lang/Object;", "dequeuing"),
	INSIDE(FUTURE_TASK, "finishCompletion", "()V", "completing"),
	INSIDE(FUTURE_TASK, "report", "(I)Ljava/lang/Object;", "reporting"),
};

enum {
	HOOK_COUNT = sizeof hooks / sizeof *hooks
};
_Static_assert((int)HOOK_COUNT <= (int)MAX_HOOKS, "each needs a reference");

static bool is_owner(const struct pool *pool, uint16_t name, const char *owner)
{
	static const char *const locks[] = { LOCKS "ReentrantLock", LOCKS "ReentrantReadWriteLock$ReadLock",
					     LOCKS "ReentrantReadWriteLock$WriteLock" };
	for (size_t i = 0; owner && i < sizeof locks / sizeof *locks; i++)
		if (pool_is_text(pool, name, locks[i]))
			return __builtin_strcmp(owner, LOCKS "Lock") == 0;
	return !owner || pool_is_text(pool, name, owner);
}

static uint8_t find_hook(const struct pool *pool, uint16_t owner, uint16_t name, uint16_t descriptor, bool is_inside)
{
	for (unsigned i = HOOK_MADE_QUEUE; i < HOOK_COUNT; i++)
		if ((hooks[i].placing == PLACE_THIS) == is_inside && pool_is_text(pool, name, hooks[i].method) &&
		    pool_is_text(pool, descriptor, hooks[i].descriptor) && is_owner(pool, owner, hooks[i].owner))
			return (uint8_t)i;
	return 0;
}

bool plan_class(struct class *class)
{
	const struct pool *pool = &class->pool;
	if (!(class->hooks = calloc(pool->count + 1, 1)))
		return false;
	for (uint32_t i = 1; i < pool->count; i++) {
		uint8_t tag = pool->entries[i] ? *pool->entries[i] : 0;
		if (pool_is_text(pool, i, HOOKS_CLASS)) // Another agent has handed our own work back.
			return false;
		if (tag != JVM_CONSTANT_Methodref && tag != JVM_CONSTANT_InterfaceMethodref)
			continue;
		uint16_t pair = pool_link(pool, i, tag, 1);
		uint16_t owner = pool_link(pool, pool_link(pool, i, tag, 0), JVM_CONSTANT_Class, 0);
		if (owner == class->name && pool_is_text(pool, class->parent, LOCKS "ReentrantLock"))
			owner = class->parent;
		class->hooks[i] = find_hook(pool, owner, pool_link(pool, pair, JVM_CONSTANT_NameAndType, 0),
					    pool_link(pool, pair, JVM_CONSTANT_NameAndType, 1), false);
		// It signals only when it may have to. Its enqueue and dequeue are recorded as signals instead.
		if (class->hooks[i] == HOOK_SIGNALLING && pool_is_text(pool, class->name, LINKED_QUEUE))
			class->hooks[i] = 0;
	}
	// A call through `lock::unlock` cannot be seen, and the lock would seem to be held for ever.
	for (uint32_t i = 1; i < pool->count; i++) {
		uint16_t target = pool_link(pool, i, JVM_CONSTANT_MethodHandle, 0);
		if (target < pool->count && class->hooks[target] == HOOK_UNLOCKING)
			return false;
	}
	return true;
}

uint16_t plan_reference(struct class *class, uint8_t hook)
{
	if (!class->hooks_class)
		class->hooks_class = pool_add_class(&class->pool, HOOKS_CLASS);
	if (!class->refs[hook])
		class->refs[hook] =
			pool_add_method(&class->pool, class->hooks_class, hooks[hook].name, hooks[hook].own_descriptor);
	return class->refs[hook];
}

// The compilers refuse a method in which a call could throw with a monitor held and nobody to release it. So a hook
// that runs with one held must be in the range of the block's own catch-all: one that begins or ends at `edge`, and
// does not hold its handler.
static bool has_catch_all(const struct method *method, uint32_t edge, bool begins)
{
	for (size_t i = 0; i < method->handler_count; i++) {
		const uint8_t *entry = method->handlers + i * HANDLER_BYTES;
		uint32_t start = u16_at(entry), end = u16_at(entry + 2), handler = u16_at(entry + 4);
		if (!u16_at(entry + 6) && (begins ? start : end) == edge)
			return handler < start || handler >= end;
	}
	return false;
}

static struct edit edit_at(const struct class *class, const struct method *method, uint32_t at, uint8_t own_hook)
{
	uint8_t opcode = method->code[at];
	if (opcode == JVM_OPC_invokevirtual || opcode == JVM_OPC_invokeinterface) {
		uint16_t index = u16_at(method->code + at + 1);
		uint8_t hook = index < class->pool.count ? class->hooks[index] : 0;
		return (struct edit){ hooks[hook].placing, hook };
	}
	if (opcode == JVM_OPC_monitorenter)
		return (struct edit){ PLACE_AFTER_TOP, HOOK_ENTERED };
	if (opcode == JVM_OPC_monitorexit)
		return (struct edit){ has_catch_all(method, at + 1, false) ? PLACE_BEFORE : PLACE_AFTER, HOOK_LEAVING };
	if (opcode < JVM_OPC_ireturn || opcode > JVM_OPC_return)
		return (struct edit){ 0 };
	if (own_hook == HOOK_MADE_QUEUE)
		return (struct edit){ PLACE_THIS, own_hook };
	return (struct edit){ method->on_throw ? PLACE_BEFORE : PLACE_NONE, HOOK_LEAVING };
}

// False if the method cannot be rewritten.
static bool find_edits(const struct class *class, struct method *method, uint8_t own_hook)
{
	for (uint32_t at = 0, size_bytes; at < method->code_bytes; at += size_bytes) {
		if (!(size_bytes = instruction_bytes(method->code, at, method->code_bytes)))
			return false;
		struct edit edit = edit_at(class, method, at, own_hook);
		if (!edit.placing)
			continue;
		if (edit.placing == PLACE_AFTER_TOP && !has_catch_all(method, at + 1, true))
			return false;
		if (!method->edits && !(method->edits = calloc(method->code_bytes, sizeof *method->edits)))
			return false;
		method->edits[at] = edit;
		method->site_count++;
	}
	return true;
}

void plan_method(const struct class *class, struct method *method)
{
	const struct pool *pool = &class->pool;
	if (pool_is_text(pool, class->name, LINKED_QUEUE) &&
	    (pool_is_text(pool, method->name, "signalNotEmpty") || pool_is_text(pool, method->name, "signalNotFull")))
		return;
	uint8_t own_hook = find_hook(pool, class->name, method->name, method->descriptor, true);
	if ((method->flags & JVM_ACC_SYNCHRONIZED) && !pool_is_text(pool, method->name, "<clinit>")) {
		method->entry = HOOK_ENTERED;
		method->on_throw = HOOK_LEAVING;
	} else if (own_hook != HOOK_MADE_QUEUE) {
		method->entry = own_hook;
	}
	method->site_count = !!method->entry + !!method->on_throw;
	if (!find_edits(class, method, own_hook))
		method->site_count = 0;
}

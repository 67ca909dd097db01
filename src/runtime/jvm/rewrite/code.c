// Writes a method's code with its hooks, and moves whatever points into it: jumps, handlers, lines and frames.
#include "runtime/jvm/rewrite/plan.h"

#include <stdlib.h>

enum {
	CALL_BYTES = 6,
	EXTRA_STACK = 2,
	// Kinds of frame in a StackMapTable.
	FRAME_ONE_ITEM = 64,
	FRAME_RESERVED = 128,
	FRAME_ONE_ITEM_FAR = 247,
	FRAME_SAME_FAR = 251,
	FRAME_FULL = 255,
};

// Where an old offset now is. A hook that follows a monitor's instruction lies between the two.
struct move {
	uint32_t edge, target;
	bool is_valid;
};

struct writing {
	struct class *class;
	const struct method *method;
	struct output *out;
	struct move *moves;
	size_t start; // Of the code in the output.
	uint32_t site;
};

static struct edit edit_of(const struct method *method, uint32_t at)
{
	return method->edits ? method->edits[at] : (struct edit){ 0 };
}

static bool is_switch(uint8_t opcode)
{
	return opcode == JVM_OPC_tableswitch || opcode == JVM_OPC_lookupswitch;
}

static void find_moves(struct writing *writing)
{
	const struct method *method = writing->method;
	uint32_t to = !method->entry ? 0 : CALL_BYTES + (method->flags & JVM_ACC_STATIC ? 3 : 1), after_bytes = 0;
	for (uint32_t at = 0, size_bytes;; at += size_bytes) {
		writing->moves[at] = (struct move){ to - after_bytes, to, true };
		if (at == method->code_bytes)
			return;
		size_bytes = instruction_bytes(method->code, at, method->code_bytes);
		enum placing placing = edit_of(method, at).placing;
		after_bytes = placing == PLACE_AFTER || placing == PLACE_AFTER_TOP ? CALL_BYTES : 0;
		if (is_switch(method->code[at]))
			to = switch_start(to) + at + size_bytes - switch_start(at);
		else
			to += (placing == PLACE_INSTEAD ? 0 : size_bytes) + (placing ? CALL_BYTES : 0) +
			      (placing == PLACE_BEFORE_TOP || placing == PLACE_AFTER_TOP || placing == PLACE_THIS);
	}
}

static struct move moved(struct writing *writing, int64_t at)
{
	struct move move = at >= 0 && at <= writing->method->code_bytes ? writing->moves[at] : (struct move){ 0 };
	writing->out->has_failed |= !move.is_valid;
	return move;
}

static void put_call(struct writing *writing, uint8_t hook)
{
	put_u8(writing->out, JVM_OPC_sipush);
	put_u16(writing->out, writing->site++);
	put_u8(writing->out, JVM_OPC_invokestatic);
	put_u16(writing->out, plan_reference(writing->class, hook));
}

static int32_t moved_jump(struct writing *writing, uint32_t at, int32_t distance)
{
	return (int32_t)(moved(writing, (int64_t)at + distance).target - writing->moves[at].target);
}

// A table has a jump, two bounds and then jumps; a lookup has a jump, a count and then pairs of a key and a jump.
static void put_switch(struct writing *writing, uint32_t at, uint32_t size_bytes)
{
	const uint8_t *code = writing->method->code;
	put_u8(writing->out, code[at]);
	put_bytes(writing->out, "\0\0\0", -(writing->out->size_bytes - writing->start) % 4);
	for (uint32_t word = 0, from = switch_start(at); from < at + size_bytes; word++, from += 4) {
		bool is_jump = !word || (word >= 3 && (code[at] == JVM_OPC_tableswitch || word % 2));
		int32_t value = s32_at(code + from);
		put_u32(writing->out, (uint32_t)(is_jump ? moved_jump(writing, at, value) : value));
	}
}

static void put_instruction(struct writing *writing, uint32_t at, uint32_t size_bytes)
{
	const uint8_t *code = writing->method->code + at;
	if ((*code >= JVM_OPC_ifeq && *code <= JVM_OPC_jsr) || *code == JVM_OPC_ifnull || *code == JVM_OPC_ifnonnull) {
		int32_t distance = moved_jump(writing, at, (int16_t)u16_at(code + 1));
		writing->out->has_failed |= distance != (int16_t)distance;
		put_u8(writing->out, *code);
		put_u16(writing->out, (uint16_t)distance);
	} else if (*code == JVM_OPC_goto_w || *code == JVM_OPC_jsr_w) {
		put_u8(writing->out, *code);
		put_u32(writing->out, (uint32_t)moved_jump(writing, at, s32_at(code + 1)));
	} else if (is_switch(*code)) {
		put_switch(writing, at, size_bytes);
	} else {
		put_bytes(writing->out, code, size_bytes);
	}
}

static void put_code(struct writing *writing)
{
	const struct method *method = writing->method;
	struct output *out = writing->out;
	writing->start = begin_block(out);
	if (method->entry) {
		put_u8(out, method->flags & JVM_ACC_STATIC ? JVM_OPC_ldc_w : JVM_OPC_aload_0);
		if (method->flags & JVM_ACC_STATIC)
			put_u16(out, writing->class->self);
		put_call(writing, method->entry);
	}
	for (uint32_t at = 0, size_bytes; at < method->code_bytes; at += size_bytes) {
		size_bytes = instruction_bytes(method->code, at, method->code_bytes);
		struct edit edit = edit_of(method, at);
		bool is_after = edit.placing == PLACE_AFTER || edit.placing == PLACE_AFTER_TOP;
		if (edit.placing == PLACE_BEFORE_TOP || edit.placing == PLACE_AFTER_TOP || edit.placing == PLACE_THIS)
			put_u8(out, edit.placing == PLACE_THIS ? JVM_OPC_aload_0 : JVM_OPC_dup);
		if (edit.placing && !is_after)
			put_call(writing, edit.hook);
		if (edit.placing != PLACE_INSTEAD)
			put_instruction(writing, at, size_bytes);
		if (is_after)
			put_call(writing, edit.hook);
	}
	if (method->on_throw) {
		put_call(writing, method->on_throw);
		put_u8(out, JVM_OPC_athrow);
	}
	out->has_failed |= out->size_bytes - writing->start > UINT16_MAX;
	end_block(out, writing->start);
}

static void put_handlers(struct writing *writing)
{
	const struct method *method = writing->method;
	put_u16(writing->out, method->handler_count + !!method->on_throw);
	for (size_t i = 0; i < method->handler_count; i++) {
		const uint8_t *entry = method->handlers + i * HANDLER_BYTES;
		put_u16(writing->out, moved(writing, u16_at(entry)).edge);
		put_u16(writing->out, moved(writing, u16_at(entry + 2)).edge);
		put_u16(writing->out, moved(writing, u16_at(entry + 4)).target);
		put_u16(writing->out, u16_at(entry + 6));
	}
	uint32_t end = writing->moves[method->code_bytes].target;
	const uint32_t catch_all[] = { writing->moves[0].target, end, end, 0 };
	for (size_t i = 0; method->on_throw && i < 4; i++)
		put_u16(writing->out, catch_all[i]);
}

// Lines and variables that began with the method still do.
static void put_table(struct writing *writing, struct cursor *in, bool has_lengths)
{
	uint32_t count = take_u16(in);
	put_u16(writing->out, count);
	for (; count && !in->overrun; count--) {
		uint32_t start = take_u16(in), new_start = start ? moved(writing, start).target : 0;
		put_u16(writing->out, new_start);
		if (has_lengths)
			put_u16(writing->out, moved(writing, start + take_u16(in)).target - new_start);
		for (int words = has_lengths ? 3 : 1; words; words--)
			put_u16(writing->out, take_u16(in));
	}
}

static void put_types(struct writing *writing, struct cursor *in, uint32_t count)
{
	for (; count && !in->overrun; count--) {
		uint8_t tag = cursor_u8(in);
		put_u8(writing->out, tag);
		if (tag == JVM_ITEM_Object)
			put_u16(writing->out, take_u16(in));
		else if (tag == JVM_ITEM_Uninitialized)
			put_u16(writing->out, moved(writing, take_u16(in)).target);
	}
}

// Every frame is written in the form that has room for any distance. Returns its new offset.
static int64_t put_frame(struct writing *writing, struct cursor *in, int64_t *at, int64_t last)
{
	uint32_t kind = cursor_u8(in);
	writing->out->has_failed |= kind >= FRAME_RESERVED && kind < FRAME_ONE_ITEM_FAR;
	*at += 1 + (kind < FRAME_RESERVED ? kind % FRAME_ONE_ITEM : take_u16(in));
	kind = kind < FRAME_ONE_ITEM ? FRAME_SAME_FAR : kind < FRAME_RESERVED ? FRAME_ONE_ITEM_FAR : kind;
	int64_t to = moved(writing, *at).target;
	put_u8(writing->out, kind);
	put_u16(writing->out, (uint32_t)(to - last - 1));
	for (int list = 0; kind == FRAME_FULL && list < 2; list++) {
		uint32_t count = take_u16(in);
		put_u16(writing->out, count);
		put_types(writing, in, count);
	}
	if (kind != FRAME_FULL)
		put_types(writing, in,
			  kind == FRAME_ONE_ITEM_FAR ? 1
			  : kind > FRAME_SAME_FAR    ? kind - FRAME_SAME_FAR
						     : 0);
	return to;
}

static void put_frames(struct writing *writing, struct cursor *in)
{
	struct class *class = writing->class;
	struct output *out = writing->out;
	uint32_t count = take_u16(in);
	put_u16(out, count + !!writing->method->on_throw);
	int64_t at = -1, last = -1;
	for (; count && !in->overrun; count--)
		last = put_frame(writing, in, &at, last);
	if (!writing->method->on_throw)
		return;
	// No locals, and the exception.
	class->throwable = class->throwable ?: pool_add_class(&class->pool, "java/lang/Throwable");
	put_u8(out, FRAME_FULL);
	put_u16(out, (uint32_t)(writing->moves[writing->method->code_bytes].target - last - 1));
	put_u16(out, 0);
	put_u16(out, 1);
	put_u8(out, JVM_ITEM_Object);
	put_u16(out, class->throwable);
}

// Those that the JVM does not read, such as annotations of types in the code, are left out.
static void put_attributes(struct writing *writing)
{
	struct class *class = writing->class;
	struct output *out = writing->out;
	struct cursor in = writing->method->attributes;
	struct cursor frames = cursor_over("\0\0", 2);
	size_t count_at = out->size_bytes;
	uint32_t kept = 1;
	put_u16(out, 0);
	for (uint32_t count = take_u16(&in); count && !in.overrun; count--) {
		uint16_t name = take_u16(&in);
		struct cursor body = take_block(&in);
		bool has_lengths = pool_is_text(&class->pool, name, "LocalVariableTable") ||
				   pool_is_text(&class->pool, name, "LocalVariableTypeTable");
		if (pool_is_text(&class->pool, name, "StackMapTable")) {
			frames = body;
		} else if (has_lengths || pool_is_text(&class->pool, name, "LineNumberTable")) {
			put_u16(out, name);
			size_t start = begin_block(out);
			put_table(writing, &body, has_lengths);
			end_block(out, start);
			out->has_failed |= body.overrun;
			kept++;
		}
	}
	put_u16(out, class->stack_map = class->stack_map ?: pool_add_text(&class->pool, "StackMapTable"));
	size_t start = begin_block(out);
	put_frames(writing, &frames);
	end_block(out, start);
	out->has_failed |= in.overrun || frames.overrun || kept > UINT8_MAX;
	if (!out->has_failed)
		out->bytes[count_at + 1] = (uint8_t)kept;
}

void code_write(struct class *class, const struct method *method, uint32_t site, struct output *out)
{
	struct writing writing = { class, method, out, calloc(method->code_bytes + 1, sizeof *writing.moves), 0, site };
	out->has_failed |= !writing.moves;
	if (!writing.moves)
		return;
	find_moves(&writing);
	put_u16(out, method->max_stack + EXTRA_STACK);
	put_u16(out, method->max_locals);
	put_code(&writing);
	put_handlers(&writing);
	put_attributes(&writing);
	free(writing.moves);
}

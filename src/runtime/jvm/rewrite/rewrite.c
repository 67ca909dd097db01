// The walk through a class file. Only the pool and the Code attributes with hooks change.
#include "runtime/jvm/rewrite/plan.h"

#include <stdlib.h>

#define MAGIC 0xcafebabe

enum {
	HEADER_BYTES = 8,
	OLDEST_VERSION = 49, // Before it, code cannot name its own class.
};

struct walk {
	struct class class;
	struct output out;     // All that follows the pool.
	const uint8_t *copied; // The input up to here is in the output.
	site_source *take_sites;
	bool is_counting;
	uint32_t site_count, next_site; // Of a class that is one gate.
};

static void rewrite_code(struct walk *walk, struct method method, struct cursor in)
{
	const uint8_t *start = in.next, *end = in.next + in.left_bytes;
	method.max_stack = take_u16(&in);
	method.max_locals = take_u16(&in);
	struct cursor code = take_block(&in);
	method.code = code.next;
	method.code_bytes = (uint32_t)code.left_bytes;
	method.handler_count = take_u16(&in);
	method.handlers = cursor_take(&in, (size_t)method.handler_count * HANDLER_BYTES);
	method.attributes = in;
	if (in.overrun || !method.code_bytes || method.code_bytes > UINT16_MAX)
		return;
	plan_method(&walk->class, &method);
	walk->site_count += method.site_count;
	uint32_t site = walk->is_counting || !method.site_count ? 0 : walk->next_site ?: walk->take_sites(method.site_count);
	struct output body = { 0 };
	if (site) {
		walk->next_site += walk->next_site ? method.site_count : 0;
		code_write(&walk->class, &method, site, &body);
	}
	if (site && !body.has_failed) {
		put_bytes(&walk->out, walk->copied, (size_t)(start - sizeof(uint32_t) - walk->copied));
		put_u32(&walk->out, (uint32_t)body.size_bytes);
		put_bytes(&walk->out, body.bytes, body.size_bytes);
		walk->copied = end;
	}
	free(body.bytes);
	free(method.edits);
}

// Fields and methods have one layout.
static bool walk_members(struct walk *walk, struct cursor in)
{
	for (int is_method = 0; is_method < 2; is_method++) {
		for (uint32_t count = take_u16(&in); count && !in.overrun; count--) {
			struct method method = { .flags = take_u16(&in) };
			method.name = take_u16(&in);
			method.descriptor = take_u16(&in);
			for (uint32_t left = take_u16(&in); left && !in.overrun; left--) {
				uint16_t name = take_u16(&in);
				struct cursor body = take_block(&in);
				if (is_method && !in.overrun && pool_is_text(&walk->class.pool, name, "Code"))
					rewrite_code(walk, method, body);
			}
		}
	}
	return !in.overrun;
}

// `in` follows the pool. Returns whether anything changed.
static bool rewrite_members(struct walk *walk, struct cursor in)
{
	const uint8_t *end = in.next + in.left_bytes;
	struct class *class = &walk->class;
	walk->copied = in.next;
	take_u16(&in); // Flags.
	class->self = take_u16(&in);
	class->name = pool_link(&class->pool, class->self, JVM_CONSTANT_Class, 0);
	class->parent = pool_link(&class->pool, take_u16(&in), JVM_CONSTANT_Class, 0);
	cursor_take(&in, (size_t)2 * take_u16(&in));
	if (in.overrun || !plan_class(class))
		return false;
	if (walk->is_counting &&
	    !(walk_members(walk, in) && walk->site_count && (walk->next_site = walk->take_sites(walk->site_count))))
		return false;
	walk->is_counting = false;
	if (!walk_members(walk, in) || !walk->out.size_bytes)
		return false;
	put_bytes(&walk->out, walk->copied, (size_t)(end - walk->copied));
	return !walk->out.has_failed && !class->pool.added.has_failed;
}

uint8_t *rewrite_class(const uint8_t *bytes, size_t *size_bytes, site_source *take_sites, bool is_one_gate)
{
	struct cursor in = cursor_over(bytes, *size_bytes);
	if (take_u32(&in) != MAGIC || (uint16_t)take_u32(&in) < OLDEST_VERSION)
		return NULL;
	struct walk walk = { .take_sites = take_sites, .is_counting = is_one_gate };
	struct pool *pool = &walk.class.pool;
	struct output out = { 0 };
	if (pool_init(pool, &in) && rewrite_members(&walk, in)) {
		const uint8_t *entries = bytes + HEADER_BYTES + sizeof(uint16_t);
		put_bytes(&out, bytes, HEADER_BYTES);
		put_u16(&out, pool->count + pool->added_count);
		put_bytes(&out, entries, (size_t)(in.next - entries));
		put_bytes(&out, pool->added.bytes, pool->added.size_bytes);
		put_bytes(&out, walk.out.bytes, walk.out.size_bytes);
	}
	pool_deinit(pool);
	free(walk.class.hooks);
	free(walk.out.bytes);
	if (out.has_failed)
		free(out.bytes);
	*size_bytes = out.size_bytes;
	return out.has_failed ? NULL : out.bytes;
}

#include "runtime/jvm/rewrite/class_file.h"

#include <stdlib.h>
#include <string.h>

void put_bytes(struct output *out, const void *bytes, size_t size_bytes)
{
	if (out->has_failed || !size_bytes)
		return;
	if (out->size_bytes + size_bytes > out->capacity_bytes) {
		size_t capacity_bytes = 2 * (out->size_bytes + size_bytes);
		uint8_t *grown = realloc(out->bytes, capacity_bytes);
		if ((out->has_failed = !grown))
			return;
		out->bytes = grown;
		out->capacity_bytes = capacity_bytes;
	}
	memcpy(out->bytes + out->size_bytes, bytes, size_bytes);
	out->size_bytes += size_bytes;
}

void put_u8(struct output *out, uint32_t value)
{
	put_bytes(out, &(uint8_t){ (uint8_t)value }, 1);
}

void put_u16(struct output *out, uint32_t value)
{
	out->has_failed |= value > UINT16_MAX;
	put_bytes(out, &(uint16_t){ __builtin_bswap16((uint16_t)value) }, 2);
}

void put_u32(struct output *out, uint32_t value)
{
	put_bytes(out, &(uint32_t){ __builtin_bswap32(value) }, 4);
}

size_t begin_block(struct output *out)
{
	put_u32(out, 0);
	return out->size_bytes;
}

void end_block(struct output *out, size_t start)
{
	if (!out->has_failed)
		memcpy(out->bytes + start - 4, &(uint32_t){ __builtin_bswap32((uint32_t)(out->size_bytes - start)) },
		       4);
}

bool pool_init(struct pool *pool, struct cursor *in)
{
	static const uint8_t sizes_bytes[] = {
		[JVM_CONSTANT_Integer] = 4,     [JVM_CONSTANT_Float] = 4,         [JVM_CONSTANT_Long] = 8,
		[JVM_CONSTANT_Double] = 8,      [JVM_CONSTANT_Class] = 2,         [JVM_CONSTANT_String] = 2,
		[JVM_CONSTANT_Fieldref] = 4,    [JVM_CONSTANT_Methodref] = 4,     [JVM_CONSTANT_InterfaceMethodref] = 4,
		[JVM_CONSTANT_NameAndType] = 4, [JVM_CONSTANT_MethodHandle] = 3,  [JVM_CONSTANT_MethodType] = 2,
		[JVM_CONSTANT_Dynamic] = 4,     [JVM_CONSTANT_InvokeDynamic] = 4,
	};
	*pool = (struct pool){ .count = take_u16(in) };
	pool->entries = calloc(pool->count + 1, sizeof *pool->entries); // NOLINT(bugprone-sizeof-expression)
	for (uint32_t i = 1; pool->entries && i < pool->count && !in->overrun; i++) {
		pool->entries[i] = in->next;
		uint8_t tag = cursor_u8(in);
		if (tag != JVM_CONSTANT_Utf8 && (tag >= sizeof sizes_bytes || !sizes_bytes[tag]))
			return false;
		cursor_take(in, tag == JVM_CONSTANT_Utf8 ? take_u16(in) : sizes_bytes[tag]);
		i += tag == JVM_CONSTANT_Long || tag == JVM_CONSTANT_Double;
	}
	return pool->entries && !in->overrun;
}

void pool_deinit(struct pool *pool)
{
	free(pool->entries);
	free(pool->added.bytes);
}

static const uint8_t *body_of(const struct pool *pool, uint32_t index, uint8_t tag)
{
	const uint8_t *entry = index < pool->count ? pool->entries[index] : NULL;
	return entry && *entry == tag ? entry + 1 : NULL;
}

uint16_t pool_link(const struct pool *pool, uint32_t index, uint8_t tag, int word)
{
	const uint8_t *body = body_of(pool, index, tag);
	return body ? u16_at(body + (tag == JVM_CONSTANT_MethodHandle) + (ptrdiff_t)2 * word) : 0;
}

bool pool_is_text(const struct pool *pool, uint32_t index, const char *text)
{
	const uint8_t *body = body_of(pool, index, JVM_CONSTANT_Utf8);
	return body && u16_at(body) == strlen(text) && memcmp(body + 2, text, u16_at(body)) == 0;
}

static uint16_t add_entry(struct pool *pool, uint8_t tag, uint32_t first)
{
	put_u8(&pool->added, tag);
	put_u16(&pool->added, first);
	return (uint16_t)(pool->count + pool->added_count++);
}

uint16_t pool_add_text(struct pool *pool, const char *text)
{
	uint16_t index = add_entry(pool, JVM_CONSTANT_Utf8, (uint32_t)strlen(text));
	put_bytes(&pool->added, text, strlen(text));
	return index;
}

uint16_t pool_add_class(struct pool *pool, const char *name)
{
	return add_entry(pool, JVM_CONSTANT_Class, pool_add_text(pool, name));
}

uint16_t pool_add_method(struct pool *pool, uint16_t class, const char *name, const char *descriptor)
{
	uint16_t type = pool_add_text(pool, descriptor);
	uint16_t pair = add_entry(pool, JVM_CONSTANT_NameAndType, pool_add_text(pool, name));
	put_u16(&pool->added, type);
	uint16_t index = add_entry(pool, JVM_CONSTANT_Methodref, class);
	put_u16(&pool->added, pair);
	return index;
}

uint32_t instruction_bytes(const uint8_t *code, uint32_t at, uint32_t code_bytes)
{
	static const uint8_t sizes_bytes[JVM_OPC_MAX + 1] = JVM_OPCODE_LENGTH_INITIALIZER;
	int64_t size_bytes = code[at] <= JVM_OPC_MAX ? sizes_bytes[code[at]] : 0;
	uint32_t start = switch_start(at);
	if (code[at] == JVM_OPC_wide) {
		size_bytes = at + 1 < code_bytes && code[at + 1] == JVM_OPC_iinc ? 6 : 4;
	} else if (code[at] == JVM_OPC_tableswitch) {
		int64_t count =
			start + 12 <= code_bytes ? (int64_t)s32_at(code + start + 8) - s32_at(code + start + 4) + 1 : 0;
		size_bytes = count > 0 ? start - at + 12 + 4 * count : 0;
	} else if (code[at] == JVM_OPC_lookupswitch) {
		int64_t count = start + 8 <= code_bytes ? s32_at(code + start + 4) : -1;
		size_bytes = count >= 0 ? start - at + 8 + 8 * count : 0;
	}
	return at + size_bytes <= code_bytes ? (uint32_t)size_bytes : 0;
}

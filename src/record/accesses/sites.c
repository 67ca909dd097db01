#include "record/accesses/sites.h"

#include "base/cursor.h"
#include "base/memory.h"

#include <string.h>

void sites_deinit(struct sites *sites)
{
	vec_deinit(&sites->all);
	string_set_deinit(&sites->texts);
}

struct table_copy {
	struct site_table header;
	uint32_t first_site;
	char *text;
};

static const char *text_at(struct sites *sites, const struct table_copy *table, uint32_t offset)
{
	return string_set_intern(&sites->texts, table->text + MIN(offset, table->header.text_bytes));
}

static uint32_t site_at(const struct table_copy *table, uint32_t reference)
{
	return reference && reference <= table->header.site_count ? table->first_site + reference - 1 : 0;
}

static void load_table(struct sites *sites, uint32_t first_site, struct cursor *cursor)
{
	struct table_copy table = { .first_site = first_site };
	table.header.site_count = cursor_u32(cursor);
	table.header.text_bytes = cursor_u32(cursor);
	const uint8_t *entries = cursor_take(cursor, (uint64_t)table.header.site_count * sizeof(struct site_entry));
	const uint8_t *text = cursor_take(cursor, table.header.text_bytes);
	if (cursor->overrun || !first_site)
		return;
	table.text = memcpy(must_calloc(table.header.text_bytes + 1, 1), text, table.header.text_bytes);
	const char *none = string_set_intern(&sites->texts, "");
	while (sites->all.count < (size_t)first_site + table.header.site_count)
		vec_push(&sites->all, (struct site){ .function = none, .file = none, .name = none, .detail = none });
	for (uint32_t i = 0; i < table.header.site_count; i++) {
		struct site_entry entry;
		memcpy(&entry, entries + i * sizeof entry, sizeof entry);
		if (entry.kind >= SITE_KIND_COUNT || entry.op >= OP_COUNT || entry.use >= SCALAR_USE_COUNT ||
		    sites->all.items[first_site + i].kind)
			continue;
		sites->all.items[first_site + i] = (struct site){
			.kind = entry.kind,
			.op = entry.op,
			.flags = entry.flags,
			.use = entry.use,
			.line = entry.line,
			.loop = site_at(&table, entry.loop),
			.other = entry.kind == SITE_SCALAR ? entry.other : site_at(&table, entry.other),
			.function = text_at(sites, &table, entry.function),
			.file = text_at(sites, &table, entry.file),
			.name = text_at(sites, &table, entry.name),
			.detail = text_at(sites, &table, entry.detail),
		};
	}
	free(table.text);
}

bool sites_load(struct sites *sites, const uint8_t *tables, size_t size_bytes)
{
	while (sites->loaded_bytes + sizeof(struct stream_table) <= size_bytes) {
		const struct stream_table *table = (const struct stream_table *)(tables + sites->loaded_bytes);
		// Pairs with the release in the runtime's registration.
		size_t table_bytes = atomic_load_explicit(&table->size_bytes, memory_order_acquire);
		if (table_bytes < sizeof *table || table_bytes % 8 || table_bytes > size_bytes - sites->loaded_bytes)
			return false;
		// The sites before it are those of other tables, which `size_bytes` may not cover yet.
		uint32_t first_site = *(const volatile uint32_t *)&table->first_site;
		if (first_site > size_bytes / sizeof(struct site_entry) + 1)
			return false;
		struct cursor cursor = cursor_over(table + 1, table_bytes - sizeof *table);
		load_table(sites, first_site, &cursor);
		sites->loaded_bytes += table_bytes;
	}
	return true;
}

#include "record/java/jit/identities.h"

#include "record/java/jit/attributes.h"

#include <limits.h>
#include <stdio.h>

#define ID_MARK " id='"

void identities_deinit(struct identities *identities)
{
	XML_ParserFree(identities->parser);
	vec_deinit(&identities->all);
	map_deinit(&identities->numbers);
	string_set_deinit(&identities->texts);
}

void identities_clear(struct identities *identities)
{
	identities->all.count = 0;
	map_deinit(&identities->numbers);
}

void identities_add(struct identities *identities, struct cursor tag)
{
	const uint8_t *at = memmem(tag.next, tag.left_bytes, ID_MARK, strlen(ID_MARK));
	if (!at)
		return;
	uint64_t id = 0;
	for (at += strlen(ID_MARK); at < tag.next + tag.left_bytes && *at >= '0' && *at <= '9'; at++)
		id = id * 10 + (uint64_t)(*at - '0');
	uint32_t number = map_number(&identities->numbers, id, 0);
	vec_extend(&identities->all, number);
	identities->all.items[number - 1] = (struct identity){ .tag = tag };
}

static void on_tag(void *context, const char *name __attribute__((unused)), const char **attributes)
{
	struct identities *identities = context;
	identities->parsed =
		(struct identity){ .name = name_of(&identities->texts, attributes, "name"),
				   .arguments = string_set_intern(&identities->texts, text_of(attributes, "arguments")),
				   .holder = count_of(attributes, "holder"),
				   .result = count_of(attributes, "return") };
}

static struct identity find(struct identities *identities, uint64_t id)
{
	uint64_t number = map_get(&identities->numbers, id, 0);
	struct identity *identity = number ? &identities->all.items[number - 1] : NULL;
	if (identity && identity->name)
		return *identity;
	identities->parsed = (struct identity){ .name = "", .arguments = "" };
	identities->parser = identities->parser ?: XML_ParserCreate(NULL);
	if (!identity || !identities->parser)
		return identities->parsed;
	XML_ParserReset(identities->parser, "UTF-8");
	XML_SetUserData(identities->parser, identities);
	XML_SetStartElementHandler(identities->parser, on_tag);
	XML_Parse(identities->parser, (const char *)identity->tag.next, (int)MIN(identity->tag.left_bytes, INT_MAX),
		  true);
	return *identity = identities->parsed;
}

const char *identities_name(struct identities *identities, uint64_t id)
{
	return find(identities, id).name;
}

const char *identities_holder(struct identities *identities, uint64_t id)
{
	return identities_name(identities, find(identities, id).holder);
}

static void write_descriptor(FILE *out, const char *type)
{
	static const char *const primitives[] = { "Vvoid", "Zboolean", "Bbyte",  "Cchar",  "Sshort",
						  "Iint",  "Jlong",    "Ffloat", "Ddouble" };
	for (size_t i = 0; i < COUNT_OF(primitives); i++)
		if (strcmp(type, primitives[i] + 1) == 0) {
			fputc(*primitives[i], out);
			return;
		}
	bool is_array = *type == '[';
	fputs(is_array ? "" : "L", out);
	for (; *type; type++)
		fputc(*type == '.' ? '/' : *type, out);
	fputs(is_array ? "" : ";", out);
}

const char *identities_signature(struct identities *identities, uint64_t id)
{
	struct identity method = find(identities, id);
	char *signature = NULL, *rest;
	size_t size_bytes;
	FILE *out = open_memstream(&signature, &size_bytes);
	if (!out)
		return "";
	fprintf(out, "%s %s (", identities_name(identities, method.holder), method.name);
	for (uint64_t type; (type = strtoull(method.arguments, &rest, 10)); method.arguments = rest)
		write_descriptor(out, identities_name(identities, type));
	fputc(')', out);
	write_descriptor(out, identities_name(identities, method.result));
	fclose(out);
	const char *kept = string_set_intern(&identities->texts, signature);
	free(signature);
	return kept;
}

#include "record/methods.h"

#include "base/memory.h"

#include <string.h>

void methods_deinit(struct methods *methods)
{
	vec_each(method, &methods->all)
		free(*method);
	vec_deinit(&methods->all);
	vec_deinit(&methods->classes);
	map_deinit(&methods->by_id);
	map_deinit(&methods->frames);
	string_set_deinit(&methods->texts);
}

uint32_t methods_add_class(struct methods *methods, const char *name, const char *file, bool is_jdk)
{
	bool is_glue = strstr(name, "$$Lambda") || (is_jdk && (strstr(name, "LambdaForm$") || strstr(name, "$Holder")));
	vec_push(&methods->classes,
		 (struct java_class){ .name = string_set_intern(&methods->texts, name),
				      .file = string_set_intern(&methods->texts, file),
				      .is_jdk = is_jdk,
				      .is_hidden = is_glue || strcmp(name, "java.lang.TautHooks") == 0 });
	return (uint32_t)methods->classes.count;
}

void methods_add(struct methods *methods, uint64_t id, struct method method)
{
	if (!method.class || method.class > methods->classes.count)
		return;
	size_t lines_bytes = method.line_count * sizeof *method.lines;
	struct method *copy =
		must_realloc(NULL, 1, sizeof *copy + lines_bytes + strlen(method.name) + strlen(method.descriptor) + 2);
	*copy = method;
	copy->lines = (struct jvm_line *)(copy + 1);
	char *name = mempcpy(copy + 1, method.lines, lines_bytes), *descriptor = stpcpy(name, method.name) + 1;
	stpcpy(descriptor, method.descriptor);
	copy->name = name;
	copy->descriptor = descriptor;
	vec_push(&methods->all, copy);
	map_set(&methods->by_id, id, 0, methods->all.count);
}

const struct method *methods_find(const struct methods *methods, uint64_t id)
{
	uint64_t number = map_get(&methods->by_id, id, 0);
	return number ? methods->all.items[number - 1] : NULL;
}

bool methods_is_hidden(const struct methods *methods, uint64_t site)
{
	const struct method *method = methods_find(methods, jvm_site_method(site));
	return method && methods->classes.items[method->class - 1].is_hidden;
}

// The table need not be in order.
static uint32_t line_at(const struct method *method, uint32_t index)
{
	const struct jvm_line *best = NULL;
	for (const struct jvm_line *line = method->lines; line < method->lines + method->line_count; line++)
		if (line->index <= index && (!best || line->index > best->index))
			best = line;
	return best ? best->number : 0;
}

static uint32_t define_frame(struct methods *methods, struct tracker *tracker, uint64_t site)
{
	const struct method *method = methods_find(methods, jvm_site_method(site));
	uint32_t index = jvm_site_index(site);
	if (!method) {
		const char *name = jvm_site_method(site) || index == JVM_PLACE_UNKNOWN ? "[Java]"
				   : index == JVM_PLACE_SAFEPOINT                      ? "[safepoint]"
										       : "[JVM]";
		return tracker_named_frame(tracker, JDK_MODULE, 0, (struct record_symbol){ .function = name });
	}
	const struct java_class *class = &methods->classes.items[method->class - 1];
	char *name = must_format("%s.%s", class->name, method->name);
	uint32_t frame = tracker_named_frame(
		tracker, class->is_jdk ? JDK_MODULE : JAVA_MODULE, index,
		(struct record_symbol){ .function = name, .file = class->file, .line = line_at(method, index) });
	free(name);
	return frame;
}

uint32_t methods_frame(struct methods *methods, struct tracker *tracker, uint64_t site)
{
	uint32_t frame = (uint32_t)map_get(&methods->frames, site, 0);
	if (!frame)
		map_set(&methods->frames, site, 0, frame = define_frame(methods, tracker, site));
	return frame;
}

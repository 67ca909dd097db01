#include "export/quote.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

static void print(void *out, const char *json, size_t size_bytes)
{
	fwrite(json, 1, size_bytes, out);
}

void quote_json(FILE *out, const char *text)
{
	char *valid = text_as_utf8(text);
	yajl_gen json = yajl_gen_alloc(NULL);
	yajl_gen_config(json, yajl_gen_print_callback, print, out);
	yajl_gen_string(json, (const unsigned char *)valid, strlen(valid));
	yajl_gen_free(json);
	free(valid);
}

// OTF2, known by its anchor file. Its reader, in otf2/, is built only where the library is installed.
#include "load/formats/import.h"

#include <string.h>

#ifdef TAUT_HAS_OTF2
#include "load/formats/otf2/archive.h"
#else
static void otf2_read(struct import *import)
{
	import_fail(import, 0, "install libopen-trace-format2-dev, and build taut again",
		    "it is OTF2, and this taut was built without that library");
}
#endif

// A byte for the kind of chunk and one for the byte order come first.
static bool recognises(const char *head, size_t size_bytes)
{
	return size_bytes > 7 && head[0] == 3 && strcmp(head + 2, "OTF2") == 0;
}

const struct format otf2_format = { "otf2", recognises, otf2_read };

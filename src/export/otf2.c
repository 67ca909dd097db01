// An OTF2 archive. Its writer, in otf2/, is built only where the library is installed.
#include "export/export.h"

#ifdef TAUT_HAS_OTF2
#include "export/otf2/writer.h"
#else
static struct error *otf2_write(const struct export_job *job, const char *path)
{
	(void)job, (void)path;
	return error_with_remedy(error_create("this taut was built without the OTF2 library"),
				 "install libopen-trace-format2-dev, and build taut again");
}
#endif

const struct export_format otf2_export = { "otf2", EXPORT_ARCHIVE, .write_at = otf2_write };

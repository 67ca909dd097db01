#include "export/export.h"

#include "export/coz.h"

const struct export_format export_formats[] = {
	{ "coz", coz_write },
	{ 0 },
};

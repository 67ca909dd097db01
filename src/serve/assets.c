#include "serve/assets.h"

#define EMBED(name, file)                                                                                              \
	__asm__(".pushsection .rodata\n.global " #name "\n" #name ":\n.incbin \"" ASSETS "/" file                      \
		"\"\n.byte 0\n.popsection")

EMBED(viewer_script, "main.js");
EMBED(viewer_style, "main.css");

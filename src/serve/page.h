// The viewer as one HTML file, which names no other.
#pragma once

#include "base/error.h"
#include "serve/session.h"

#include <stdio.h>

enum {
	// Of the answers in an exported page. Its script and the user's views come on top.
	MAX_EMBEDDED_BYTES = 8 << 20
};

// An exported page holds the routes' answers; any other asks the server for them. The user's views are read anew each
// time. Nothing is written after an error, and the caller checks the stream.
struct error *page_write(FILE *out, struct session *session, bool is_exported);

struct secret {
	char text[33];
};

// 128 random bits, in hexadecimal.
struct error *secret_init(struct secret *secret);

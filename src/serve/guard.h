// Decides who may ask. The trace holds source code and command lines, and other users of the machine, like any site
// open in the browser, can reach a port on loopback.
#pragma once

#include <stdbool.h>

// The headers may be NULL. The host must be a name for loopback, which defeats DNS rebinding; its port may be any,
// since a tunnel can change it. An origin must be the page's own.
bool guard_allows_headers(const char *host, const char *origin);

// What follows "/TOKEN" in the path, or NULL. The time taken does not tell how much of the token was right.
const char *guard_after_token(const char *path, const char *token);

// Serves the page and its routes on loopback, each connection on a thread of its own.
#pragma once

#include "serve/page.h"

struct server {
	struct session *session;
	struct MHD_Daemon *daemon;
	struct secret token;
	uint16_t port;
	char address[64]; // With the token.
};

// Port 0 is any that is free. It answers until server_deinit(); after an error there is nothing to deinit.
struct error *server_init(struct server *server, struct session *session, uint16_t port);
// Waits for the requests in progress.
void server_deinit(struct server *server);

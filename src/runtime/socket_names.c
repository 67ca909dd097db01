#include "runtime/socket_names.h"

#include "runtime/system_call.h"

#include <netinet/in.h>
#include <sys/un.h>

enum {
	ADDRESS_TEXT_BYTES = 112
};

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
};

static void add_v4(struct text *text, const uint8_t *bytes)
{
	for (size_t i = 0; i < 4; i++) {
		text_add(text, i ? "." : "");
		text_add_number(text, bytes[i], 10);
	}
}

static void add_v6(struct text *text, const struct in6_addr *address)
{
	const uint32_t *words = address->s6_addr32;
	bool starts_with_zeros = !words[0] && !words[1];
	// The other end of an IPv4 connection to an IPv6 listener must give the same text.
	if (starts_with_zeros && words[2] == __builtin_bswap32(0xffff)) {
		add_v4(text, address->s6_addr + 12);
		return;
	}
	size_t first = 0;
	while (first < 8 && !address->s6_addr16[first])
		first++;
	text_add(text, first ? "[::" : "[");
	for (size_t i = first; i < 8; i++) {
		text_add(text, i > first ? ":" : "");
		text_add_number(text, __builtin_bswap16(address->s6_addr16[i]), 16);
	}
	text_add(text, "]");
}

static void add_address(struct text *text, const union address *address)
{
	if (address->any.sa_family == AF_UNIX) {
		const char *path = address->local.sun_path;
		bool is_abstract = !path[0] && path[1];
		text_add(text, is_abstract ? "@" : "");
		text_add_bytes(text, path + is_abstract,
			       text_length(path + is_abstract, sizeof address->local.sun_path - is_abstract));
		return;
	}
	if (address->any.sa_family == AF_INET)
		add_v4(text, (const uint8_t *)&address->v4.sin_addr);
	else if (address->any.sa_family == AF_INET6)
		add_v6(text, &address->v6.sin6_addr);
	else
		return;
	text_add(text, ":");
	text_add_number(text, __builtin_bswap16(address->v4.sin_port), 10);
}

// Returns the address family, or AF_UNSPEC.
static int ask_address(long call, int fd, struct text *text)
{
	union address address = { .local = { 0 } };
	socklen_t size_bytes = sizeof address;
	if (system_call(call, fd, &address, &size_bytes) < 0)
		return AF_UNSPEC;
	add_address(text, &address);
	return address.any.sa_family;
}

// The client of a Unix socket has no address, so a connection is known by the listener's and the client's process.
static uint64_t client_process(int fd, enum socket_role role)
{
	if (role == SOCKET_CONNECTED)
		return (uint64_t)system_call(SYS_getpid);
	struct ucred peer = { 0 };
	socklen_t size_bytes = sizeof peer;
	system_call(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, &peer, &size_bytes);
	return (uint64_t)peer.pid;
}

struct event_descriptor socket_describe(int fd, enum socket_role role, const struct sockaddr *target,
					socklen_t target_bytes, struct text *name)
{
	char own_buffer[ADDRESS_TEXT_BYTES], peer_buffer[ADDRESS_TEXT_BYTES];
	struct text own = text_over(own_buffer, sizeof own_buffer), peer = text_over(peer_buffer, sizeof peer_buffer);
	int family = ask_address(SYS_getsockname, fd, &own);
	if (ask_address(SYS_getpeername, fd, &peer) == AF_UNSPEC && target) {
		union address address = { .local = { 0 } };
		__builtin_memcpy(&address, target, target_bytes < sizeof address ? target_bytes : sizeof address);
		add_address(&peer, &address);
	}
	text_add(name, own_buffer);
	text_add(name, own.length && peer.length ? " to " : "");
	text_add(name, peer_buffer);

	struct event_descriptor details = { .role = role };
	const struct text *server = role == SOCKET_ACCEPTED ? &own : &peer;
	const struct text *client = role == SOCKET_ACCEPTED ? &peer : &own;
	uint64_t client_key = bytes_hash(0, client->start, client->length);
	if (family == AF_UNIX) {
		int capacity_bytes = 0;
		socklen_t size_bytes = sizeof capacity_bytes;
		system_call(SYS_getsockopt, fd, SOL_SOCKET, SO_SNDBUF, &capacity_bytes, &size_bytes);
		details.capacity_bytes = (uint64_t)capacity_bytes;
		if (role != SOCKET_UNPAIRED)
			client_key = client_process(fd, role);
	}
	details.connection = bytes_hash(client_key, server->start, server->length);
	return details;
}

// What the server and its client agree on. A request is its number, and the reply is the same number.
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
	MAX_CONNECTIONS = 64
};

static inline int64_t now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline struct timespec timespec_of(int64_t time_ns)
{
	return (struct timespec){ time_ns / 1000000000, time_ns % 1000000000 };
}

static inline int checked(long result, const char *what)
{
	if (result < 0) {
		perror(what);
		exit(1);
	}
	return (int)result;
}

static inline int without_delay(int connection)
{
	checked(setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)), "setsockopt");
	return connection;
}

// From 0 to 1, the same for the same number in every run.
static inline double chance_of(uint64_t number)
{
	number = (number + 1) * 0x9e3779b97f4a7c15U;
	number = (number ^ (number >> 30)) * 0xbf58476d1ce4e5b9U;
	number = (number ^ (number >> 27)) * 0x94d049bb133111ebU;
	return (double)(number >> 11) * 0x1p-53;
}

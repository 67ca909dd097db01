#!/bin/sh
# A server on a socket in this folder, and a client with a fixed number of requests.
rm -f socket
memcached -u "$(id -un)" -t 2 -s "$PWD/socket" &
until [ -S socket ]; do sleep 0.002; done
memcslap --quiet --servers="$PWD/socket" --test=set --concurrency=4 --execute-number=4000
kill -KILL $!

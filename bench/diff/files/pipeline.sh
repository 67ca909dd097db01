#!/bin/sh
# The argument is the last stage.
cat text text | tr 'a-m' 'n-z' | cut -d ' ' -f 1,3 | "$1" >piped

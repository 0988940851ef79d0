#!/bin/sh
# Prints the man page: tranalyze.1.in, with the given program's help at the line @COMMANDS@.
set -eu
here=$(dirname "$0")
program=$1
export LC_ALL=C

version=$("$program" --version)
commands=$("$program" --help | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')
help=$(for command in FILE $commands; do "$program" help "$command" || exit; done)

sed -e "s/@VERSION@/$version/" -e '/^@COMMANDS@$/,$d' "$here/tranalyze.1.in"
printf '%s\n' "$help" | awk -f "$here/help.awk"
sed '1,/^@COMMANDS@$/d' "$here/tranalyze.1.in"

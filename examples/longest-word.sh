#!/bin/sh
# For `labreduce each`. Writes a file's words, longest first, and prints the first of them as a row.
tr -cs '[:alpha:]' '\n' < "$1" | awk '{ print length($0), $0 }' | sort -k 1,1nr -k 2 | uniq > "${1%.*}.words"
awk '{ printf "{\"word\": \"%s\", \"letters\": %d}\n", $2, $1; exit }' "${1%.*}.words"

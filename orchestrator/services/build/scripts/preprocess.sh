#!/bin/sh
# preprocess.sh WORD...: runs a compiler's preprocessor for ccache. It fails if the assembler would read a further
# file, whose bytes ccache would not hash. ccache then runs the compiler and keeps nothing.

directive='\.(include|incbin)([[:space:]]|\\t|"[[:space:]]*")*\\?"'
previous=
for word; do
  if [ "$previous" = -o ]; then
    "$@" && ! LC_ALL=C grep -aqE "$directive" "$word"
    exit
  fi
  previous=$word
done

# Some versions of ccache take the result from standard output.
output=$(mktemp) || exit
trap 'rm -f "$output"' EXIT
"$@" >"$output" && ! LC_ALL=C grep -aqE "$directive" "$output" && cat "$output"

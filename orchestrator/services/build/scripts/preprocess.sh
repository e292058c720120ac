#!/bin/sh
# preprocess.sh WORD...: runs a compiler's preprocessor for ccache. It fails if the assembler would read a further
# file, whose bytes ccache would not hash. ccache then runs the compiler and keeps nothing.
# Otherwise it waits for any other build that is compiling the same text.

directive='\.(include|incbin)([[:space:]]|\\t|"[[:space:]]*")*\\?"'
accept() {
  ! LC_ALL=C grep -aqE "$directive" "$1" || return
  # ccache would look up the file of every line marker, and torch's headers give over ten thousand. With a tab, a
  # marker means the same to a compiler, and ccache hashes it as plain text.
  LC_ALL=C sed -i '/^# [0-9]* "\/proc\/self\/fd\/[0-9]*\/site-packages\//s/ /\t/' "$1" || return
  [ -z "${MATRIX_AWAIT_COMPILE-}" ] || "$MATRIX_AWAIT_COMPILE" await-compile "$1"
}

previous=
for word; do
  if [ "$previous" = -o ]; then
    "$@" && accept "$word"
    exit
  fi
  previous=$word
done

# Some versions of ccache take the result from standard output.
output=$(mktemp) || exit
trap 'rm -f "$output"' EXIT
"$@" >"$output" && accept "$output" && cat "$output"

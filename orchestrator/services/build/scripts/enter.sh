#!/bin/sh
# enter.sh FOLDER WORD...: runs one command of a build, inside a toolchain's wrapper and conda environment.
# A container inherits nothing, so all else comes from files in FOLDER, and the outcome goes back there.

matrix_folder=$1
shift
echo started >"$matrix_folder/status"

# An activation script may change the arguments; in a function it has its own.
matrix_read() {
  # shellcheck disable=SC1090 # the file is known only now
  . "$1"
}

matrix_conda=
matrix_read "$matrix_folder/before"
if [ -n "$matrix_conda" ]; then
  export CONDA_PREFIX="$matrix_conda" PATH="$matrix_conda/bin:$PATH"
  [ ! -x "$matrix_conda/bin/nvcc" ] || export CUDA_HOME="$matrix_conda"
  for matrix_script in "$matrix_conda"/etc/conda/activate.d/*.sh; do
    [ ! -f "$matrix_script" ] || matrix_read "$matrix_script" >&2
  done
  # conda's compilers point what they link at their own prefix, which no user of the result has.
  matrix_rpath="-Wl,-rpath,$matrix_conda/lib"
  case ${LDFLAGS-} in *"$matrix_rpath"*) LDFLAGS=${LDFLAGS%%"$matrix_rpath"*}${LDFLAGS#*"$matrix_rpath"} ;; esac
fi
matrix_read "$matrix_folder/after"

if ! command -v "$1" >/dev/null; then
  echo missing >"$matrix_folder/status"
  exit 127
fi
"$@" &
matrix_work=$!
# A container that a daemon runs outlives its client. The pipe closes when matrix gives up or dies.
{ read -r _ || kill -s KILL "$matrix_work"; } >/dev/null 2>&1 <"$matrix_folder/lifeline" &
matrix_watch=$!
wait "$matrix_work"
matrix_status=$?
kill "$matrix_watch" 2>/dev/null
echo "$matrix_status" >"$matrix_folder/status"
exit "$matrix_status"

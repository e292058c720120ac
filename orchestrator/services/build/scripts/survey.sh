#!/bin/sh
# survey.sh CC CXX CUDA PYTHON: finds a toolchain's programs where its builds will run. Any argument may be
# empty. Each fact is a line of "@", a name, a tab and a value.

say() { printf '@%s\t%s\n' "$1" "$2"; }
locate() { command -v "$1" 2>/dev/null; }
fingerprint() { say fingerprint "$(cksum 2>/dev/null <"$1")"; }

cxx=${2:-${CXX-}}
for candidate in "${CONDA_PREFIX:-/nowhere}"/bin/*-conda-linux-gnu-g++ g++ c++; do
  [ -n "$cxx" ] || cxx=$(locate "$candidate")
done
cxx=${cxx:-g++}

# The C compiler that goes with the C++ one.
name=${cxx##*/}
case $name in
  *clang++*) twin=${name%%clang++*}clang${name#*clang++} ;;
  *g++*) twin=${name%%g++*}gcc${name#*g++} ;;
  *c++*) twin=${name%%c++*}cc${name#*c++} ;;
  *) twin=$name ;;
esac
cc=${1:-${CC:-${cxx%"$name"}$twin}}
[ -n "$1" ] || locate "$cc" >/dev/null || cc=cc

for program in "$cxx" "$cc"; do
  if [ ! -x "$(locate "$program")" ]; then
    say missing "$program"
    exit 0
  fi
  fingerprint "$(locate "$program")"
done
say cc "$(locate "$cc")"
say cxx "$(locate "$cxx")"
if banner=$("$cxx" --version 2>&1); then name=version; else name=broken; fi
say "$name" "${banner%%
*}"
assembler=$(locate "$("$cxx" -print-prog-name=as 2>/dev/null)") && fingerprint "$assembler"
say fingerprint "$(getconf GNU_LIBC_VERSION 2>/dev/null)"

[ -z "$4" ] || say python "$("$4" -I -S -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>&1)"

[ -n "$3" ] || exit 0
if [ -n "${CUDA_HOME:=${CUDA_PATH-}}" ]; then
  say home "$CUDA_HOME"
  set -- "$CUDA_HOME/bin/nvcc"
else
  set -- "$(locate nvcc)" "/usr/local/cuda-$3/bin/nvcc" /usr/local/cuda/bin/nvcc
fi
for nvcc; do
  # Its banner has "Cuda compilation tools, release 13.0, V13.0.88".
  banner=$("$nvcc" --version 2>/dev/null)
  case $banner in *", V"[0-9]*) banner=${banner##*, V} && say nvcc "${banner%%[!0-9.]*} $nvcc" ;; esac
done

#!/bin/sh
# PoCL runs this as its linker, once for each kernel and group size. Reading the C
# library takes most of a link's time, and few kernels call it. So this links
# without it first, and as PoCL asked only if a symbol is then missing. The code
# is the same either way.
link_alone() {
  for word; do
    shift
    case $word in -lc | -lm | -lgcc_s) ;; *) set -- "$@" "$word" ;; esac
  done
  /usr/bin/ld --no-undefined "$@" 2>/dev/null
}
link_alone "$@" || exec /usr/bin/ld "$@"

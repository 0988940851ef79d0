/* GNU ld script. To preload the runtime, name libtrace.so.0.
   The anchor keeps the linker from dropping it in favour of glibc's empty hooks. */
INPUT(libtrace-anchor.o libtrace.so.0)

/* GNU ld script. To preload the runtime, name libtrace.so.0.
   The stubs keep the linker from binding to glibc's empty hooks. */
INPUT(libtrace-stubs.o libtrace.so.0)

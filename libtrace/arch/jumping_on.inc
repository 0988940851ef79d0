/* The wrappers that each architecture makes with its NOTE_THEN_JUMP. */
#include <features.h>

NOTE_THEN_JUMP setjmp, jumps_before_setjmp
NOTE_THEN_JUMP _setjmp, jumps_before_setjmp
NOTE_THEN_JUMP __sigsetjmp, jumps_before_setjmp
#ifdef __GLIBC__
NOTE_THEN_JUMP getcontext, fibers_before_getcontext
NOTE_THEN_JUMP setcontext, fibers_before_setcontext
NOTE_THEN_JUMP swapcontext, fibers_before_swapcontext
NOTE_THEN_JUMP makecontext, fibers_before_makecontext, arch_fiber_start
#ifdef LIBTRACE_SHARED
NOTE_THEN_JUMP dlopen, deep_binding_before_dlopen
#endif
#else
NOTE_THEN_JUMP sigsetjmp, jumps_before_setjmp
#endif

/* Picks the header of the architecture that the runtime is built for. */
#ifndef LIBTRACE_ARCH_MACHINE_H
#define LIBTRACE_ARCH_MACHINE_H

#ifdef __x86_64__
#include "libtrace/arch/x86_64/machine.h"
#elif defined __aarch64__
#include "libtrace/arch/aarch64/machine.h"
#else
#error "libtrace has no code for this architecture"
#endif

#endif

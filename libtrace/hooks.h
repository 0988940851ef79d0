/* The hooks, under the names by which the runtime itself knows them. */
#ifndef LIBTRACE_HOOKS_H
#define LIBTRACE_HOOKS_H

void libtrace_enter(void *function, void *call_return);
void libtrace_exit(void *function, void *call_return);

#endif

/* Holds back the signals that end a process from outside, while work can still be undone. */
#ifndef ANALYZER_STORE_INTERRUPTION_H
#define ANALYZER_STORE_INTERRUPTION_H

#include <stdbool.h>

/* For this thread, and those that it starts from now on. */
void interruption_defer(void);
/* Long work asks now and then, and gives up if so. */
bool interruption_is_pending(void);
/* Does not return if one is pending. */
void interruption_allow(void);

#endif

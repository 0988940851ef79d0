/* Tells the user, and the trace, what could not be recorded. It takes no lock, and is safe in a
 * signal handler. Signals must be blocked. */
#ifndef LIBTRACE_LOSS_H
#define LIBTRACE_LOSS_H

#include "libtrace/recorder.h"

/* Says once, and notes in the header, why calls are being lost. */
void loss_of_calls(long error);

/* The same for anything else, if `result` is an error. `what` must be a constant. */
void loss_of(const char *what, int64_t result);

/* Leaves a remark for the trace alone. The texts must stay as they are. */
void loss_remark(const char *subject, const char *remark);

/* Puts what was left for the trace into an open chunk. */
void loss_record(struct recorder *recorder);

/* Says if the last write found the file deleted, and stops recording if it is ruined. */
void loss_check_file(void);

/* Stops recording, and parts from the file. False if some of it is still mapped. */
bool loss_give_up_file(void);

#endif

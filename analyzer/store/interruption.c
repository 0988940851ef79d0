/* The signals are blocked and never caught, so each ends the process as it would have. */
#include "analyzer/store/interruption.h"

#include <glib.h>
#include <signal.h>

static const int ending_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGPIPE,
                                     SIGALRM, SIGXCPU, SIGUSR1, SIGUSR2};
static sigset_t deferred; /* not those that were ignored or blocked already */

void interruption_defer(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        struct sigaction action;
        if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            !sigismember(&blocked, ending_signals[i]))
            sigaddset(&deferred, ending_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &deferred, NULL);
}

bool interruption_is_pending(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        if (sigismember(&pending, ending_signals[i]) && sigismember(&deferred, ending_signals[i]))
            return true;
    }
    return false;
}

void interruption_allow(void)
{
    pthread_sigmask(SIG_UNBLOCK, &deferred, NULL);
    sigemptyset(&deferred);
}

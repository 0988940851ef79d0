/* Draws the progress bar. */
#include "analyzer/store/progress.h"

#include <stdio.h>
#include <unistd.h>

enum {
    INTERVAL_US = 50000
};

struct progress progress_begin(void)
{
    int64_t now_us = g_get_monotonic_time();
    return (struct progress){.start_us = now_us, .due_us = now_us + INTERVAL_US};
}

bool progress_is_due(struct progress *progress)
{
    int64_t now_us = g_get_monotonic_time();
    if (now_us < progress->due_us)
        return false;
    progress->due_us = now_us + INTERVAL_US;
    return true;
}

void progress_show(struct progress *progress, double fraction)
{
    static const char bar[] = "########################";
    if (g_get_monotonic_time() - progress->start_us < G_USEC_PER_SEC || !isatty(STDERR_FILENO))
        return;
    int width = sizeof bar - 1;
    fprintf(stderr, "\ranalyzing [%-*.*s] %3.0f%%", width, (int)(fraction * width), bar,
            fraction * 100);
    progress->is_shown = true;
}

void progress_end(struct progress *progress)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
}

/* Draws the progress bar. */
#include "analyzer/store/progress.h"

#include "analyzer/store/interruption.h"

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

bool progress_step(struct progress *progress, struct machine *machine, const char *path,
                   GError **error)
{
    if (!machine_step(machine, error))
        return false;
    if (!progress_is_due(progress))
        return true;
    if (interruption_is_pending())
        return error_fail(error, "%s: interrupted", path);
    if (!progress->is_quiet)
        progress_show(progress, machine_progress(machine));
    return true;
}

void progress_end(struct progress *progress)
{
    if (progress->is_shown)
        fputs("\r\033[K", stderr);
}

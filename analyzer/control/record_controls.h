/* The options of `record` that decide how much is recorded. */
#ifndef ANALYZER_CONTROL_RECORD_CONTROLS_H
#define ANALYZER_CONTROL_RECORD_CONTROLS_H

#include "analyzer/control/filter_maker.h"
#include "libtrace/settings.h"

struct record_controls {
    gboolean paused;
    char *max_size, *ring, *min_time, *clock, *threads;
    char **binaries;
    struct filter_options filter;
    bool is_sampled;
    GBytes *made_filter;
};

void record_controls_add(struct record_controls *controls, GOptionContext *options);

/* Sets the variables that the options stand for, and reads the settings. These then point into
 * `controls`. */
bool record_controls_apply(struct record_controls *controls, const char *program,
                           struct settings *settings, GError **error);

/* Of a list of threads to record, which may be NULL. */
void record_controls_warn_of_long_names(const char *list);

void record_controls_clear(struct record_controls *controls);
typedef struct record_controls RecordControls;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordControls, record_controls_clear)

#endif

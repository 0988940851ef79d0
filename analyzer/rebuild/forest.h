/* All of a profile's trees: grows them from the call log, and turns each into rows and totals
 * when its thread ends. It runs on the log's thread, and so leaves the catalog alone. */
#ifndef ANALYZER_REBUILD_FOREST_H
#define ANALYZER_REBUILD_FOREST_H

#include "analyzer/rebuild/tree.h"

struct forest {
    struct growth growth;
    GPtrArray *trees;  /* by thread, NULL unless it is running */
    struct tree *tree; /* the chosen thread's */
    struct hook_cost hook_cost;
    int64_t paths_made; /* rows so far */
    uint64_t calls;     /* in the trees that have ended */
    GArray *folds;      /* struct anomaly */
    struct batch batch;
};

void forest_init(struct forest *forest, struct caps caps, profile_output *output, void *data);
void forest_clear(struct forest *forest);

/* A conveyor_work, whose data is the forest. */
void forest_take_page(void *data, void *log_page);
/* After the log is closed. */
void forest_note_caps(const struct forest *forest, struct catalog *catalog);

#endif

/* The main job: runs a trace through the machine and a profile, into a database. */
#ifndef ANALYZER_ANALYSIS_ANALYSIS_H
#define ANALYZER_ANALYSIS_ANALYSIS_H

#include "analyzer/rebuild/profile.h"
#include "analyzer/select/selection.h"
#include "analyzer/store/database.h"
#include "analyzer/suites/globs.h"

struct analysis {
    const char *trace_path;
    struct caps caps;
    const char *const *symbol_folders;   /* NULL-ended, or NULL */
    struct selection *selection;         /* or NULL */
    const struct test_globs *test_globs; /* or NULL */
    bool skips_tests;                    /* their tables stay empty */
    bool is_quiet;                       /* it shows no progress */
    /* An earlier analysis of the same trace, or NULL. Its ids and names are kept,
     * and the parts of the trace that are not selected need not be read. */
    sqlite3 *earlier;
};

bool analysis_to_file(const struct analysis *analysis, const char *path, GError **error);
sqlite3 *analysis_to_memory(const struct analysis *analysis, GError **error);
/* A database_filler, whose data is a struct analysis. */
bool analysis_fill(sqlite3 *database, void *data, GError **error);

/* Notes the version, the caps and the options in meta. Errors stick. */
void analysis_save_settings(sqlite3 *database, const struct analysis *analysis, GError **error);

#endif

/* Each trace is analyzed to a database in a file with no name, and then all are merged. */
#include "analyzer/merge/job.h"

#include "analyzer/merge/merge.h"
#include "analyzer/report/terminal.h"
#include "analyzer/store/meta.h"
#include "analyzer/store/progress.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    MOST_WORKERS = 4, /* each has an analysis's memory and descriptors */
    LEAST_STACK_BYTES = 8 << 20,
};

struct job {
    const struct analysis *analysis;
    struct analysis whole; /* the same, not narrowed */
    const char *const *files;
    const char *output;
    GPtrArray *parts;
    /* One for each worker, since one for each trace could take more descriptors than there are. */
    struct draft scratches[MOST_WORKERS];
    GAsyncQueue *idle;     /* those of them that no worker is writing */
    GAsyncQueue *finished; /* each analyzed part */
    GError *error;         /* the first of any worker's; atomic */
};

static bool check_file(const char *path, GError **error)
{
    if (database_is_sqlite(path)) {
        g_autoptr(sqlite3) database = database_open(path, error);
        return database;
    }
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Source) source = source_open(path, catalog, error);
    return source;
}

static bool check_files(const char *const *files, const char *output, GError **error)
{
    unsigned count = 0, unreadable = 0;
    for (; files[count]; count++) {
        g_autoptr(GError) problem = NULL;
        if (!check_file(files[count], &problem)) {
            terminal_warn("%s", problem->message);
            unreadable++;
        }
    }
    return unreadable == 0 ||
           error_fail(error,
                      "%s: not written, as %u of the %u files cannot be read; merge the rest",
                      output, unreadable, count);
}

static void analyze_part(void *item, void *data)
{
    struct part *part = item;
    struct job *job = data;
    struct analysis analysis = job->whole;
    analysis.trace_path = part->name;
    analysis.is_quiet = true;
    GError *problem = NULL;
    struct draft *scratch = g_async_queue_pop(job->idle);
    if (!g_atomic_pointer_get(&job->error))
        part->uri = database_scratch(scratch, analysis_fill, &analysis, &problem);
    if (problem && !g_atomic_pointer_compare_and_exchange(&job->error, NULL, problem))
        g_error_free(problem);
    g_async_queue_push(job->idle, scratch);
    g_async_queue_push(job->finished, part);
}

static char *uri_to_read(const char *database_path)
{
    g_autofree char *path = realpath(database_path, NULL);
    g_autofree char *escaped = g_uri_escape_string(path ? path : database_path, NULL, FALSE);
    return g_strconcat("file:", escaped, "?mode=ro&vfs=unix", NULL);
}

/* Under "ulimit -s unlimited" a thread gets 2 MB, which is too little for the demangler. */
static void enlarge_stacks(void)
{
    pthread_attr_t attributes;
    size_t stack_bytes = 0;
    if (pthread_getattr_default_np(&attributes) != 0)
        return;
    pthread_attr_getstacksize(&attributes, &stack_bytes);
    pthread_attr_setstacksize(&attributes, MAX(stack_bytes, LEAST_STACK_BYTES));
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

static bool analyze_traces(struct job *job, GError **error)
{
    enlarge_stacks();
    int worker_count = (int)MIN(g_get_num_processors(), MOST_WORKERS);
    for (int i = 0; i < worker_count; i++) {
        if (!draft_begin(&job->scratches[i], job->output, S_IRUSR | S_IWUSR))
            return error_system(error, job->output, "create it");
        g_async_queue_push(job->idle, &job->scratches[i]);
    }
    GThreadPool *workers = g_thread_pool_new(analyze_part, job, worker_count, TRUE, error);
    if (*error) {
        if (workers)
            g_thread_pool_free(workers, TRUE, TRUE);
        g_prefix_error(error, "cannot start a thread: ");
        return false;
    }
    unsigned traces = 0;
    for (const char *const *file = job->files; *file; file++) {
        bool is_database = database_is_sqlite(*file);
        struct part *part = g_new0(struct part, 1);
        part->name = *file;
        part->uri = is_database ? uri_to_read(*file) : NULL;
        traces += !is_database;
        g_ptr_array_add(job->parts, part);
        if (!is_database)
            g_thread_pool_push(workers, part, NULL);
    }
    g_auto(Progress) progress = progress_begin();
    for (unsigned done = 1; done <= traces; done++) {
        g_async_queue_pop(job->finished);
        if (progress_is_due(&progress))
            progress_show(&progress, (double)done / traces);
    }
    g_thread_pool_free(workers, FALSE, TRUE);
    if (job->error)
        g_propagate_error(error, job->error);
    return !job->error;
}

static bool merge_whole(sqlite3 *database, void *data, GError **error)
{
    const struct job *job = data;
    return merge_parts(database, job->parts, &job->whole, error);
}

/* The options speak of the merged moments and threads, so it takes a second reading. */
static bool merge_narrowed(sqlite3 *database, struct job *job, GError **error)
{
    g_autoptr(sqlite3) whole = database_temporary(merge_whole, job, error);
    if (!whole)
        return false;
    struct analysis analysis = *job->analysis;
    analysis.trace_path = job->output;
    analysis.earlier = whole;
    g_autofree char *earlier = meta_text(whole, "narrowing", error);
    return (!earlier || selection_inherit(analysis.selection, earlier, error)) &&
           analysis_fill(database, &analysis, error);
}

static bool fill(sqlite3 *database, void *data, GError **error)
{
    struct job *job = data;
    bool done = analyze_traces(job, error) &&
                (job->analysis->selection ? merge_narrowed(database, job, error)
                                          : merge_whole(database, job, error));
    for (size_t i = 0; i < MOST_WORKERS; i++)
        draft_end(&job->scratches[i]);
    return done;
}

bool job_to_file(const struct analysis *analysis, const char *const *files, const char *path,
                 GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)part_free);
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    g_autoptr(GAsyncQueue) idle = g_async_queue_new();
    struct job job = {analysis, *analysis, files, path, parts, .idle = idle, .finished = finished};
    job.whole.selection = NULL;
    return check_files(files, path, error) && database_replace(path, files, fill, &job, error);
}

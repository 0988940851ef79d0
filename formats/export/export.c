/* The table of export formats, their output, and the names that they all give to things. */
#include "formats/export/export.h"

#include <inttypes.h>

/* A row for each format. Each is defined in NAME.c. */
#define FORMATS(ROW) \
    ROW(chrome) \
    ROW(perfetto) \
    ROW(firefox) \
    ROW(speedscope) \
    ROW(folded) \
    ROW(pprof) \
    ROW(callgrind) \
    ROW(dot) \
    /* end */

#define DECLARE(name) extern const struct export_format name##_format;
#define ADDRESS(name) &name##_format,

FORMATS(DECLARE)
static const struct export_format *const formats[] = {FORMATS(ADDRESS)};

const struct export_format *export_format_find(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strcasecmp(formats[i]->name, name) == 0)
            return formats[i];
    return NULL;
}

char *export_format_names(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(names, i ? ", %s" : "%s", formats[i]->name);
    return g_string_free(names, FALSE);
}

void export_flush(struct export *export)
{
    GString *out = export->out;
    if (!export->error && gzfwrite(out->str, 1, out->len, export->file) != out->len)
        error_system(&export->error, export->file_name, "write");
    out->len = 0;
}

void export_note(struct export *export, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(export->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static bool has_text(const char *text)
{
    return text && *text;
}

const char *export_function_name(const struct export *export, const struct function *function)
{
    if (has_text(function->signature) && (export->uses_signatures || !has_text(function->name)))
        return function->signature;
    return has_text(function->name) ? function->name : "?";
}

char *export_thread_name(const struct thread *thread)
{
    if (has_text(thread->name))
        return g_strconcat(thread->name, thread->is_fiber ? " (fiber)" : "", NULL);
    if (thread->is_fiber || thread->tid == UNKNOWN)
        return g_strdup_printf("%s #%u", thread->is_fiber ? "fiber" : "thread", thread->id);
    return g_strdup_printf("thread %" PRId64, thread->tid);
}

char *export_process_name(const struct export *export, const struct thread *thread)
{
    const struct process *process = catalog_process(export->catalog, thread->process);
    const char *command = has_text(process->command) ? process->command : export->title;
    return process->rank == UNKNOWN
               ? g_strdup(command)
               : g_strdup_printf("rank %" PRId64 ": %s", process->rank, command);
}

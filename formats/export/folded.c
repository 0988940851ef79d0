/* Folded stacks: a line for each path, "main;parse;lex 1250", with its self time in ns.
 * Paths that read the same, as those of several threads do, are one line. */
#include "formats/export/export.h"
#include "formats/export/numbering.h"
#include "formats/text.h"

/* The format has no quoting, so what a reader would take for its syntax reads as \xNN. */
static char *frame_text(const char *name)
{
    g_autofree char *inert = text_inert(name);
    g_autoptr(GString) text = g_string_new(inert);
    g_string_replace(text, ";", "\\x3b", 0);
    /* A number at the end of a name would be the first count of a differential line. */
    char *blank = strrchr(text->str, ' ');
    if (blank && !blank[1 + strspn(blank + 1, G_CSET_DIGITS ".")]) {
        *blank = '\0';
        return g_strconcat(text->str, "\\x20", blank + 1, NULL);
    }
    return g_strdup(text->str);
}

struct line {
    uint32_t first_child, next_sibling;
    int64_t self_ns;
};

/* Line 0 stands above the roots. Each of `stacks` is a line and a number in `frames`. */
static struct line *merge(const struct export *export, struct numbering *stacks,
                          struct numbering *frames)
{
    const GPtrArray *functions = export->catalog->functions;
    g_autofree uint32_t *frame_of = g_new(uint32_t, functions->len);
    for (guint id = 1; id < functions->len; id++) {
        g_autofree char *text = frame_text(export_function_name(export, functions->pdata[id]));
        frame_of[id] = numbering_text(frames, text);
    }
    struct line *lines = g_new0(struct line, export->paths->len);
    g_autofree uint32_t *line_of = g_new0(uint32_t, export->paths->len);
    numbering_pair(stacks, UINT32_MAX, 0);
    for (guint i = 1; i < export->paths->len; i++) {
        const struct export_path *path = &g_array_index(export->paths, struct export_path, i);
        line_of[i] = numbering_pair(stacks, line_of[path->parent], frame_of[path->function]);
        lines[line_of[i]].self_ns += path->self_ns;
    }
    for (uint32_t at = stacks->things->len - 1; at > 0; at--) {
        struct line *parent = &lines[numbering_first(stacks, at)];
        lines[at].next_sibling = parent->first_child;
        parent->first_child = at;
    }
    return lines;
}

static void finish(struct export *export)
{
    g_auto(Numbering) stacks = numbering_of_pairs(), frames = numbering_of_texts();
    g_autofree struct line *lines = merge(export, &stacks, &frames);
    g_autoptr(GString) path = g_string_new(NULL);
    for (uint32_t at = lines[0].first_child; at && !export->error;) {
        put(path, ";");
        put(path, frames.things->pdata[numbering_second(&stacks, at)]);
        if (lines[at].self_ns > 0) {
            put_bytes(export->out, path->str + 1, path->len - 1);
            put(export->out, " ");
            put_integer(export->out, lines[at].self_ns);
            put(export->out, "\n");
            export_drain(export);
        }
        uint32_t next = lines[at].first_child;
        for (; !next && at; at = numbering_first(&stacks, at)) {
            path->len -= 1 + strlen(frames.things->pdata[numbering_second(&stacks, at)]);
            next = lines[at].next_sibling;
        }
        at = next;
    }
}

const struct export_format folded_format = {
    .name = "folded",
    .input = EXPORT_PATHS,
    .finish = finish,
};

/* A hunk is read by its counts, so that a removed line such as "-- x" is no file header. */
#include "formats/diff.h"

#include "formats/text.h"

#include <stdio.h>
#include <string.h>

#define NO_FILE "/dev/null"

struct parser {
    const char *name;
    GPtrArray *lines;
    guint next;
    GPtrArray *files;
    GHashTable *paths;      /* the set of those that have hunks */
    struct diff_file *file; /* being read, or NULL */
    bool awaits_paths;      /* after a line that begins a file, and before its "---" */
    bool is_git;
};

static void clear_edit(void *edit)
{
    g_string_free(((struct diff_edit *)edit)->lines, true);
}

static void free_hunk(void *hunk)
{
    g_string_free(hunk, true);
}

static void free_file(void *data)
{
    g_autofree struct diff_file *file = data;
    g_free(file->path);
    g_array_unref(file->edits);
    g_ptr_array_unref(file->hunks);
}

static void begin_file(struct parser *parser, char *path, const char *as_whole)
{
    parser->file = g_new(struct diff_file, 1);
    *parser->file = (struct diff_file){
        .as_whole = as_whole,
        .edits = g_array_new(false, false, sizeof(struct diff_edit)),
        .hunks = g_ptr_array_new_with_free_func(free_hunk),
    };
    parser->file->path = path;
    g_array_set_clear_func(parser->file->edits, clear_edit);
    g_ptr_array_add(parser->files, parser->file);
    parser->awaits_paths = parser->is_git = false;
}

static const char *after(const char *line, const char *prefix)
{
    return line && g_str_has_prefix(line, prefix) ? line + strlen(prefix) : NULL;
}

static const char *peek(const struct parser *parser)
{
    return parser->next < parser->lines->len ? parser->lines->pdata[parser->next] : NULL;
}

/* A path is quoted as in C, or ends at a tab. */
static char *read_path(const char *text)
{
    if (*text != '"')
        return g_strchomp(g_strndup(text, strcspn(text, "\t")));
    const char *end = text + 1;
    while (*end && *end != '"' && (end[0] != '\\' || end[1]))
        end += end[0] == '\\' ? 2 : 1;
    g_autofree char *escaped = g_strndup(text + 1, (size_t)(end - text - 1));
    return g_strcompress(escaped);
}

/* The two sides are one file in two trees, or a file and a copy of it beside it. */
static char *choose_path(const char *old, const char *new)
{
    if (strcmp(old, NO_FILE) == 0 || strcmp(new, NO_FILE) == 0) {
        const char *path = strcmp(old, NO_FILE) == 0 ? new : old;
        return g_strdup(g_pattern_match_simple("?/*", path) ? path + 2 : path);
    }
    if (strcmp(old, new) == 0)
        return g_strdup(old);
    const char *old_at = old + strlen(old), *new_at = new + strlen(new);
    const char *common = NULL;
    for (;; old_at--, new_at--) {
        bool old_begins = old_at == old || old_at[-1] == '/';
        if (old_begins && (new_at == new || new_at[-1] == '/') && *old_at)
            common = old_at;
        if (old_at == old || new_at == new || old_at[-1] != new_at[-1])
            break;
    }
    return g_strdup(common ? common : g_str_has_prefix(new, old) ? old : new);
}

/* Only a file with no "---" line keeps this path: of "a/x b/x", the second half. */
static void begin_git_file(struct parser *parser, const char *both)
{
    const char *middle = both + strlen(both) / 2;
    g_autofree char *first = g_strndup(both, (size_t)(middle - both));
    g_autofree char *old = read_path(first);
    g_autofree char *new = read_path(middle + (*middle == ' '));
    begin_file(parser, choose_path(old, new), NULL);
    parser->awaits_paths = parser->is_git = true;
}

static void read_git_header(struct parser *parser, const char *line)
{
    static const char *const signs[][2] = {
        {"new file mode", "is new"},    {"deleted file mode", "was deleted"},
        {"old mode", "has a new mode"}, {"rename from ", "was renamed"},
        {"copy to ", "is new"},         {"Binary files", "is binary"},
        {"GIT binary", "is binary"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        const char *rest = after(line, signs[i][0]);
        if (rest && !parser->file->as_whole)
            parser->file->as_whole = signs[i][1];
        if (rest && g_str_has_suffix(signs[i][0], " ")) {
            g_free(parser->file->path);
            parser->file->path = read_path(rest);
            parser->file->as_whole = signs[i][1];
        }
    }
}

static void read_paths(struct parser *parser, const char *old_text, const char *new_text)
{
    g_autofree char *old = read_path(old_text);
    g_autofree char *new = read_path(new_text);
    if (!parser->awaits_paths)
        begin_file(parser, NULL, NULL);
    struct diff_file *file = parser->file;
    parser->awaits_paths = false;
    if (!file->as_whole) {
        g_free(file->path);
        file->path = choose_path(old, new);
    }
    if (strcmp(old, NO_FILE) == 0)
        file->as_whole = "is new";
    else if (strcmp(new, NO_FILE) == 0)
        file->as_whole = "was deleted";
    /* A later patch of a series counts the lines of an earlier one's result. */
    else if (!g_hash_table_add(parser->paths, file->path))
        file->as_whole = "is changed more than once";
}

/* Reads "-12,3" or "+12". */
static bool read_range(const char **at, char sign, uint32_t range[2])
{
    *at += strspn(*at, " \t");
    range[1] = 1;
    for (int i = 0; i < 2 && **at == (i ? ',' : sign); i++) {
        char *end;
        uint64_t number = g_ascii_strtoull(*at + 1, &end, 10);
        if (!g_ascii_isdigit((*at)[1]) || number > INT32_MAX)
            return false;
        range[i] = (uint32_t)number;
        *at = end;
        if (*end != ',')
            return true;
    }
    return false;
}

static void add_line(struct diff_file *file, const char *line, uint32_t old_line, bool is_first)
{
    if (is_first) {
        struct diff_edit edit = {old_line, 0, g_string_new(NULL), file->hunks->len - 1};
        g_array_append_val(file->edits, edit);
    }
    struct diff_edit *edit = &g_array_index(file->edits, struct diff_edit, file->edits->len - 1);
    edit->removed += *line == '-';
    g_string_append_c(g_string_append(edit->lines, line), '\n');
}

static bool fail_at(const struct parser *parser, const char *problem, GError **error)
{
    return error_fail(error, "%s: line %u: %s; give the diff as git diff or diff -u wrote it",
                      parser->name, parser->next, problem);
}

static bool read_hunk(struct parser *parser, const char *heading, GError **error)
{
    uint32_t old[2], new[2];
    if (!parser->file || parser->awaits_paths)
        return fail_at(parser, "this hunk has no \"---\" and \"+++\" lines before it", error);
    if (!read_range(&heading, '-', old) || !read_range(&heading, '+', new))
        return fail_at(parser, "this hunk's line numbers cannot be read", error);
    GString *hunk = g_string_new(heading);
    g_ptr_array_add(parser->file->hunks, hunk);
    /* An empty range names the line before it. */
    uint32_t old_line = old[0] + (old[1] == 0);
    for (bool is_in_edit = false; old[1] > 0 || new[1] > 0;) {
        const char *line = peek(parser);
        parser->next += line != NULL;
        if (line && *line == '\\')
            continue;
        /* Editors and mailers strip the blank of an empty line of context. */
        bool is_context = line && (*line == ' ' || *line == '\0');
        bool is_old = is_context || (line && *line == '-');
        bool is_new = is_context || (line && *line == '+');
        if (!(is_old || is_new) || is_old > old[1] || is_new > new[1])
            return fail_at(parser, "the hunk does not have the lines that it counts", error);
        if (!is_context)
            add_line(parser->file, line, old_line, !is_in_edit);
        g_string_append(g_string_append_c(hunk, '\n'), line);
        is_in_edit = !is_context;
        old_line += is_old;
        old[1] -= is_old;
        new[1] -= is_new;
    }
    const char *line = peek(parser);
    if (!line || !(*line == '+' || (*line == '-' && !after(line, "--"))))
        return true;
    parser->next++;
    return fail_at(parser, "the hunk has more lines than it counts", error);
}

static bool read_line(struct parser *parser, const char *line, GError **error)
{
    const char *rest;
    if ((rest = after(line, "diff --git "))) {
        begin_git_file(parser, rest);
    } else if ((rest = after(line, "diff --cc ")) || (rest = after(line, "diff --combined "))) {
        begin_file(parser, read_path(rest), "is in a merge");
        parser->awaits_paths = true;
    } else if (after(line, "--- ") && after(peek(parser), "+++ ")) {
        read_paths(parser, after(line, "--- "), after(peek(parser), "+++ "));
        parser->next++;
    } else if ((rest = after(line, "@@ "))) {
        return read_hunk(parser, rest, error);
    } else if ((rest = after(line, "Only in ")) && strstr(rest, ": ")) {
        g_auto(GStrv) words = g_strsplit(rest, ": ", 2);
        begin_file(parser, g_build_filenamev(words), "is on one side only");
    } else if (parser->awaits_paths && parser->is_git) {
        read_git_header(parser, line);
    } else if ((rest = after(line, "Binary files ")) || (rest = after(line, "Submodule "))) {
        begin_file(parser, g_strndup(rest, strcspn(rest, " ")), "has no lines to compare");
    }
    return true;
}

GPtrArray *diff_parse(const char *text, size_t size_bytes, const char *name, GError **error)
{
    g_autoptr(GString) copy = g_string_new_len(text, (gssize)size_bytes);
    bool is_text, is_blank = true;
    g_autoptr(GPtrArray) lines = text_split_lines(copy, &is_text);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(free_file);
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    struct parser parser = {.name = name, .lines = lines, .files = files, .paths = paths};
    for (const char *line; (line = peek(&parser));) {
        parser.next++;
        is_blank &= !line[strspn(line, " \t\r")];
        if (!read_line(&parser, line, error))
            return NULL;
    }
    for (guint i = 0; i < files->len; i++) {
        struct diff_file *file = files->pdata[i];
        if (file->edits->len == 0 && !file->as_whole)
            file->as_whole = "has a change that the diff does not show";
    }
    if (files->len > 0 || (is_blank && is_text))
        return g_steal_pointer(&files);
    error_fail(error,
               "%s: this is not a unified diff in UTF-8; "
               "make one with git diff --no-color, or diff -u",
               name);
    return NULL;
}

GPtrArray *diff_read(const char *path, GError **error)
{
    bool is_input = strcmp(path, "-") == 0;
    const char *name = is_input ? "standard input" : path;
    FILE *stream = is_input ? stdin : fopen(path, "rbe");
    if (!stream) {
        error_system(error, name, "open it");
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    char buffer[1 << 16];
    for (size_t size_bytes; (size_bytes = fread(buffer, 1, sizeof buffer, stream)) > 0;)
        g_string_append_len(text, buffer, (gssize)size_bytes);
    bool is_read = !ferror(stream) || error_system(error, name, "read it");
    if (!is_input)
        fclose(stream);
    return is_read ? diff_parse(text->str, text->len, name, error) : NULL;
}

/* Finds and parses perf maps. */
#include "analyzer/symbols/perf_map.h"

#include "analyzer/symbols/ranges.h"
#include "analyzer/symbols/regular_file.h"
#include "formats/text.h"

#include <string.h>
#include <unistd.h>

/* Some file systems keep times in whole seconds, or even pairs of them. */
#define MTIME_SLACK_NS INT64_C(2000000000)

struct perf_map {
    GString *text;
    GArray *symbols;
    struct ranges *ranges;
};

static bool read_number(char **at, uint64_t *number)
{
    if (!g_ascii_isxdigit(**at))
        return false;
    *number = g_ascii_strtoull(*at, at, 16);
    size_t blanks = strspn(*at, " \t");
    *at += blanks;
    return blanks > 0;
}

struct perf_map *perf_map_parse(const char *text, size_t bytes)
{
    struct perf_map *map = g_new(struct perf_map, 1);
    *map = (struct perf_map){g_string_new_len(text, (gssize)bytes),
                             g_array_new(false, false, sizeof(struct symbol)), ranges_new()};
    bool is_text;
    g_autoptr(GPtrArray) lines = text_split_lines(map->text, &is_text);
    for (guint i = 0; i < lines->len; i++) {
        char *at = g_strstrip(lines->pdata[i]);
        struct symbol symbol = {0};
        if (read_number(&at, &symbol.address) && read_number(&at, &symbol.size_bytes)) {
            symbol.text = at;
            g_array_append_val(map->symbols, symbol);
        }
    }
    for (size_t i = 0; i < map->symbols->len; i++) {
        struct symbol *symbol = &g_array_index(map->symbols, struct symbol, i);
        ranges_add(map->ranges, symbol->address, symbol->address + MAX(symbol->size_bytes, 1),
                   symbol);
    }
    return map;
}

static struct perf_map *load_from(const char *folder, int64_t pid, int64_t run_realtime_ns)
{
    g_autofree char *path = g_strdup_printf("%s/perf-%" G_GINT64_FORMAT ".map", folder, pid);
    struct regular_file file = regular_file_open(path);
    if (file.descriptor < 0)
        return NULL;
    bool is_stale =
        run_realtime_ns > 0 && (int64_t)file.mtime_ns < run_realtime_ns - MTIME_SLACK_NS;
    g_autoptr(GMappedFile) mapped =
        is_stale ? NULL : g_mapped_file_new_from_fd(file.descriptor, false, NULL);
    close(file.descriptor);
    if (!mapped || g_mapped_file_get_length(mapped) == 0)
        return NULL;
    return perf_map_parse(g_mapped_file_get_contents(mapped), g_mapped_file_get_length(mapped));
}

struct perf_map *perf_map_load(const struct process *process, const char *const *folders,
                               int64_t run_realtime_ns)
{
    struct perf_map *map = NULL;
    for (; !map && *folders; folders++)
        map = load_from(*folders, process->pid, run_realtime_ns);
    /* On another host, that pid in /tmp is some other process's. */
    if (!map && (!process->host || strcmp(process->host, g_get_host_name()) == 0))
        map = load_from("/tmp", process->pid, run_realtime_ns);
    return map ? map : perf_map_parse("", 0);
}

void perf_map_free(struct perf_map *map)
{
    ranges_free(map->ranges);
    g_array_unref(map->symbols);
    g_string_free(map->text, true);
    g_free(map);
}

const struct symbol *perf_map_find(struct perf_map *map, uint64_t address)
{
    return ranges_find(map->ranges, address);
}

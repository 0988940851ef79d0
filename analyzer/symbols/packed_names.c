/* A names block is a list of keys and values. A key holds no id of a catalog, so it means
 * the same in every reading. */
#include "analyzer/symbols/packed_names.h"

#include "analyzer/symbols/names.h"
#include "formats/binary/format.h"
#include "formats/cursor.h"

#include <string.h>

struct packed_names {
    struct catalog *catalog;
    GHashTable *values; /* by key; both are GBytes */
    guint blocks_read;
};

static void put_number(GByteArray *bytes, uint64_t number)
{
    uint8_t varint[TRACE_VARINT_MAX_BYTES];
    g_byte_array_append(bytes, varint, (guint)(trace_put_varint(varint, number) - varint));
}

static void put_sized(GByteArray *bytes, const void *data, size_t size_bytes)
{
    put_number(bytes, size_bytes);
    g_byte_array_append(bytes, data, (guint)size_bytes);
}

static void put_text(GByteArray *bytes, const char *text)
{
    put_sized(bytes, text ? text : "", text ? strlen(text) : 0);
}

static void put_place(GByteArray *key, const struct catalog *catalog, struct place place)
{
    put_number(key, place.module ? catalog_module(catalog, place.module)->identity : 0);
    put_number(key, place.address);
}

static void put_function(GByteArray *key, const struct catalog *catalog,
                         const struct function *function)
{
    put_place(key, catalog, function->place);
    if (function->process) {
        put_number(key, catalog_process(catalog, function->process)->run_id);
        put_number(key, catalog_process(catalog, function->process)->image);
    }
}

/* With no site, the key of the function itself. */
static GBytes *key_of(const struct catalog *catalog, const struct function *function,
                      const struct site *site)
{
    GByteArray *key = g_byte_array_new();
    put_function(key, catalog, function);
    if (site) {
        put_function(key, catalog, catalog_function(catalog, site->function));
        put_place(key, catalog, site->return_place);
        put_place(key, catalog, site->hook_place);
    }
    return g_byte_array_free_to_bytes(key);
}

static GByteArray *value_of(struct source_line line)
{
    GByteArray *value = g_byte_array_new();
    put_text(value, line.file);
    put_number(value, line.line);
    return value;
}

static void put_entry(GByteArray *body, GBytes *key, const GByteArray *value)
{
    put_sized(body, g_bytes_get_data(key, NULL), g_bytes_get_size(key));
    put_sized(body, value->data, value->len);
}

void packed_names_put_function(GByteArray *body, const struct catalog *catalog,
                               const struct function *function)
{
    g_autoptr(GBytes) key = key_of(catalog, function, NULL);
    g_autoptr(GByteArray) value = value_of((struct source_line){function->file, function->line});
    put_text(value, function->name);
    put_text(value, function->signature);
    put_text(value, function->symbol);
    put_number(value, function->size_bytes);
    put_number(value, function->is_system);
    put_entry(body, key, value);
}

void packed_names_put_call(GByteArray *body, const struct catalog *catalog, const struct site *site,
                           const struct function *caller, struct source_line line)
{
    g_autoptr(GBytes) key = key_of(catalog, caller, site);
    g_autoptr(GByteArray) value = value_of(line);
    put_entry(body, key, value);
}

struct packed_names *packed_names_new(struct catalog *catalog)
{
    struct packed_names *names = g_new0(struct packed_names, 1);
    names->catalog = catalog;
    names->values = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, (GDestroyNotify)g_bytes_unref);
    return names;
}

void packed_names_free(struct packed_names *names)
{
    g_hash_table_unref(names->values);
    g_free(names);
}

static struct cursor cursor_over(GBytes *bytes)
{
    size_t size_bytes = 0;
    const uint8_t *data = g_bytes_get_data(bytes, &size_bytes);
    return (struct cursor){data, data + size_bytes, false};
}

static GBytes *take_bytes(struct cursor *cursor)
{
    struct cursor part = cursor_take(cursor, cursor_varint(cursor));
    return g_bytes_new_static(part.at, cursor_left(&part));
}

static bool find(struct packed_names *names, const struct function *function,
                 const struct site *site, struct cursor *value)
{
    const GPtrArray *blocks = names->catalog->packed_names;
    if (blocks->len == 0 || function->label)
        return false;
    for (; names->blocks_read < blocks->len; names->blocks_read++) {
        struct cursor body = cursor_over(blocks->pdata[names->blocks_read]);
        while (cursor_left(&body) > 0 && !body.failed) {
            GBytes *key = take_bytes(&body);
            g_hash_table_insert(names->values, key, take_bytes(&body));
        }
    }
    g_autoptr(GBytes) key = key_of(names->catalog, function, site);
    GBytes *found = g_hash_table_lookup(names->values, key);
    if (found)
        *value = cursor_over(found);
    return found;
}

static const char *take_text(const struct packed_names *names, struct cursor *value)
{
    struct cursor part = cursor_take(value, cursor_varint(value));
    if (cursor_left(&part) == 0)
        return NULL;
    g_autofree char *text = g_strndup((const char *)part.at, cursor_left(&part));
    return names_text(names->catalog, text);
}

static struct source_line take_line(const struct packed_names *names, struct cursor *value)
{
    const char *file = take_text(names, value);
    return (struct source_line){file, (uint32_t)cursor_varint(value)};
}

bool packed_names_describe(struct packed_names *names, struct function *function)
{
    struct cursor value;
    if (!find(names, function, NULL, &value))
        return false;
    struct function described = *function;
    struct source_line line = take_line(names, &value);
    described.file = line.file;
    described.line = line.line;
    described.name = take_text(names, &value);
    described.signature = take_text(names, &value);
    described.symbol = take_text(names, &value);
    described.size_bytes = cursor_varint(&value);
    described.is_system = cursor_varint(&value);
    if (value.failed || !described.name || !described.signature)
        return false;
    *function = described;
    return true;
}

bool packed_names_call_line(struct packed_names *names, const struct site *site,
                            const struct function *caller, struct source_line *line)
{
    struct cursor value;
    if (!find(names, caller, site, &value))
        return find(names, caller, NULL, &value);
    *line = take_line(names, &value);
    return true;
}

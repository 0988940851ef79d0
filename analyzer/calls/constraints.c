/* A plan is two letters for each term that it uses: the column and the comparison. */
#include "analyzer/calls/constraints.h"

#include <math.h>

enum comparison {
    NOT_USED = 0,
    EQUAL = '=',
    AT_LEAST = ']',
    AT_MOST = '[',
    ABOVE = '>',
    BELOW = '<',
    IN_LIST = '#',
    GLOB = '*',
    LIKE = '%',
};

/* Far above that of any stored table, so that a join scans the trace once, as its outer loop. */
#define SCAN_COST 1e12

static enum comparison name_comparison(sqlite3_index_info *info, int term)
{
    switch (info->aConstraint[term].op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return sqlite3_stricmp(sqlite3_vtab_collation(info, term), "BINARY") ? NOT_USED : EQUAL;
    case SQLITE_INDEX_CONSTRAINT_GLOB:
        return GLOB;
    case SQLITE_INDEX_CONSTRAINT_LIKE:
        return LIKE;
    default:
        return NOT_USED;
    }
}

static enum comparison number_comparison(unsigned char operation)
{
    switch (operation) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return EQUAL;
    case SQLITE_INDEX_CONSTRAINT_GE:
        return AT_LEAST;
    case SQLITE_INDEX_CONSTRAINT_LE:
        return AT_MOST;
    case SQLITE_INDEX_CONSTRAINT_GT:
        return ABOVE;
    case SQLITE_INDEX_CONSTRAINT_LT:
        return BELOW;
    default:
        return NOT_USED;
    }
}

static enum comparison choose_comparison(sqlite3_index_info *info, int term)
{
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[term];
    if (!constraint->usable || call_column_at(constraint->iColumn) == CALL_ENDED)
        return NOT_USED;
    enum comparison comparison = constraint->iColumn == NAME_COLUMN
                                     ? name_comparison(info, term)
                                     : number_comparison(constraint->op);
    /* Taken whole, since SQLite would otherwise have the trace read once for each value.
     * It can tell so only of the first 32 terms. */
    if (comparison == EQUAL && term >= 32)
        return NOT_USED;
    return comparison == EQUAL && sqlite3_vtab_in(info, term, 1) ? IN_LIST : comparison;
}

int constraints_choose(sqlite3_vtab *table G_GNUC_UNUSED, sqlite3_index_info *info)
{
    g_autoptr(GString) plan = g_string_new(NULL);
    bool seeks = false, has_start = false, has_end = false;
    for (int term = 0; term < info->nConstraint; term++) {
        enum comparison comparison = choose_comparison(info, term);
        if (comparison == NOT_USED)
            continue;
        int column = MAX(info->aConstraint[term].iColumn, CALL_ID);
        g_string_append_printf(plan, "%c%c", 'a' + column, comparison);
        info->aConstraintUsage[term].argvIndex = (int)plan->len / 2;

        bool is_start = column != NAME_COLUMN && call_column_at(column) == CALL_START;
        seeks |= comparison == EQUAL && (column == CALL_ID || column == CALL_PARENT || is_start);
        has_start |= is_start && (comparison == AT_LEAST || comparison == ABOVE);
        has_end |= is_start && (comparison == AT_MOST || comparison == BELOW);
    }
    /* Other terms spare rows but not reading. */
    seeks |= has_start && has_end;
    info->estimatedCost = seeks ? SCAN_COST / 1e4 : SCAN_COST;
    info->estimatedRows = seeks ? 100 : 100000000 / (1 + (sqlite3_int64)plan->len);
    info->idxStr = sqlite3_mprintf("%s", plan->str);
    info->needToFreeIdxStr = 1;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int64_t saturate(double value)
{
    if (value >= 0x1p63)
        return INT64_MAX;
    return value <= -0x1p63 ? INT64_MIN : (int64_t)value;
}

/* The integers that may compare so with the value. */
static struct range range_of(enum comparison comparison, sqlite3_value *value)
{
    struct range range = {INT64_MIN, INT64_MAX};
    int type = sqlite3_value_numeric_type(value);
    if (type == SQLITE_NULL)
        return (struct range){INT64_MAX, INT64_MIN};
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return range;
    bool is_integer = type == SQLITE_INTEGER;
    double real = sqlite3_value_double(value);
    int64_t down = is_integer ? sqlite3_value_int64(value) : saturate(floor(real));
    int64_t up = is_integer ? down : saturate(ceil(real));
    if (comparison != AT_MOST && comparison != BELOW)
        range.low = comparison == ABOVE ? down + (down < INT64_MAX) : up;
    if (comparison != AT_LEAST && comparison != ABOVE)
        range.high = comparison == BELOW ? up - (up > INT64_MIN) : down;
    return range;
}

/* Copies of a list's values, or of the one value. */
static GPtrArray *values_of(enum comparison comparison, sqlite3_value *value)
{
    GPtrArray *values = g_ptr_array_new_with_free_func((GDestroyNotify)sqlite3_value_free);
    sqlite3_value *member = value;
    if (comparison == IN_LIST)
        sqlite3_vtab_in_first(value, &member);
    while (member) {
        g_ptr_array_add(values, sqlite3_value_dup(member));
        if (comparison != IN_LIST || sqlite3_vtab_in_next(value, &member) != SQLITE_OK)
            break;
    }
    return values;
}

static void exclude(GByteArray **excluded, guint ids, uint32_t id)
{
    if (!*excluded)
        *excluded = g_byte_array_new_take(g_malloc0(ids), ids);
    (*excluded)->data[id] = true;
}

static void limit_name(struct call_filter *filter, enum comparison comparison,
                       const GPtrArray *values, const struct catalog *catalog)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    const char *text = NULL;
    for (guint i = 0; i < values->len; i++) {
        text = (const char *)sqlite3_value_text(values->pdata[i]);
        if (text)
            g_hash_table_add(names, (char *)text);
    }
    for (uint32_t id = 1; id < catalog->functions->len; id++) {
        const char *name = catalog_function(catalog, id)->name;
        bool passes = !name || g_hash_table_contains(names, name);
        if (name && text && comparison == GLOB)
            passes = sqlite3_strglob(text, name) == 0;
        else if (name && text && comparison == LIKE)
            passes = sqlite3_strlike(text, name, 0) == 0;
        if (!passes)
            exclude(&filter->excluded_functions, catalog->functions->len, id);
    }
}

static void limit_ids(GByteArray **excluded, guint ids, const GPtrArray *values)
{
    g_autofree bool *listed = g_new0(bool, ids);
    for (guint i = 0; i < values->len; i++) {
        double id = sqlite3_value_double(values->pdata[i]);
        if (id > 0 && id < ids)
            listed[(guint)id] = true;
    }
    for (uint32_t id = 1; id < ids; id++) {
        if (!listed[id])
            exclude(excluded, ids, id);
    }
}

static void limit_number(struct call_filter *filter, enum call_column column,
                         enum comparison comparison, const GPtrArray *values,
                         const struct catalog *catalog)
{
    struct range hull = {INT64_MAX, INT64_MIN};
    for (guint i = 0; i < values->len; i++) {
        struct range range = range_of(comparison, values->pdata[i]);
        hull = (struct range){MIN(hull.low, range.low), MAX(hull.high, range.high)};
    }
    struct range *range = &filter->ranges[column];
    *range = (struct range){MAX(range->low, hull.low), MIN(range->high, hull.high)};
    if (comparison == IN_LIST && column == CALL_FUNCTION)
        limit_ids(&filter->excluded_functions, catalog->functions->len, values);
    if (comparison == IN_LIST && column == CALL_THREAD)
        limit_ids(&filter->excluded_threads, catalog->threads->len, values);
}

struct call_filter constraints_filter(const char *plan, int count, sqlite3_value **values,
                                      const struct catalog *catalog)
{
    struct call_filter filter = call_filter_new();
    for (int term = 0; term < count; term++, plan += 2) {
        int column = plan[0] - 'a';
        enum comparison comparison = (enum comparison)plan[1];
        g_autoptr(GPtrArray) members = values_of(comparison, values[term]);
        if (column == NAME_COLUMN)
            limit_name(&filter, comparison, members, catalog);
        else
            limit_number(&filter, call_column_at(column), comparison, members, catalog);
    }
    return filter;
}

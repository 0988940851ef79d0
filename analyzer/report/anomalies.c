/* Puts an anomaly's count into its words. */
#include "analyzer/report/anomalies.h"

#include "analyzer/report/anomalies.sql.h"
#include "formats/text.h"

#include <string.h>

/* A detail begins with the things that it counts, or else tells of one occurrence. */
static GString *anomaly_sentence(const char *detail, int64_t count)
{
    static const struct {
        const char *several, *one;
    } openings[] = {{"calls were ", "call was "},
                    {"calls are ", "call is "},
                    {"calls lie ", "call lies "},
                    {"calls ", "call "},
                    {"functions have ", "function has "},
                    {"functions of ", NULL},
                    {"marks, ", NULL},
                    {"chunks ", NULL},
                    {"stretches ", NULL}};
    GString *line = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(openings) && !line->len; i++) {
        if (!g_str_has_prefix(detail, openings[i].several))
            continue;
        if (count != 1)
            g_string_printf(line, "%s %s", text_count(count).text, detail);
        else if (openings[i].one)
            g_string_printf(line, "1 %s%s", openings[i].one, detail + strlen(openings[i].several));
    }
    if (!line->len) {
        g_string_assign(line, detail);
        line->str[0] = g_ascii_toupper(line->str[0]);
        if (count != 1)
            g_string_append_printf(line, " (%s times)", text_count(count).text);
    }
    return line;
}

static void sql_sentence(sqlite3_context *context, int argc G_GNUC_UNUSED, sqlite3_value **argv)
{
    const char *detail = (const char *)sqlite3_value_text(argv[0]);
    GString *line = anomaly_sentence(detail ? detail : "", sqlite3_value_int64(argv[1]));
    sqlite3_result_text(context, g_string_free(line, FALSE), -1, g_free);
}

void anomalies_define(sqlite3 *database, GError **error)
{
    if (sqlite3_create_function(database, "anomaly_sentence", 2, SQLITE_UTF8, NULL, sql_sentence,
                                NULL, NULL) != SQLITE_OK)
        query_fail(database, error);
    query_execute(database, anomalies_sql, error);
}

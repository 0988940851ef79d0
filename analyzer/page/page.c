/* Fills in browser/page.html. */
#include "analyzer/page/page.h"

#include "analyzer/export/output_file.h"
#include "analyzer/page/browser/page.css.h"
#include "analyzer/page/browser/page.html.h"
#include "analyzer/page/pack.h"
#include "analyzer/page/tables.h"

#include "analyzer/page/browser/addresses.js.h"
#include "analyzer/page/browser/axis.js.h"
#include "analyzer/page/browser/data.js.h"
#include "analyzer/page/browser/elements.js.h"
#include "analyzer/page/browser/figures.js.h"
#include "analyzer/page/browser/flame.js.h"
#include "analyzer/page/browser/frames.js.h"
#include "analyzer/page/browser/function.js.h"
#include "analyzer/page/browser/functions.js.h"
#include "analyzer/page/browser/lane_painter.js.h"
#include "analyzer/page/browser/lanes.js.h"
#include "analyzer/page/browser/main.js.h"
#include "analyzer/page/browser/overview.js.h"
#include "analyzer/page/browser/surface.js.h"
#include "analyzer/page/browser/table.js.h"
#include "analyzer/page/browser/tests.js.h"
#include "analyzer/page/browser/timeline.js.h"

/* They share one scope, and main.js starts the page. */
static const char *const scripts[] = {
    data_js,      figures_js,  elements_js,     table_js,    surface_js, axis_js,
    frames_js,    lanes_js,    lane_painter_js, overview_js, flame_js,   timeline_js,
    functions_js, function_js, addresses_js,    tests_js,    main_js,
};

static GString *assemble(const struct report *runs, size_t old_count, size_t count, bool raw,
                         GError **error)
{
    g_autoptr(GString) tail = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GString) pack = g_string_new(NULL);
        tables_pack(&runs[i], old_count > 0, pack, error);
        g_string_append_printf(tail, "<script type=\"text/plain\" data-side=\"%s\"%s>",
                               i < old_count ? "old" : "new", raw ? " data-times=\"raw\"" : "");
        pack_encode(pack, tail, error);
        g_string_append(tail, "</script>\n");
    }
    g_string_append(tail, "<script type=\"module\">\n");
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++)
        g_string_append(tail, scripts[i]);
    g_string_append(tail, "</script>");
    g_autofree char *style = g_strconcat("<style>\n", page_css, "</style>", NULL);

    GString *page = g_string_new(page_html);
    g_string_replace(page, "<!-- style -->", style, 1);
    g_string_replace(page, "<!-- scripts -->", tail->str, 1);
    return page;
}

bool page_write(const char *path, const struct report *runs, size_t old_count, size_t count,
                bool raw, GError **error)
{
    if (!*path)
        return error_usage(error, "the page needs the name of a file");
    g_autoptr(GString) page = assemble(runs, old_count, count, raw, error);
    g_auto(OutputFile) file = {0};
    return !*error && output_file_open(&file, path, runs, count, error) &&
           output_file_fill(&file, page->str, page->len, error);
}

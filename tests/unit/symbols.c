/* Functions are named from a trace's symbol table and from perf maps, whatever these hold. */
#include "analyzer/symbols/symbols.h"
#include "analyzer/symbols/ranges.h"
#include "formats/source.h"
#include "tests/unit/unit.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>
#include <utime.h>

/* Past any real one, so /tmp has no map of it. */
enum {
    PID = 2000000000
};

/* A trace of one module and one process. */
struct trace {
    struct source source;
    GArray *entries;
    GString *strings;
    struct catalog *catalog;
    struct symbols *symbols;
};

static bool read_symbols(const struct source *source, const struct module *module G_GNUC_UNUSED,
                         GBytes **table, GBytes **strings)
{
    const struct trace *trace = (const struct trace *)source;
    *table = g_bytes_new(trace->entries->data, trace->entries->len * sizeof(Elf64_Sym));
    *strings = g_bytes_new(trace->strings->str, trace->strings->len);
    return true;
}

static int set_up(void **state)
{
    struct trace *trace = *state = g_new0(struct trace, 1);
    trace->source.read_symbols = read_symbols;
    trace->source.start_realtime_ns = g_get_real_time() * 1000;
    trace->entries = g_array_new(false, false, sizeof(Elf64_Sym));
    trace->strings = g_string_new_len("", 1);
    trace->catalog = catalog_new();
    trace->symbols = symbols_new(trace->catalog, (const char *[]){".", NULL});
    struct module *module = catalog_add_module(trace->catalog, 1);
    module->path = "app";
    module->symbols_source = &trace->source;
    catalog_add_process(trace->catalog, 1, 1)->pid = PID;
    return 0;
}

static int tear_down(void **state)
{
    struct trace *trace = *state;
    symbols_free(trace->symbols);
    catalog_free(trace->catalog);
    g_array_unref(trace->entries);
    g_string_free(trace->strings, true);
    g_free(trace);
    return 0;
}

static Elf64_Sym *add(struct trace *trace, const char *text, uint64_t address, int binding)
{
    Elf64_Sym entry = {.st_name = (uint32_t)trace->strings->len,
                       .st_info = ELF64_ST_INFO(binding, STT_FUNC),
                       .st_shndx = 1,
                       .st_value = address,
                       .st_size = 16};
    g_string_append_len(trace->strings, text, (gssize)strlen(text) + 1);
    g_array_append_val(trace->entries, entry);
    return &g_array_index(trace->entries, Elf64_Sym, trace->entries->len - 1);
}

static struct function *describe(struct trace *trace, uint32_t module, uint64_t address)
{
    struct function *function =
        catalog_add_function(trace->catalog, (struct place){module, address}, 1);
    symbols_describe(trace->symbols, function);
    return function;
}

static void best_alias_is_chosen(void **state)
{
    /* The better of each pair comes first. */
    static const struct {
        const char *text;
        int binding;
    } pairs[][2] = {
        {{"_ZN1AC1Ev", STB_WEAK}, {"_ZN1AC2Ev", STB_WEAK}},
        {{"public", STB_GLOBAL}, {"inner", STB_LOCAL}},
        {{"read", STB_WEAK}, {"__read", STB_GLOBAL}},
        {{"strong", STB_GLOBAL}, {"fallback", STB_WEAK}},
        {{"whole", STB_LOCAL}, {"copy.lto_priv.0", STB_GLOBAL}},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(pairs); i++)
        for (size_t j = i; j < i + 2; j++)
            add(*state, pairs[i / 2][j % 2].text, 0x100 * (i + 1), pairs[i / 2][j % 2].binding);
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(pairs); i++)
        assert_string_equal(describe(*state, 1, 0x100 * (i + 1))->symbol, pairs[i / 2][0].text);
}

static void address_is_named_only_within_a_symbol(void **state)
{
    add(*state, "lex", 0x100, STB_GLOBAL);
    add(*state, "puts@GLIBC_2.2.5", 0x200, STB_GLOBAL)->st_shndx = SHN_UNDEF;
    assert_string_equal(describe(*state, 1, 0xff)->name, "app+0xff");
    assert_string_equal(describe(*state, 1, 0x10f)->name, "lex");
    assert_string_equal(describe(*state, 1, 0x110)->name, "app+0x110");
    assert_string_equal(describe(*state, 1, 0x200)->name, "puts");
    assert_string_equal(describe(*state, 1, UINT64_MAX)->name, "app+0xffffffffffffffff");
}

static void damaged_symbols_lose_only_their_own_names(void **state)
{
    struct trace *trace = *state;
    add(trace, "sound", 0x100, STB_GLOBAL);
    add(trace, "astray", 0x200, STB_GLOBAL)->st_name = UINT32_MAX;
    add(trace, "unended", 0x300, STB_GLOBAL);
    g_string_truncate(trace->strings, trace->strings->len - 1);
    assert_string_equal(describe(trace, 1, 0x200)->name, "app+0x200");
    assert_string_equal(describe(trace, 1, 0x300)->name, "app+0x300");
    assert_int_equal(trace->catalog->anomalies->len, 1);
    assert_int_equal(((struct anomaly *)trace->catalog->anomalies->pdata[0])->count, 2);
    assert_string_equal(describe(trace, 1, 0x100)->name, "sound");
}

static void pipe_named_as_a_module_is_not_waited_on(void **state)
{
    struct trace *trace = *state;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    catalog_module(trace->catalog, 1)->path = "pipe";
    assert_string_equal(describe(trace, 1, 0x100)->name, "pipe+0x100");
}

static void write_map(const char *text, time_t age_s)
{
    g_autofree char *path = g_strdup_printf("perf-%d.map", PID);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    time_t written = time(NULL) - age_s;
    assert_int_equal(utime(path, &(struct utimbuf){written, written}), 0);
}

static void later_line_of_a_perf_map_wins(void **state)
{
    write_map(
        "\xef\xbb\xbf"
        "1000 100 old code\r\n\r\nnonsense\n0x1040\t0X10  jit::add(int) \n2000 10\n30A0 8 last",
        0);
    assert_string_equal(describe(*state, 0, 0x1000)->name, "old code");
    assert_string_equal(describe(*state, 0, 0x1040)->signature, "jit::add(int)");
    assert_string_equal(describe(*state, 0, 0x1050)->name, "old code");
    assert_string_equal(describe(*state, 0, 0x2000)->name, "generated+0x2000");
    assert_string_equal(describe(*state, 0, 0x30a0)->name, "last");
}

static void perf_map_older_than_the_run_is_ignored(void **state)
{
    write_map("1000 100 stale\n", 60);
    assert_string_equal(describe(*state, 0, 0x1000)->name, "generated+0x1000");
}

static void ranges_agree_with_painting_each_address(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t count = 0; count < 200; count++) {
        void *painted[128] = {0};
        struct ranges *ranges = ranges_new();
        for (size_t i = 1; i <= count; i++) {
            uint32_t start = g_rand_int(random) % 100, end = start + g_rand_int(random) % 20;
            ranges_add(ranges, start, end, GSIZE_TO_POINTER(i));
            while (start < end)
                painted[start++] = GSIZE_TO_POINTER(i);
        }
        for (size_t address = 0; address < G_N_ELEMENTS(painted); address++)
            assert_ptr_equal(ranges_find(ranges, address), painted[address]);
        ranges_free(ranges);
    }
}

#define TRACE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TRACE_TEST(best_alias_is_chosen),
        TRACE_TEST(address_is_named_only_within_a_symbol),
        TRACE_TEST(damaged_symbols_lose_only_their_own_names),
        TRACE_TEST(pipe_named_as_a_module_is_not_waited_on),
        TRACE_TEST(later_line_of_a_perf_map_wins),
        TRACE_TEST(perf_map_older_than_the_run_is_ignored),
        cmocka_unit_test(ranges_agree_with_painting_each_address),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

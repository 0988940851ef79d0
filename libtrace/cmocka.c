/* Tells the trace of each group of cmocka tests, whose names and roles no call shows.
 * The group then runs untouched. */
#include "libtrace/loss.h"
#include "libtrace/modules.h"
#include "libtrace/real.h"
#include "libtrace/thread.h"

/* cmocka's struct CMUnitTest. */
struct unit_test {
    const char *name;
    uintptr_t body, setup, teardown;
    void *initial_state;
};

typedef int group_runner(const char *name, const struct unit_test *tests, size_t count,
                         uintptr_t setup, uintptr_t teardown);

enum {
    ADDRESSES_MAX_BYTES = 3 * 2 * 10
};

static size_t name_bytes(const struct unit_test *test)
{
    return (test->name ? line_length(test->name) : 0) + 1;
}

static uint8_t *put_test(uint8_t *at, const struct unit_test *test)
{
    size_t bytes = name_bytes(test);
    arch_copy(at, test->name ? test->name : "", bytes);
    at += bytes;
    const uintptr_t phases[] = {test->setup, test->body, test->teardown};
    for (size_t i = 0; i < sizeof phases / sizeof *phases; i++) {
        uint64_t values[2] = {0};
        if (phases[i]) {
            modules_describe_site((struct site){phases[i], phases[i], phases[i]});
            modules_find(phases[i], false, values);
        }
        at = trace_put_varint(trace_put_varint(at, values[0]), values[1]);
    }
    return at;
}

/* Returns minus an error number on failure. */
static long write_group(const struct unit_test *group, const struct unit_test *tests, size_t count)
{
    size_t room_bytes = name_bytes(group) + ADDRESSES_MAX_BYTES;
    for (size_t i = 0; i < count; i++)
        room_bytes += name_bytes(&tests[i]) + ADDRESSES_MAX_BYTES;
    uint8_t *body = kernel_map_private(room_bytes);
    if (!body)
        return -ENOMEM;
    uint8_t *end = put_test(body, group);
    for (size_t i = 0; i < count; i++)
        end = put_test(end, &tests[i]);
    struct trace_tests head = {.image = process_page.image, .ticks = process_ticks()};
    long result =
        output_append(&process.output, (struct output_block){TRACE_BLOCK_TESTS, sizeof head, &head,
                                                             body, (uint64_t)(end - body)});
    KERNEL(munmap, body, room_bytes);
    return result;
}

static void announce(const struct unit_test *group, const struct unit_test *tests, size_t count)
{
    /* A program that has recorded no call so far is not instrumented. */
    if (!process_is_recording() || !process.last_image)
        return;
    const struct recorder *recorder = thread_local_state.recorder;
    uint64_t mask = kernel_block_signals();
    process_begin_image(recorder ? recorder->thread->stream : 0);
    loss_of("the names of a group of tests", write_group(group, tests, count));
    kernel_restore_signals(mask);
}

/* A linker drops cmocka if this function was all that the program wanted of it. */
static group_runner *find_runner(void)
{
#ifdef LIBTRACE_SHARED
    static const char name[] = "_cmocka_run_group_tests";
    void *found = dlsym(RTLD_NEXT, name);
    void *library = found ? NULL : dlopen("libcmocka.so.0", RTLD_LAZY);
    if (library)
        found = dlsym(library, name);
    if (found)
        return (group_runner *)found;
#endif
    kernel_block_signals();
    LINE_SAY("cmocka is not in this program; link it with -Wl,-u,_assert_true");
    abort();
}

/* `real` is cmocka's own function, or NULL if the linker did not find it. */
EXPORTED int libtrace_run_cmocka_group(const char *name, const struct unit_test *tests,
                                       size_t count, uintptr_t setup, uintptr_t teardown,
                                       group_runner *real);
int libtrace_run_cmocka_group(const char *name, const struct unit_test *tests, size_t count,
                              uintptr_t setup, uintptr_t teardown, group_runner *real)
{
    announce(&(struct unit_test){.name = name, .setup = setup, .teardown = teardown}, tests, count);
    return (real ? real : find_runner())(name, tests, count, setup, teardown);
}

#ifdef LIBTRACE_SHARED
#define ENTRY _cmocka_run_group_tests
#define LINKED_RUNNER NULL
#else
#define ENTRY __wrap__cmocka_run_group_tests
#define LINKED_RUNNER __real__cmocka_run_group_tests
__attribute__((weak, visibility("default"))) group_runner LINKED_RUNNER;
#endif

EXPORTED group_runner ENTRY;
int ENTRY(const char *name, const struct unit_test *tests, size_t count, uintptr_t setup,
          uintptr_t teardown)
{
    return libtrace_run_cmocka_group(name, tests, count, setup, teardown, LINKED_RUNNER);
}

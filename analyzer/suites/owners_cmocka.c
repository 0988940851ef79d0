/* Lays the calls that cmocka made over the groups that the runtime announced. A group runs its
 * set-up, then each test's set-up, body and tear-down, then its tear-down; a filter or a
 * failed set-up leaves some of them out. */
#include "analyzer/suites/owners.h"

struct group_run {
    struct owners *owners;
    const struct announced_test *group; /* its tests follow it */
    size_t count;
    size_t next_step; /* three to a test, after three for the group's set-up */
    size_t test_number;
    struct test *test;
    guint first_test; /* among all tests */
    struct part *setup;
};

static bool is_call_of(const struct group_run *run, const struct part *part, struct place place)
{
    struct place called = catalog_function(run->owners->catalog, part->site->function)->place;
    return called.module == place.module && called.address == place.address;
}

static void end_group(struct group_run *run)
{
    if (run->setup)
        owners_share(run->owners->tests, run->first_test, run->setup, TEST_SETUP);
    *run = (struct group_run){.owners = run->owners};
}

static void begin_group(struct group_run *run, const struct announced_test *group)
{
    const GArray *all = run->owners->catalog->announced_tests;
    const struct announced_test *end = &g_array_index(all, struct announced_test, all->len);
    end_group(run);
    run->group = group;
    run->first_test = run->owners->tests->len;
    while (group + run->count + 1 < end && !group[run->count + 1].is_group)
        run->count++;
}

/* Whether a test went on after its set-up, `calls[0]`: then its body and tear-down follow. */
static bool goes_on(const struct group_run *run, struct part *const *calls, guint count,
                    const struct place *phases)
{
    if (calls[0]->ended == ENDED_UNWOUND || count < 2 ||
        !is_call_of(run, calls[1], phases[TEST_BODY]))
        return false;
    return !phases[TEST_TEARDOWN].address || calls[1]->ended == ENDED_UNFINISHED || count < 3 ||
           is_call_of(run, calls[2], phases[TEST_TEARDOWN]);
}

/* The first step from the present one on that makes `calls[0]`; 0 if none does. Of the tests
 * that share a set-up, the one that goes on is meant; if none does, the set-up failed. */
static size_t find_step(const struct group_run *run, struct part *const *calls, guint count,
                        bool *has_failed)
{
    size_t first_setup = 0;
    for (size_t step = MAX(run->next_step, TEST_PHASES); step / TEST_PHASES <= run->count; step++) {
        const struct place *phases = run->group[step / TEST_PHASES].phases;
        enum test_phase phase = step % TEST_PHASES;
        bool has_begun = step / TEST_PHASES == run->test_number;
        if (!is_call_of(run, calls[0], phases[phase]) || (phase == TEST_TEARDOWN && !has_begun))
            continue;
        if (phase != TEST_SETUP && first_setup)
            break;
        if (phase != TEST_SETUP || goes_on(run, calls, count, phases))
            return step;
        first_setup = first_setup ? first_setup : step;
        if (count < 2 || calls[1]->site->function == calls[0]->site->function)
            break;
    }
    *has_failed = true;
    return first_setup;
}

static void take_part(struct group_run *run, struct part *const *calls, guint count)
{
    struct part *part = calls[0];
    if (run->next_step == 0 && is_call_of(run, part, run->group->phases[TEST_SETUP])) {
        run->setup = part;
        run->next_step = TEST_PHASES;
        return;
    }
    bool has_failed = false;
    size_t step = find_step(run, calls, count, &has_failed);
    if (step == 0) {
        if (is_call_of(run, part, run->group->phases[TEST_TEARDOWN]))
            owners_share(run->owners->tests, run->first_test, part, TEST_TEARDOWN);
        return;
    }
    if (step / TEST_PHASES != run->test_number) {
        run->test_number = step / TEST_PHASES;
        run->test = owners_add_test(run->owners, "cmocka", run->group->name,
                                    run->group[run->test_number].name);
    }
    owners_give(run->test, part, step % TEST_PHASES);
    run->next_step = step + (has_failed ? TEST_PHASES : 1);
}

void owners_of_cmocka(struct owners *owners, const GPtrArray *parts)
{
    uint32_t process = ((const struct part *)parts->pdata[0])->thread->process;
    const GPtrArray *groups = g_hash_table_lookup(owners->groups, GUINT_TO_POINTER(process));
    struct group_run run = {.owners = owners};
    guint next_group = 0;
    int64_t idle_since_ns = 0;
    for (guint i = 0; groups && i < parts->len; i++) {
        struct part *part = parts->pdata[i];
        if (part->role != TEST_ROLE_CMOCKA)
            continue;
        for (; next_group < groups->len; next_group++) {
            const struct announced_test *group = groups->pdata[next_group];
            if (group->at_ns > part->start_ns)
                break;
            /* A group that a test runs is part of that test. */
            if (group->at_ns >= idle_since_ns)
                begin_group(&run, group);
        }
        if (run.group)
            take_part(&run, (struct part **)parts->pdata + i, parts->len - i);
        idle_since_ns = part->end_ns;
    }
    end_group(&run);
}

/* A random program's own count of its paths. A function is handed its caller's path as an
 * argument, so the count needs no stack and no jump or throw can upset it. */
#ifndef TESTS_RANDOM_LEDGER_H
#define TESTS_RANDOM_LEDGER_H

#include "tests/programs/program.h"

/* A tree of paths belongs to one thread, or to one thread's timer handler. */
struct Path {
    const char *name; /* null at the root */
    Path *parent;
    Path *first_child;
    Path *next_sibling;
    long calls;
};

enum {
    LEDGER_PATHS = 1 << 20
};

static Path ledger[LEDGER_PATHS];
static long ledger_used;

UNTRACED Path *ledger_new_root()
{
    long index = __atomic_fetch_add(&ledger_used, 1, __ATOMIC_RELAXED);
    CHECK(index < LEDGER_PATHS);
    return &ledger[index];
}

UNTRACED Path *ledger_count(Path *caller, const char *name)
{
    Path *path = caller->first_child;
    while (path && path->name != name)
        path = path->next_sibling;
    if (!path) {
        path = ledger_new_root();
        *path = {name, caller, nullptr, caller->first_child, 0};
        caller->first_child = path;
    }
    path->calls++;
    return path;
}

UNTRACED void ledger_print_path(const Path *path)
{
    if (path->parent->name) {
        ledger_print_path(path->parent);
        fputc(';', stdout);
    }
    fputs(path->name, stdout);
}

UNTRACED void ledger_print()
{
    for (const Path *path = ledger; path < ledger + ledger_used; path++)
        if (path->name) {
            ledger_print_path(path);
            printf(" %ld\n", path->calls);
        }
}

#endif

/* What the names of the classes that GoogleTest's macros define tell. */
#ifndef ANALYZER_SUITES_GTEST_NAMES_H
#define ANALYZER_SUITES_GTEST_NAMES_H

#include "analyzer/suites/roles.h"

/* Whether a program that ran this function runs GoogleTest. */
bool gtest_is_evident(const struct function *function);
enum test_role gtest_role(const struct function *function);

/* The texts live as long as the catalog. */
struct gtest_name {
    const char *suite; /* NULL for a class that no macro defined */
    const char *name;
    const char *type;   /* "<int>" for a typed test, else NULL */
    const char *filter; /* matches every instance of the test */
};

struct gtest_names;

struct gtest_names *gtest_names_new(struct catalog *catalog, struct symbols *symbols);
void gtest_names_free(struct gtest_names *names);
typedef struct gtest_names GtestNames;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GtestNames, gtest_names_free)

/* Names the next run of the test that this function creates or is the body of. */
struct gtest_name gtest_names_next(struct gtest_names *names, const struct function *function);

#endif

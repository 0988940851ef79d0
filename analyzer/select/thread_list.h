/* What users type to mean threads: tids, ranges of them and name globs, as "120-127,132,pool-*". */
#ifndef ANALYZER_SELECT_THREAD_LIST_H
#define ANALYZER_SELECT_THREAD_LIST_H

#include "formats/catalog.h"
#include "formats/error.h"

struct thread_list;

/* A mistake is a usage error that points at its place. */
struct thread_list *thread_list_parse(const char *text, GError **error);
void thread_list_free(struct thread_list *list);

bool thread_list_matches(const struct thread_list *list, const struct thread *thread);

/* Fails for an item that matches none of the catalog's threads. */
bool thread_list_check(const struct thread_list *list, const struct catalog *catalog,
                       GError **error);

#endif

/* The lists of libtrace/thread_list.h, as reports take them. */
#ifndef ANALYZER_SELECT_THREAD_LIST_H
#define ANALYZER_SELECT_THREAD_LIST_H

#include "formats/catalog.h"
#include "formats/error.h"

/* A mistake is a usage error that points at its place. */
bool thread_list_parse(const char *list, GError **error);

bool thread_list_matches(const char *list, const struct thread *thread);

/* Fails for an item that matches none of the catalog's threads. */
bool thread_list_check(const char *list, const struct catalog *catalog, GError **error);

#endif

/* Takes a profile's rows into their tables. Rows of numbers are written by a second
 * thread; those that need names or lines wait for store_profile_finish. */
#ifndef ANALYZER_STORE_PROFILE_TABLES_H
#define ANALYZER_STORE_PROFILE_TABLES_H

#include "analyzer/rebuild/profile.h"
#include "analyzer/store/query.h"
#include "analyzer/symbols/symbols.h"

struct store_profile;

/* Nothing else may use the connection until this is finished or freed. */
struct store_profile *store_profile_new(sqlite3 *database);
/* A profile_output, whose data is the store_profile. */
void store_profile_take(void *data, enum row_kind kind, const void *rows, size_t count);
/* If so, store_profile_finish tells why. */
bool store_profile_has_failed(struct store_profile *store);
/* Also gives all of the catalog's functions their names. */
bool store_profile_finish(struct store_profile *store, struct catalog *catalog,
                          struct symbols *symbols, GError **error);
void store_profile_free(struct store_profile *store);
typedef struct store_profile StoreProfile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreProfile, store_profile_free)

#endif

/* Reads the addresses in records as the catalog's functions and sites. */
#ifndef FORMATS_BINARY_SITES_H
#define FORMATS_BINARY_SITES_H

#include "formats/binary/layout.h"

/* Every chunk defines its slots anew, so the same few thousand come millions of times. */
struct sites {
    struct layout *layout;
    struct known_slot *known; /* by a hash of the definition */
    size_t capacity;
};

/* `sites` starts as zero but for its layout. */
void sites_clear(struct sites *sites);

/* Each gives an id, or 0 if the payload is short. */
uint32_t sites_read_function(const struct sites *sites, uint32_t process, struct cursor *payload);
uint32_t sites_read(const struct sites *sites, uint32_t process, struct cursor *payload);
/* For a payload that begins with the site. */
uint32_t sites_read_slot(struct sites *sites, uint32_t process, struct cursor *payload);

#endif

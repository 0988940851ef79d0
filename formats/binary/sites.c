/* Looks places up in the catalog, and remembers what a slot's bytes came to. */
#include "formats/binary/sites.h"

#include <string.h>
#include <xxhash.h>

enum {
    PLACES_PER_SITE = 16, /* so that few sites push each other out */
    LEAST_CAPACITY = 256,
    MOST_CAPACITY = 1 << 17,
};

struct known_slot {
    uint32_t site; /* 0 while unused */
    uint32_t process;
    uint8_t size_bytes;
    uint8_t bytes[23];
};

void sites_clear(struct sites *sites)
{
    g_free(sites->known);
}

static struct place read_place(const struct sites *sites, struct cursor *payload)
{
    uint64_t number = cursor_varint(payload);
    uint64_t address = cursor_varint(payload);
    return (struct place){payload->failed ? 0 : layout_module(sites->layout, number), address};
}

uint32_t sites_read_function(const struct sites *sites, uint32_t process, struct cursor *payload)
{
    struct place place = read_place(sites, payload);
    return payload->failed
               ? 0
               : catalog_add_function(sites->layout->source->catalog, place, process)->id;
}

uint32_t sites_read(const struct sites *sites, uint32_t process, struct cursor *payload)
{
    struct catalog *catalog = sites->layout->source->catalog;
    struct place function = read_place(sites, payload);
    struct place return_place = read_place(sites, payload);
    struct place hook_place = read_place(sites, payload);
    if (payload->failed)
        return 0;
    return catalog_add_site(catalog, catalog_add_function(catalog, function, process)->id,
                            return_place, hook_place)
        ->id;
}

static void grow_with_catalog(struct sites *sites)
{
    size_t wanted = (size_t)sites->layout->source->catalog->sites->len * PLACES_PER_SITE;
    if (sites->capacity >= MIN(wanted, MOST_CAPACITY))
        return;
    sites->capacity = CLAMP((size_t)1 << g_bit_storage(wanted), LEAST_CAPACITY, MOST_CAPACITY);
    g_free(sites->known);
    sites->known = g_new0(struct known_slot, sites->capacity);
}

uint32_t sites_read_slot(struct sites *sites, uint32_t process, struct cursor *payload)
{
    const uint8_t *bytes = payload->at;
    size_t size_bytes = cursor_left(payload);
    if (size_bytes > sizeof sites->known->bytes)
        return sites_read(sites, process, payload);
    grow_with_catalog(sites);
    struct known_slot *known =
        &sites->known[XXH3_64bits(bytes, size_bytes) & (sites->capacity - 1)];
    if (known->site == 0 || known->process != process || known->size_bytes != size_bytes ||
        memcmp(known->bytes, bytes, size_bytes) != 0) {
        *known = (struct known_slot){.site = sites_read(sites, process, payload),
                                     .process = process,
                                     .size_bytes = (uint8_t)size_bytes};
        memcpy(known->bytes, bytes, size_bytes);
    }
    return known->site;
}

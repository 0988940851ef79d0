/* Numbers distinct things from 0 in the order met, as formats with tables of them want. */
#ifndef FORMATS_EXPORT_NUMBERING_H
#define FORMATS_EXPORT_NUMBERING_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct numbering {
    GHashTable *numbers;
    GPtrArray *things; /* by number */
};

/* Of texts, which it copies. */
struct numbering numbering_of_texts(void);
uint32_t numbering_text(struct numbering *numbering, const char *text);

/* Of pairs of numbers, such as a stack and the function on top of it. */
struct numbering numbering_of_pairs(void);
uint32_t numbering_pair(struct numbering *numbering, uint32_t first, uint32_t second);

static inline uint32_t numbering_first(const struct numbering *numbering, uint32_t number)
{
    return (uint32_t)(GPOINTER_TO_SIZE(numbering->things->pdata[number]) >> 32);
}

static inline uint32_t numbering_second(const struct numbering *numbering, uint32_t number)
{
    return (uint32_t)GPOINTER_TO_SIZE(numbering->things->pdata[number]);
}

/* These two let a caller with millions of pairs keep its own guesses, and spare the call above. */
static inline uint32_t numbering_hash(uint32_t first, uint32_t second)
{
    return (uint32_t)(((uint64_t)first << 32 | second) * 0x9e3779b97f4a7c15U >> 32);
}

static inline bool numbering_is_pair(const struct numbering *numbering, uint32_t number,
                                     uint32_t first, uint32_t second)
{
    return number < numbering->things->len && numbering_first(numbering, number) == first &&
           numbering_second(numbering, number) == second;
}

void numbering_clear(struct numbering *numbering);
typedef struct numbering Numbering;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Numbering, numbering_clear)

#endif

/* Reads a decimal number and its unit. */
#include "libtrace/quantity.h"

#include "libtrace/words.h"

#define SECOND UINT64_C(1000000000)
#define SIZE(letter, shift) \
    {letter, UINT64_C(1) << (shift)}, {letter "b", UINT64_C(1) << (shift)}, \
    { \
        letter "ib", UINT64_C(1) << (shift) \
    }

struct unit {
    char name[4];
    uint64_t weight; /* 0 ends a table */
};

static const struct unit size_units[] = {{"", 1},       {"b", 1},      SIZE("k", 10), SIZE("m", 20),
                                         SIZE("g", 30), SIZE("t", 40), {"", 0}};
static const struct unit time_units[] = {
    {"ns", 1},     {"us", 1000},       {"\u00b5s", 1000},    {"\u03bcs", 1000},    {"ms", 1000000},
    {"s", SECOND}, {"m", 60 * SECOND}, {"min", 60 * SECOND}, {"h", 3600 * SECOND}, {"", 0}};

static const char *skip_digits(const char *at)
{
    while (words_is_digit(*at))
        at++;
    return at;
}

static bool parse(const char *text, const struct unit *unit, uint64_t *value)
{
    const char *start = words_skip_blanks(text);
    const char *point = skip_digits(start);
    const char *end = *point == '.' ? skip_digits(point + 1) : point;
    const char *name = words_skip_blanks(end);
    if (point == start && end <= point + 1)
        return false;
    while (unit->weight && !words_equal(name, unit->name))
        unit++;
    uint64_t weight = unit->weight ? unit->weight : SECOND;
    uint64_t fraction = 0;
    for (const char *digit = end - 1; digit > point; digit--)
        fraction =
            (fraction + (uint64_t)(*digit - '0') * weight + (digit == point + 1 ? 5 : 0)) / 10;
    uint64_t whole = 0;
    for (; start < point; start++)
        whole = whole > INT64_MAX / 10 ? INT64_MAX : whole * 10 + (uint64_t)(*start - '0');
    *value = whole >= INT64_MAX / weight ? INT64_MAX : whole * weight + fraction;
    return unit->weight || (*value == 0 && !*name);
}

bool quantity_parse_size(const char *text, uint64_t *bytes)
{
    return parse(text, size_units, bytes);
}

bool quantity_parse_duration(const char *text, uint64_t *duration_ns)
{
    return parse(text, time_units, duration_ns);
}

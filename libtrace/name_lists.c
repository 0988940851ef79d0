/* Reads lists of names, separated by commas or blanks and in either case. */
#include "libtrace/name_lists.h"

#include "libtrace/words.h"

const char *const name_lists_counters[] = {
#define COUNTER(name, ...) name,
#include "libtrace/counters.def"
    NULL};

const char *const name_lists_libcalls[] = {"locks", "io", "sleep", "alloc", NULL};

static bool is_separator(char byte)
{
    return byte == ',' || words_is_blank(byte);
}

static bool is_word(const char *at, const char *name)
{
    const char *rest = words_after(at, name);
    return rest && (!*rest || is_separator(*rest));
}

bool name_lists_read(const char *variable, const char *text, const char *const *known,
                     uint32_t *set, struct line *problem)
{
    *set = 0;
    for (const char *at = text; at && *at;) {
        if (is_separator(*at)) {
            at++;
            continue;
        }
        unsigned place = 0;
        while (known[place] && !is_word(at, known[place]))
            place++;
        if (!known[place]) {
            line_set(problem, "%s=%s: '", variable, text);
            for (; *at && !is_separator(*at); at++)
                line_add_byte(problem, *at);
            for (place = 0; known[place]; place++)
                line_add(problem, "%s%s", place ? ", " : "' is none of ", known[place]);
            return false;
        }
        *set |= 1U << place;
        at += line_length(known[place]);
    }
    return true;
}

/* A hint for the loops that take every record. */
#ifndef FORMATS_RARELY_H
#define FORMATS_RARELY_H

/* Stronger than G_UNLIKELY, whose one in ten still costs the other path registers. */
#define RARELY(condition) __builtin_expect_with_probability(!!(condition), 1, 0.0001)

#endif

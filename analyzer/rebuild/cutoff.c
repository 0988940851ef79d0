/* Radix selection, which no order of the input slows down. */
#include "analyzer/rebuild/cutoff.h"

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

struct cutoff cutoff_find(uint64_t *numbers, size_t count, size_t wanted)
{
    for (;;) {
        uint64_t differing = 0;
        for (size_t i = 0; i < count; i++)
            differing |= numbers[i] ^ numbers[0];
        if (differing == 0)
            return (struct cutoff){numbers[0], wanted};

        /* Keep the numbers whose highest differing digit is the cutoff's. */
        int shift = 64 - DIGIT_BITS - __builtin_clzll(differing | (DIGITS - 1));
        size_t counts[DIGITS] = {0};
        for (size_t i = 0; i < count; i++)
            counts[(numbers[i] >> shift) % DIGITS]++;
        uint64_t digit = DIGITS - 1;
        for (; counts[digit] < wanted; digit--)
            wanted -= counts[digit];
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            numbers[kept] = numbers[i];
            kept += (numbers[i] >> shift) % DIGITS == digit;
        }
        count = kept;
    }
}

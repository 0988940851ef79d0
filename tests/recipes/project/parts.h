/* What the two libraries offer. */
#ifndef PARTS_H
#define PARTS_H

#ifdef __cplusplus
extern "C" {
#endif

int count_words(const char *text);
__attribute__((visibility("default"))) int total_area(int side);

#ifdef __cplusplus
}
#endif

#endif

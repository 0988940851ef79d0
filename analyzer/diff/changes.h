/* How each function's calls and times changed, and whether that passes a threshold. */
#ifndef ANALYZER_DIFF_CHANGES_H
#define ANALYZER_DIFF_CHANGES_H

#include "analyzer/diff/comparison.h"

enum measure {
    MEASURE_CALLS,
    MEASURE_SELF,
    MEASURE_TOTAL,
    MEASURES,
};

/* As --by takes them. */
extern const char *const measure_names[MEASURES];

struct changes_options {
    enum measure by;
    double limit_percent; /* the growth that is still allowed; infinite for no gate */
    int rows;             /* 0 is all; what passes the limit is shown regardless */
};

/* `report` gives the format. Sets *is_over if something passed the limit. */
bool changes_print(const struct comparison *comparison, const struct report *report,
                   const struct changes_options *options, bool *is_over, GError **error);

#endif

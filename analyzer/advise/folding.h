/* Which functions to leave untraced. One that goes hands its work to its nearest traced caller,
 * which is then less tiny: so a program keeps the lowest layer that is worth its hooks. */
#ifndef ANALYZER_ADVISE_FOLDING_H
#define ANALYZER_ADVISE_FOLDING_H

#include "analyzer/advise/advice.h"
#include "analyzer/report/paths.h"

/* A call is taken to do at least this much work, whatever is left of it without the hooks. */
#define FOLDING_LEAST_WORK_NS 1.0

/* Sets `is_advised`. The candidates come with the most called first, and `run_ns` is the least
 * that they would take untraced. */
void folding_choose(struct candidate *candidates, size_t count, const struct paths *paths,
                    double call_ns, double run_ns);

#endif

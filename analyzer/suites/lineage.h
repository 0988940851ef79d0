/* Traces each thread and process back to the part that started it: its leader. */
#ifndef ANALYZER_SUITES_LINEAGE_H
#define ANALYZER_SUITES_LINEAGE_H

#include "analyzer/suites/parts.h"

struct lineage;

struct lineage *lineage_new(const struct catalog *catalog);
void lineage_free(struct lineage *lineage);

/* Each sets the part's leader, and remembers the part. */
void lineage_begin_thread(struct lineage *lineage, struct part *rest);
/* `is_inherited`: its call was open before its thread began to record. */
void lineage_begin_part(struct lineage *lineage, struct part *part, bool is_inherited);

#endif

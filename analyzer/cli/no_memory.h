/* Makes running out of memory or threads a refusal like any other, and no crash. */
#ifndef ANALYZER_CLI_NO_MEMORY_H
#define ANALYZER_CLI_NO_MEMORY_H

void no_memory_install(void);

#endif

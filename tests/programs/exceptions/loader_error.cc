/* The first exception leaves dlerror its message.
 *
 * tree:
 *   main 1
 *     load 1
 */
#include "tests/programs/program.h"

TRACED void load()
{
    if (!dlopen("./missing.so", RTLD_NOW))
        throw 1;
}

int main()
{
    try {
        load();
    } catch (int) {
        const char *message = dlerror();
        CHECK(message && strstr(message, "missing.so"));
    }
    return 0;
}

/* Destructors run under the frame that owns them, and a rethrow goes on from its catch.
 *
 * also: gcc preload -O0, clang linked -O0, gcc static, clang static, gcc pg,
 *   clang linked -fsanitize=address, clang linked -static-libstdc++ -static-libgcc,
 *   gcc linked -static-libstdc++ -static-libgcc, clang preload -static-libstdc++
 * tree:
 *   main 1
 *     translate 50
 *       hold 50
 *         pass 50
 *           raise_error 50
 *         Lock::~Lock 50
 *       log_error 50
 *       Lock::~Lock 50
 *     recover 50
 */
#include "tests/programs/program.h"

struct Lock {
    __attribute__((noinline)) ~Lock()
    {
        BARRIER();
    }
};

LEAF(log_error)
LEAF(recover)

TRACED void raise_error()
{
    throw 42;
}

TRACED void pass()
{
    raise_error();
    BARRIER();
}

TRACED void hold()
{
    Lock lock;
    pass();
}

TRACED void translate()
{
    Lock lock;
    try {
        hold();
    } catch (int) {
        log_error();
        throw;
    }
}

int main()
{
    REPEAT (50) {
        try {
            translate();
        } catch (int value) {
            CHECK(value == 42);
            recover();
        }
    }
    return 0;
}

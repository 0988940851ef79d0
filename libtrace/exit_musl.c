/* musl has no on_exit, so the exit code is taken from exit's argument and from main's result. */
#include "libtrace/ending.h"
#include "libtrace/real.h"

typedef int main_function(int count, char **arguments, char **environment);

int __libc_start_main(main_function *program, int count, char **arguments, void *init, void *fini,
                      void *loader_fini);

static main_function *program_main;
static bool knows_code;
static int exit_code;

static int note(int code)
{
    exit_code = code;
    knows_code = true;
    return code;
}

static int run_main(int count, char **arguments, char **environment)
{
    return note(program_main(count, arguments, environment));
}

WRAPPER(int, __libc_start_main, main_function *program, int count, char **arguments, void *init,
        void *fini, void *loader_fini)
{
    program_main = program;
    return REAL(__libc_start_main)(run_main, count, arguments, init, fini, loader_fini);
}

WRAPPER(void, exit, int code)
{
    REAL(exit)(note(code));
}

static void destruct(void)
{
    if (knows_code)
        ending_record(TRACE_END_EXIT, exit_code);
}

/* After the program's own destructors. */
__attribute__((section(".fini_array.00100"), used)) static void (*destructor)(void) = destruct;

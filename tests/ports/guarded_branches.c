/* Every way into the runtime is a marked branch target. The loader guards no module that was linked
 * with unmarked start-up files, so this program guards itself and the runtime.
 *
 * tree:
 *   main 1
 *     leap 1
 *     on_signal 1
 *   in_fiber 1
 *   in_thread 1
 * sql: SELECT signal FROM processes WHERE signal => 4
 */
#include "tests/programs/program.h"

#include <link.h>

enum {
    GUARDED = 0x10 /* PROT_BTI */
};

static jmp_buf target;

LEAF(in_fiber)

TRACED void leap(void)
{
    longjmp(target, 1);
}

TRACED void on_signal(int number)
{
    CHECK(number == SIGUSR1);
}

TRACED void *in_thread(void *unused)
{
    return unused;
}

UNTRACED int guard(struct dl_phdr_info *module, size_t bytes, void *count)
{
    (void)bytes;
    if (*module->dlpi_name && !strstr(module->dlpi_name, "libtrace.so"))
        return 0;
    const Elf64_Phdr *code = module->dlpi_phdr;
    while (code->p_type != PT_LOAD || !(code->p_flags & PF_X))
        code++;
    CHECK(mprotect((void *)(module->dlpi_addr + code->p_vaddr), code->p_memsz,
                   PROT_READ | PROT_EXEC | GUARDED) == 0);
    ++*(int *)count;
    return 0;
}

int main(void)
{
    int guarded = 0;
    dl_iterate_phdr(guard, &guarded);
    CHECK(guarded == 2);
    if (!setjmp(target))
        leap();
    handle(SIGUSR1, on_signal, SA_RESETHAND);
    CHECK(raise(SIGUSR1) == 0);
    static ucontext_t home;
    static ucontext_t fiber;
    prepare_fiber(&fiber, &home);
    makecontext(&fiber, in_fiber, 0);
    CHECK(swapcontext(&home, &fiber) == 0);
    join_thread(start_thread(in_thread, NULL));

    /* The guard is real: a call past a function's mark is fatal. */
    pid_t child = fork();
    if (child == 0) {
        void (*volatile unmarked)(void) = (void (*)(void))((uintptr_t)in_fiber + 4);
        unmarked();
    }
    CHECK(WTERMSIG(status_of(child)) == SIGILL);
    _exit(0); /* The start-up files' destructors are unmarked. */
}

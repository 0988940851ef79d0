/* A library that is loaded with RTLD_DEEPBIND looks in libc before it looks in the runtime, and
 * would bind to glibc's empty hooks. So before the first such load, glibc's two symbols are pointed
 * at the runtime's hooks. dlopen's wrapper then jumps on, since dlopen goes by who called it. */
#include "libtrace/hooks.h"
#include "libtrace/real.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>

#define ENTER "__cyg_profile_func_enter"
#define EXIT "__cyg_profile_func_exit"

/* The two share an address, so which of them is found first is not known. */
static long redirect_a_symbol(long memory)
{
    void *empty = dlsym(RTLD_NEXT, ENTER);
    if (empty == (void *)libtrace_enter)
        empty = dlsym(RTLD_NEXT, EXIT);
    Dl_info found;
    const Elf64_Sym *symbol = NULL;
    if (!dladdr1(empty, &found, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return -ENOENT;
    bool is_enter = line_equal(found.dli_sname, ENTER);
    if (!is_enter && !line_equal(found.dli_sname, EXIT))
        return -ENOENT;
    uintptr_t hook = is_enter ? (uintptr_t)libtrace_enter : (uintptr_t)libtrace_exit;
    Elf64_Addr value = symbol->st_value + (hook - (uintptr_t)empty);
    return KERNEL(pwrite64, memory, &value, sizeof value, &symbol->st_value);
}

/* The table is read-only. A write through /proc changes this process's copy, and no protection. */
static void redirect_symbols(void)
{
    long memory = KERNEL(openat, AT_FDCWD, "/proc/thread-self/mem", O_WRONLY | O_CLOEXEC);
    long result = memory;
    for (int left = 2; left > 0 && result >= 0; left--)
        result = redirect_a_symbol(memory);
    if (memory >= 0)
        KERNEL(close, memory);
    if (result >= 0)
        return;
    uint64_t mask = kernel_block_signals();
    LINE_SAY(
        "a library that is loaded with RTLD_DEEPBIND is recorded only if it is linked with the "
        "runtime, since /proc/thread-self/mem cannot be written: ",
        line_error_text(result));
    kernel_restore_signals(mask);
}

INTERNAL void deep_binding_before_dlopen(const char *path, int flags);

void deep_binding_before_dlopen(const char *path, int flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (path && flags & RTLD_DEEPBIND && process_start() == PROCESS_RECORDING &&
        real_is_interposed())
        pthread_once(&once, redirect_symbols);
}

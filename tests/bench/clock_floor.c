/* Hooks that read the clock and do nothing else: the least that timing each call can cost. */
#include <stdint.h>

void __cyg_profile_func_enter(void *function, void *call_site);
void __cyg_profile_func_exit(void *function, void *call_site)
    __attribute__((alias("__cyg_profile_func_enter")));

void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)function;
    (void)call_site;
#ifdef __aarch64__
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#else
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
#endif
}

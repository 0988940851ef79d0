/* Reports a call as a JIT compiler's code would, and writes its perf map to the current folder. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

void __cyg_profile_func_enter(void *function, void *return_address);
void __cyg_profile_func_exit(void *function, void *return_address);

int main(void)
{
    char *code = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];
    snprintf(path, sizeof path, "perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (!map)
        return 1;
    fprintf(map, "%lx 40 compiled loop\n", (unsigned long)code);
    __cyg_profile_func_enter(code, code + 100);
    __cyg_profile_func_exit(code, code + 100);
    return fclose(map) != 0;
}

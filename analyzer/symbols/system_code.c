/* The headers and namespaces of the C and C++ libraries. Other libraries under
 * /usr/include are the user's choice, and so count as the user's code. */
#include "analyzer/symbols/system_code.h"

#include <fnmatch.h>
#include <string.h>

static bool is_system_file(const char *path)
{
    static const char *const folders[] = {"/include/c++/", "/lib/gcc/", "/lib64/gcc/",
                                          "/lib/clang/", "/lib64/clang/"};
    static const char *const library_folders[] = {
        "c++/*", "*-linux-*/c++/*", "bits/*", "*-linux-*/bits/*", "sys/*", "*-linux-*/sys/*"};
    /* Those of glibc and musl that define inline functions. */
    static const char *const library_headers[] = {
        "argp.h",    "argz.h",    "byteswap.h", "ctype.h", "endian.h", "inttypes.h",
        "math.h",    "pthread.h", "sched.h",    "stdio.h", "stdlib.h", "string.h",
        "strings.h", "threads.h", "wchar.h",    NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        if (strstr(path, folders[i]))
            return true;
    const char *header = strstr(path, "/usr/include/");
    if (!header)
        return g_str_has_prefix(path, "/rustc/");
    header += strlen("/usr/include/");
    for (size_t i = 0; i < G_N_ELEMENTS(library_folders); i++)
        if (fnmatch(library_folders[i], header, 0) == 0)
            return true;
    return g_strv_contains(library_headers, header);
}

bool system_code_includes(const struct function *function)
{
    static const char *const prefixes[] = {
        "std::", "__gnu_cxx::", "__gnu_debug::", "__cxxabiv1::", "__pstl::", "__gthread_"};
    /* The two that a program may not replace. */
    static const char *const placement[] = {"operator new(unsigned long, void*)",
                                            "operator delete(void*, void*)", NULL};
    if (function->file)
        return is_system_file(function->file);
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
        if (strncmp(function->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return g_strv_contains(placement, function->signature);
}

/* Linked into every program that names -ltrace. With -flto, --as-needed or an early -ltrace the
 * linker sees no use of the hooks, and would drop the runtime for glibc's empty ones. */
extern const char libtrace_anchor;

__attribute__((used, retain)) static const char *const anchor = &libtrace_anchor;

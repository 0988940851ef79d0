/* Lists the functions that ELF files can report: their own, their instrumented libraries', and
 * those that they import. An inline function from a library's header has the library's address. */
#include "analyzer/control/binaries.h"

#include "analyzer/report/terminal.h"
#include "analyzer/symbols/names.h"
#include "analyzer/symbols/regular_file.h"
#include "analyzer/symbols/symbol_table.h"
#include "analyzer/symbols/symbols.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

typedef struct binary {
    char *path;               /* absolute */
    struct regular_file file; /* closed: Elf has the bytes */
    Elf *elf;
} Binary;

static void binary_close(struct binary *binary)
{
    elf_end(binary->elf);
    g_free(binary->path);
    g_free(binary);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_close)

/* NULL unless it is an ELF file. */
static struct binary *binary_open(const char *path)
{
    struct regular_file file = regular_file_open(path);
    if (file.descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file.descriptor, ELF_C_READ_MMAP, NULL);
    g_autoptr(Binary) binary = g_new(struct binary, 1);
    *binary = (struct binary){g_canonicalize_filename(path, NULL), file, elf};
    bool is_elf = elf_kind(elf) == ELF_K_ELF && gelf_getclass(elf) == ELFCLASS64 &&
                  elf_cntl(elf, ELF_C_FDREAD) == 0;
    close(file.descriptor);
    return is_elf ? g_steal_pointer(&binary) : NULL;
}

bool binaries_is_elf(const char *path)
{
    g_autoptr(Binary) binary = binary_open(path);
    return binary;
}

struct listing {
    struct catalog *catalog;
    char *const *paths; /* that the user named */
    bool with_files;
    GHashTable *imports;  /* the names that instrumented modules leave undefined */
    GPtrArray *exporters; /* of struct binary: the other libraries */
};

struct dynamic_symbol {
    const char *name;
    GElf_Sym entry;
};

/* Either the defined ones or the undefined ones. The names last as long as `elf`. */
static GArray *dynamic_symbols(Elf *elf, bool defined)
{
    GArray *symbols = g_array_new(false, false, sizeof(struct dynamic_symbol));
    GElf_Shdr header;
    struct dynamic_symbol symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol.entry); i++) {
            symbol.name = elf_strptr(elf, header.sh_link, symbol.entry.st_name);
            if (symbol.name && (symbol.entry.st_shndx != SHN_UNDEF) == defined)
                g_array_append_val(symbols, symbol);
        }
    }
    return symbols;
}

static bool imports_any(Elf *elf, const char *const *names)
{
    g_autoptr(GArray) imports = dynamic_symbols(elf, false);
    for (size_t i = 0; i < imports->len; i++)
        if (g_strv_contains(names, g_array_index(imports, struct dynamic_symbol, i).name))
            return true;
    return false;
}

static bool calls_hooks(Elf *elf)
{
    return imports_any(
        elf, (const char *[]){"__cyg_profile_func_enter", "__fentry__", "libtrace_enter", NULL});
}

bool binaries_is_for_gprof(const char *path)
{
    g_autoptr(Binary) binary = binary_open(path);
    return binary &&
           imports_any(binary->elf, (const char *[]){"mcount", "_mcount", "__fentry__", NULL});
}

static void add_functions(struct catalog *catalog, const struct module *module, Elf *elf,
                          bool with_files)
{
    struct symbol_table *table = symbol_table_of_elf(elf, SHT_SYMTAB);
    if (!table)
        table = symbol_table_of_elf(elf, SHT_DYNSYM);
    size_t count = 0;
    const struct symbol *symbols = table ? symbol_table_all(table, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        struct place place = {module->id, symbols[i].address};
        struct function *function = catalog_add_function(catalog, place, 0);
        function->size_bytes = symbols[i].size_bytes;
        /* A site tells analyzer/symbols that the module's debug information is wanted. */
        if (with_files)
            catalog_add_site(catalog, function->id, NOWHERE,
                             (struct place){module->id, place.address + 1});
        else
            names_from_symbol(catalog, function, symbols[i].text);
    }
    symbol_table_free(table);
}

/* NULL if the catalog has it already. */
static struct module *add_module(struct catalog *catalog, const struct binary *binary)
{
    const struct regular_file *file = &binary->file;
    const void *build_id = NULL;
    ssize_t bytes = dwelf_elf_gnu_build_id(binary->elf, &build_id);
    struct module *module =
        catalog_add_module(catalog, bytes > 0 ? XXH3_64bits(build_id, (size_t)bytes)
                                              : file->size_bytes + file->mtime_ns);
    if (module->path)
        return NULL;
    module->path = catalog_text(catalog, binary->path);
    module->build_id = bytes > 0 ? g_bytes_new(build_id, (size_t)bytes) : NULL;
    module->file_bytes = file->size_bytes;
    module->file_mtime_ns = file->mtime_ns;
    return module;
}

static void add_instrumented(struct listing *listing, const struct binary *binary)
{
    const struct module *module = add_module(listing->catalog, binary);
    if (!module)
        return;
    add_functions(listing->catalog, module, binary->elf, listing->with_files);
    g_autoptr(GArray) imports = dynamic_symbols(binary->elf, false);
    for (size_t i = 0; i < imports->len; i++)
        g_hash_table_add(listing->imports,
                         g_strdup(g_array_index(imports, struct dynamic_symbol, i).name));
}

static int compare_addresses(const void *left_symbol, const void *right_symbol)
{
    uint64_t left = ((const struct dynamic_symbol *)left_symbol)->entry.st_value;
    uint64_t right = ((const struct dynamic_symbol *)right_symbol)->entry.st_value;
    return (left > right) - (left < right);
}

static void add_exporter(struct listing *listing, const struct binary *binary)
{
    const struct module *module = add_module(listing->catalog, binary);
    if (!module)
        return;
    g_autoptr(GArray) exports = dynamic_symbols(binary->elf, true);
    g_array_sort(exports, compare_addresses);
    for (size_t i = 0; i < exports->len; i++) {
        const struct dynamic_symbol *symbol = &g_array_index(exports, struct dynamic_symbol, i);
        if (GELF_ST_TYPE(symbol->entry.st_info) != STT_FUNC ||
            !g_hash_table_contains(listing->imports, symbol->name))
            continue;
        struct function *function = catalog_add_function(
            listing->catalog, (struct place){module->id, symbol->entry.st_value}, 0);
        function->size_bytes = symbol->entry.st_size;
        names_from_symbol(listing->catalog, function, symbol->name);
    }
}

/* The user may have named the library by a longer or a shorter version: libz.so.1.3 or libz.so. */
static void warn_of_missing(const struct listing *listing, const struct binary *binary,
                            const char *name)
{
    for (char *const *path = listing->paths; *path; path++) {
        g_autofree char *named = g_path_get_basename(*path);
        if (strstr(named, ".so") &&
            (g_str_has_prefix(named, name) || g_str_has_prefix(name, named)))
            return;
    }
    terminal_warn("%s: its library %s is not found, so no filter reaches it; name its file too "
                  "(for record, with --binary)",
                  binary->path, name);
}

/* ldd prints "NAME => PATH (ADDRESS)" or "NAME => not found" for each, and
 * fails for a static program. */
static bool add_libraries(struct listing *listing, const struct binary *binary, GError **error)
{
    g_autofree char *printed = NULL;
    if (!g_spawn_sync(NULL, (char *[]){"ldd", binary->path, NULL}, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &printed, NULL,
                      NULL, error))
        return false;
    g_auto(GStrv) lines = g_strsplit(printed, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *arrow = strstr(*line, " => ");
        char *end = g_strrstr(*line, " (0x");
        if (!end && arrow) {
            *arrow = '\0';
            warn_of_missing(listing, binary, g_strchug(*line));
        }
        if (!end)
            continue;
        *end = '\0';
        g_autoptr(Binary) library = binary_open(arrow ? arrow + strlen(" => ") : g_strchug(*line));
        if (library && calls_hooks(library->elf))
            add_instrumented(listing, library);
        else if (library)
            g_ptr_array_add(listing->exporters, g_steal_pointer(&library));
    }
    return true;
}

bool binaries_read(char *const *paths, bool with_files, struct catalog *catalog,
                   uint32_t *first_exporter, GError **error)
{
    g_autoptr(GHashTable) imports = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) exporters = g_ptr_array_new_with_free_func((GDestroyNotify)binary_close);
    struct listing listing = {catalog, paths, with_files, imports, exporters};
    for (; *paths; paths++) {
        if (access(*paths, R_OK) != 0)
            return error_system(error, *paths, "read");
        g_autoptr(Binary) binary = binary_open(*paths);
        if (!binary)
            return error_fail(error, "%s: it is not a program or a library; name the compiled file",
                              *paths);
        add_instrumented(&listing, binary);
        if (!add_libraries(&listing, binary, error))
            return false;
    }
    *first_exporter = catalog->modules->len;
    for (size_t i = 0; i < exporters->len; i++)
        add_exporter(&listing, exporters->pdata[i]);
    g_autoptr(Symbols) symbols = symbols_new(catalog, NULL);
    for (uint32_t id = 1; id < catalog->functions->len; id++)
        symbols_describe(symbols, catalog_function(catalog, id));
    return true;
}

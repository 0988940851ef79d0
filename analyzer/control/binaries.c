/* Lists the functions of ELF files, and of the instrumented libraries that they are linked with. */
#include "analyzer/control/binaries.h"

#include "analyzer/symbols/names.h"
#include "analyzer/symbols/regular_file.h"
#include "analyzer/symbols/symbol_table.h"
#include "analyzer/symbols/symbols.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* NULL unless it is an ELF file. */
static Elf *open_elf(const char *path, struct regular_file *file)
{
    *file = regular_file_open(path);
    if (file->descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);
    g_autoptr(Elf) elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    bool is_elf = elf_kind(elf) == ELF_K_ELF && gelf_getclass(elf) == ELFCLASS64 &&
                  elf_cntl(elf, ELF_C_FDREAD) == 0;
    close(file->descriptor);
    return is_elf ? g_steal_pointer(&elf) : NULL;
}

bool binaries_is_elf(const char *path)
{
    struct regular_file file;
    g_autoptr(Elf) elf = open_elf(path, &file);
    return elf;
}

static bool calls_hooks(Elf *elf)
{
    static const char *const hooks[] = {"__cyg_profile_func_enter", "__fentry__", "libtrace_enter",
                                        NULL};
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
            continue;
        for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && symbol.st_shndx == SHN_UNDEF && g_strv_contains(hooks, name))
                return true;
        }
    }
    return false;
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

static void add_module(struct catalog *catalog, const char *path, Elf *elf,
                       const struct regular_file *file, bool with_files)
{
    const void *build_id = NULL;
    ssize_t bytes = dwelf_elf_gnu_build_id(elf, &build_id);
    struct module *module =
        catalog_add_module(catalog, bytes > 0 ? XXH3_64bits(build_id, (size_t)bytes)
                                              : file->size_bytes + file->mtime_ns);
    if (module->path)
        return;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    module->path = catalog_text(catalog, absolute);
    module->build_id = bytes > 0 ? g_bytes_new(build_id, (size_t)bytes) : NULL;
    module->file_bytes = file->size_bytes;
    module->file_mtime_ns = file->mtime_ns;
    add_functions(catalog, module, elf, with_files);
}

/* ldd prints "NAME => PATH (ADDRESS)" for each, and fails for a static program. */
static bool add_libraries(struct catalog *catalog, const char *path, bool with_files,
                          GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *listing = NULL;
    if (!g_spawn_sync(NULL, (char *[]){"ldd", absolute, NULL}, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing, NULL,
                      NULL, error))
        return false;
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    for (char **line = lines; *line; line++) {
        char *arrow = strstr(*line, " => ");
        char *end = g_strrstr(*line, " (0x");
        if (!end)
            continue;
        *end = '\0';
        const char *library = arrow ? arrow + strlen(" => ") : g_strchug(*line);
        struct regular_file file;
        g_autoptr(Elf) elf = open_elf(library, &file);
        if (elf && calls_hooks(elf))
            add_module(catalog, library, elf, &file, with_files);
    }
    return true;
}

bool binaries_read(char *const *paths, bool with_files, struct catalog *catalog, GError **error)
{
    for (; *paths; paths++) {
        if (access(*paths, R_OK) != 0)
            return error_system(error, *paths, "read");
        struct regular_file file;
        g_autoptr(Elf) elf = open_elf(*paths, &file);
        if (!elf)
            return error_fail(error, "%s: it is not a program or a library; name the compiled file",
                              *paths);
        add_module(catalog, *paths, elf, &file, with_files);
        if (!add_libraries(catalog, *paths, with_files, error))
            return false;
    }
    g_autoptr(Symbols) symbols = symbols_new(catalog, NULL);
    for (uint32_t id = 1; id < catalog->functions->len; id++)
        symbols_describe(symbols, catalog_function(catalog, id));
    return true;
}

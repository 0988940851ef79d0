/* Looks for a module's binary and debug file where gdb would, and checks each candidate.
 * libdwfl is not used for this: it opens whatever a path names, and may ask a server. */
#include "analyzer/symbols/module_files.h"

#include "analyzer/symbols/regular_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

/* A search for one build's debug information. */
struct module_files {
    const struct module *module;
    const char *const *folders;
    GPtrArray *matches; /* of Elf: every file found that is of this build */
    Dwarf *dwarf;
    char *debug_folder;
    const char *link; /* the debug file that a match names, and its checksum */
    GElf_Word link_crc;
    char *link_folder;
    bool has_unreadable_dwarf;
    struct module_files *shared; /* what dwz moved out of several debug files */
    GPtrArray *tables;           /* of struct symbol_table; NULL until one is needed */
};

static Elf_Scn *find_section(Elf *elf, const char *wanted)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && header.sh_type != SHT_NOBITS && strcmp(name, wanted) == 0)
            return section;
    }
    return NULL;
}

static bool is_of_build(const struct module_files *files, Elf *elf, const struct regular_file *file,
                        const char *path)
{
    const struct module *module = files->module;
    const void *found;
    ssize_t found_bytes = dwelf_elf_gnu_build_id(elf, &found);
    size_t bytes = 0;
    const void *wanted = module->build_id ? g_bytes_get_data(module->build_id, &bytes) : NULL;
    if (bytes > 0)
        return found_bytes == (ssize_t)bytes && memcmp(found, wanted, bytes) == 0;
    if (file->size_bytes == module->file_bytes && file->mtime_ns == module->file_mtime_ns)
        return true;
    if (!files->link || !g_str_has_suffix(path, files->link))
        return false;
    const char *contents = elf_rawfile(elf, &bytes);
    return contents && crc32_z(0, (const Bytef *)contents, bytes) == files->link_crc;
}

static void take(struct module_files *files, Elf *elf, const char *path)
{
    g_ptr_array_add(files->matches, elf);
    g_autofree char *real_path = realpath(path, NULL);
    g_autofree char *folder = g_path_get_dirname(real_path ? real_path : path);
    if (find_section(elf, ".debug_info") || find_section(elf, ".zdebug_info") ||
        find_section(elf, ".debug_str")) {
        files->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
        files->has_unreadable_dwarf = !files->dwarf;
    }
    if (files->dwarf)
        files->debug_folder = g_steal_pointer(&folder);
    else if (!files->link && (files->link = dwelf_elf_gnu_debuglink(elf, &files->link_crc)))
        files->link_folder = g_steal_pointer(&folder);
}

static void try_path(struct module_files *files, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Does nothing once the debug information is found. */
static void try_path(struct module_files *files, const char *format, ...)
{
    if (files->dwarf)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *path = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    struct regular_file file = regular_file_open(path);
    if (file.descriptor < 0)
        return;
    Elf *elf = elf_begin(file.descriptor, ELF_C_READ_MMAP, NULL);
    if (elf_kind(elf) == ELF_K_ELF && is_of_build(files, elf, &file, path)) {
        take(files, elf, path);
        elf_cntl(elf, ELF_C_FDREAD);
    } else {
        elf_end(elf);
    }
    close(file.descriptor);
}

static void try_link(struct module_files *files, const char *folder)
{
    if (files->link)
        try_path(files, "%s/%s", folder, files->link);
}

/* A folder laid out as /usr/lib/debug is. */
static void try_debug_tree(struct module_files *files, const char *root)
{
    size_t bytes = 0;
    const uint8_t *id =
        files->module->build_id ? g_bytes_get_data(files->module->build_id, &bytes) : NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    for (size_t i = 0; i < bytes; i++)
        g_string_append_printf(name, i == 0 ? "%02x/" : "%02x", id[i]);
    try_path(files, "%s/.build-id/%s.debug", root, name->str);
    if (files->link)
        try_path(files, "%s/%s/%s", root, files->link_folder, files->link);
}

/* A copy may have any name. */
static void try_every_file(struct module_files *files, const char *folder)
{
    g_autoptr(GDir) listing = files->dwarf ? NULL : g_dir_open(folder, 0, NULL);
    for (const char *name; listing && !files->dwarf && (name = g_dir_read_name(listing));)
        try_path(files, "%s/%s", folder, name);
}

static void end_elf(void *elf)
{
    elf_end(elf);
}

static struct module_files *search(const struct module *module, const char *const *folders)
{
    struct module_files *files = g_new0(struct module_files, 1);
    files->module = module;
    files->folders = folders;
    files->matches = g_ptr_array_new_with_free_func(end_elf);
    const char *path = module->path ? module->path : "";
    g_autofree char *name = g_path_get_basename(path);

    try_path(files, "%s", path);
    try_path(files, "%s.debug", path);
    for (const char *const *folder = folders; *folder; folder++) {
        try_path(files, "%s", *folder);
        try_path(files, "%s/%s", *folder, name);
        try_path(files, "%s/%s", *folder, path);
    }
    if (files->link) {
        try_link(files, files->link_folder);
        try_path(files, "%s/.debug/%s", files->link_folder, files->link);
    }
    try_debug_tree(files, SYSTEM_DEBUG_FOLDER);
    for (const char *const *folder = folders; *folder; folder++) {
        try_link(files, *folder);
        try_debug_tree(files, *folder);
        try_every_file(files, *folder);
    }
    return files;
}

/* Left to itself, libdw would take any file at the recorded path, unchecked. */
static void attach_shared(struct module_files *files)
{
    const char *path;
    const void *id;
    ssize_t id_bytes = dwelf_dwarf_gnu_debugaltlink(files->dwarf, &path, &id);
    if (id_bytes <= 0)
        return;
    g_autofree char *absolute = g_canonicalize_filename(path, files->debug_folder);
    g_autoptr(GBytes) build_id = g_bytes_new_static(id, (size_t)id_bytes);
    files->shared =
        search(&(struct module){.path = absolute, .build_id = build_id}, files->folders);
    files->shared->module = NULL;
    if (files->shared->dwarf)
        dwarf_setalt(files->dwarf, files->shared->dwarf);
    else
        g_clear_pointer(&files->dwarf, dwarf_end);
}

struct module_files *module_files_open(const struct module *module, const char *const *folders)
{
    elf_version(EV_CURRENT);
    struct module_files *files = search(module, folders);
    if (files->dwarf)
        attach_shared(files);
    return files;
}

void module_files_close(struct module_files *files)
{
    while (files) {
        struct module_files *shared = files->shared;
        g_clear_pointer(&files->tables, g_ptr_array_unref);
        dwarf_end(files->dwarf);
        g_ptr_array_unref(files->matches);
        g_free(files->debug_folder);
        g_free(files->link_folder);
        g_free(files);
        files = shared;
    }
}

Dwarf *module_files_dwarf(const struct module_files *files)
{
    return files->dwarf;
}

const char *module_files_debug_folder(const struct module_files *files)
{
    return files->debug_folder;
}

const char *module_files_problem(const struct module_files *files)
{
    const char *path = files->module->path;
    if (files->dwarf || !path)
        return NULL;
    if (files->shared)
        return "has debug information that needs a shared file (from dwz), which is missing";
    if (files->has_unreadable_dwarf)
        return "has debug information that libdw cannot read";
    if (files->matches->len > 0)
        return files->link ? "has its debug information in a file that is missing" : NULL;
    if (access(path, F_OK) != 0)
        return "is gone";
    return access(path, R_OK) != 0 ? "cannot be read" : "has changed since it was traced";
}

static void add_tables(struct module_files *files, Elf *elf, Elf64_Word type)
{
    struct symbol_table *table = symbol_table_of_elf(elf, type);
    if (table)
        g_ptr_array_add(files->tables, table);
}

const struct symbol *module_files_symbol(struct module_files *files, uint64_t address)
{
    if (!files->tables) {
        files->tables = g_ptr_array_new_with_free_func((GDestroyNotify)symbol_table_free);
        for (size_t i = 0; i < files->matches->len; i++) {
            add_tables(files, files->matches->pdata[i], SHT_SYMTAB);
            add_tables(files, files->matches->pdata[i], SHT_DYNSYM);
        }
    }
    const struct symbol *symbol = NULL;
    for (size_t i = 0; !symbol && i < files->tables->len; i++)
        symbol = symbol_table_find(files->tables->pdata[i], address);
    return symbol;
}

int module_files_machine(const struct module_files *files)
{
    GElf_Ehdr header;
    bool is_read = files->matches->len > 0 && gelf_getehdr(files->matches->pdata[0], &header);
    return is_read ? header.e_machine : EM_NONE;
}

GBytes *module_files_section(const struct module_files *files, const char *name, uint64_t *address)
{
    for (size_t i = 0; i < files->matches->len; i++) {
        Elf_Scn *section = find_section(files->matches->pdata[i], name);
        GElf_Shdr header;
        if (section && gelf_getshdr(section, &header)) {
            *address = header.sh_addr;
            return symbol_table_section(section);
        }
    }
    return NULL;
}

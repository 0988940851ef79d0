/* Reads the attributes of a function's DIE, and makes the paths in them absolute. */
#include "analyzer/symbols/scope.h"

#include "analyzer/symbols/names.h"

#include <dwarf.h>

/* Real chains of abstract origins and specifications are two or three long. */
enum {
    MAX_ORIGIN_HOPS = 16
};

static const char *text_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_attribute(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    bool is_known = dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0;
    return is_known ? (uint32_t)number : 0;
}

static char *normal_path(const char *recorded, const char *compiled_in)
{
    if (!g_path_is_absolute(recorded) && !(compiled_in && g_path_is_absolute(compiled_in))) {
        /* The build hid its folder (-ffile-prefix-map), so there is none to put in front. */
        while (g_str_has_prefix(recorded, "./"))
            recorded += 2;
        return g_strdup(recorded);
    }
    g_autofree char *path =
        g_build_filename(g_path_is_absolute(recorded) ? "/" : compiled_in, recorded, NULL);
    /* After a symbolic link, as in clang's /bin/../lib, only the file system knows "..". */
    const char *last_up = g_strrstr(path, "/../");
    g_autofree char *head = last_up ? g_strndup(path, (size_t)(last_up - path) + 3) : NULL;
    g_autofree char *real_head = head ? realpath(head, NULL) : NULL;
    return g_canonicalize_filename(real_head ? last_up + 4 : path, real_head);
}

struct source_line source_paths_line(struct source_paths *paths, Dwarf_Die *unit,
                                     const char *recorded, uint32_t line)
{
    if (!recorded || line == 0)
        return (struct source_line){0};
    const char *file = g_hash_table_lookup(paths->known, recorded);
    if (!file) {
        g_autofree char *path = normal_path(recorded, text_attribute(unit, DW_AT_comp_dir));
        file = names_text(paths->catalog, path);
        g_hash_table_insert(paths->known, (void *)recorded, (void *)file);
    }
    return (struct source_line){file, line};
}

/* dwarf_decl_file would miss file 0, which is the main file in clang's DWARF 5. */
static struct source_line attribute_line(struct scope *scope, unsigned file_name,
                                         unsigned line_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Half version;
    Dwarf_Die unit;
    Dwarf_Files *files;
    /* After LTO, the attribute is in another unit than the code, and counts in its files. */
    if (dwarf_formudata(dwarf_attr_integrate(&scope->die, file_name, &attribute), &index) != 0 ||
        dwarf_cu_info(attribute.cu, &version, NULL, &unit, NULL, NULL, NULL, NULL) != 0 ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return (struct source_line){0};
    return source_paths_line(scope->paths, &unit, dwarf_filesrc(files, index, NULL, NULL),
                             number_attribute(&scope->die, line_name));
}

struct source_line scope_definition_line(struct scope *scope)
{
    return attribute_line(scope, DW_AT_decl_file, DW_AT_decl_line);
}

struct source_line scope_call_line(struct scope *scope)
{
    return attribute_line(scope, DW_AT_call_file, DW_AT_call_line);
}

/* dwarf_entrypc fails on a function with a cold part, whose first range is the one entered. */
bool scope_entry(struct scope *scope, Dwarf_Addr *entry)
{
    Dwarf_Addr base, end;
    return dwarf_ranges(&scope->die, 0, &base, entry, &end) > 0;
}

const char *scope_symbol(struct scope *scope)
{
    const char *symbol = text_attribute(&scope->die, DW_AT_linkage_name);
    if (!symbol)
        symbol = text_attribute(&scope->die, DW_AT_name);
    return symbol && *symbol ? symbol : NULL;
}

/* The DIE that all copies of a function in one unit lead back to. */
static Dwarf_Die find_origin(Dwarf_Die die)
{
    for (int hop = 0; hop < MAX_ORIGIN_HOPS; hop++) {
        Dwarf_Attribute attribute;
        Dwarf_Die next;
        if ((!dwarf_attr(&die, DW_AT_abstract_origin, &attribute) &&
             !dwarf_attr(&die, DW_AT_specification, &attribute)) ||
            !dwarf_formref_die(&attribute, &next))
            break;
        die = next;
    }
    return die;
}

bool scope_is_same_function(struct scope *scope, struct scope *other)
{
    if (scope == other)
        return true;
    Dwarf_Die ours = find_origin(scope->die), theirs = find_origin(other->die);
    if (ours.cu == theirs.cu)
        return ours.addr == theirs.addr;
    /* Each unit has its own description of a function from a header. */
    return number_attribute(&scope->die, DW_AT_decl_line) ==
               number_attribute(&other->die, DW_AT_decl_line) &&
           g_strcmp0(text_attribute(&ours, DW_AT_name), text_attribute(&theirs, DW_AT_name)) == 0;
}

/* Indexes a compilation unit's functions and inlined calls when an address first falls in it.
 * libdw's own look-ups walk the unit for every address, and need .debug_aranges,
 * which clang does not write. */
#include "analyzer/symbols/debug_info.h"

#include "analyzer/symbols/ranges.h"

#include <dwarf.h>

struct unit {
    Dwarf_Die die;
    struct ranges *scopes; /* NULL until indexed */
    bool lacks_split_file;
    /* The linker leaves the lines of the code it discards at address 0, and libdw
     * mixes them with those of the real code below this address. */
    uint64_t discarded_end;
};

struct debug_info {
    const char *folder;
    GPtrArray *units, *scopes;
    struct ranges *unit_ranges;
    struct source_paths paths;
};

/* Returns false if the DIE has no code. */
static bool add_ranges(struct ranges *ranges, Dwarf_Die *die, void *value, uint64_t *discarded_end)
{
    bool has_code = false;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        /* Linkers give discarded code the address 0, or 1 where 0 would end a list. */
        if (start <= 1) {
            *discarded_end = MAX(*discarded_end, end);
        } else {
            ranges_add(ranges, start, end, value);
            has_code = true;
        }
    }
    return has_code;
}

static void free_unit(void *data)
{
    struct unit *unit = data;
    ranges_free(unit->scopes);
    g_free(unit);
}

struct debug_info *debug_info_new(struct catalog *catalog, const struct module_files *files)
{
    struct debug_info *info = g_new(struct debug_info, 1);
    *info = (struct debug_info){
        .folder = module_files_debug_folder(files),
        .units = g_ptr_array_new_with_free_func(free_unit),
        .scopes = g_ptr_array_new_with_free_func(g_free),
        .unit_ranges = ranges_new(),
        .paths = {catalog, g_hash_table_new(NULL, NULL)},
    };
    Dwarf *dwarf = module_files_dwarf(files);
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *next = NULL;
         dwarf_get_units(dwarf, next, &next, NULL, &type, &die, NULL) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        struct unit *unit = g_new0(struct unit, 1);
        unit->die = die;
        g_ptr_array_add(info->units, unit);
        add_ranges(info->unit_ranges, &die, unit, &unit->discarded_end);
    }
    return info;
}

void debug_info_free(struct debug_info *info)
{
    if (!info)
        return;
    g_ptr_array_unref(info->units);
    g_ptr_array_unref(info->scopes);
    ranges_free(info->unit_ranges);
    g_hash_table_unref(info->paths.known);
    g_free(info);
}

/* libdw opens a .dwo file itself, in one of two places, and would wait on a pipe. */
static bool is_split_file_safe(const struct debug_info *info, Dwarf_Die *skeleton)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_dwo_name, &attribute));
    if (!name)
        name = dwarf_formstring(dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &attribute));
    if (!name)
        return false;
    const char *compiled_in = dwarf_formstring(dwarf_attr(skeleton, DW_AT_comp_dir, &attribute));
    const char *folders[] = {".", compiled_in ? compiled_in : "."};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = g_canonicalize_filename(folders[i], info->folder);
        g_autofree char *path = g_canonicalize_filename(name, folder);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return false;
    }
    return true;
}

/* The DIE whose children describe the unit. False if it is in a .dwo file that is missing. */
static bool find_root(const struct debug_info *info, struct unit *unit, Dwarf_Die *root)
{
    uint8_t type = 0;
    *root = unit->die;
    dwarf_cu_info(unit->die.cu, NULL, &type, NULL, NULL, NULL, NULL, NULL);
    return type != DW_UT_skeleton ||
           (is_split_file_safe(info, &unit->die) &&
            dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, root, NULL, NULL, NULL) == 0 && root->cu);
}

/* A DIE on the way down from the root. */
struct visit {
    Dwarf_Die die;
    struct scope *scope; /* the code that it lies in, or NULL */
    bool in_function;    /* with or without code */
};

static struct scope *add_scope(struct debug_info *info, struct unit *unit, Dwarf_Die *die,
                               struct scope *host)
{
    g_autofree struct scope *scope = g_new(struct scope, 1);
    *scope = (struct scope){&info->paths, *die, host};
    /* An inlined copy with no code of its own may still hold others that have some. */
    if (!add_ranges(unit->scopes, die, scope, &unit->discarded_end) && !host)
        return NULL;
    g_ptr_array_add(info->scopes, scope);
    return g_steal_pointer(&scope);
}

/* Indexes one DIE and makes `visit` fit its children. False if they can hold no code. */
static bool enter(struct debug_info *info, struct unit *unit, struct visit *visit, bool is_rust)
{
    switch (dwarf_tag(&visit->die)) {
    case DW_TAG_subprogram:
        visit->scope = add_scope(info, unit, &visit->die, NULL);
        visit->in_function = true;
        return true;
    case DW_TAG_inlined_subroutine:
        if (visit->scope)
            visit->scope = add_scope(info, unit, &visit->die, visit->scope);
        return true;
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
        /* Types are most of C++'s DIEs, and only local ones hold their methods' code. */
        return visit->in_function || is_rust;
    case DW_TAG_lexical_block:
    case DW_TAG_try_block:
    case DW_TAG_catch_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
        return true;
    default:
        return false;
    }
}

/* Moves to the next sibling, or else to that of the nearest of `above` that has one. That follows
 * the null entry that ends a list. Asked for it, libdw would read all the children again, at each
 * level, since clang writes no DW_AT_sibling. */
static bool go_on(struct visit *visit, GArray *above)
{
    Dwarf_CU *unit = visit->die.cu;
    Dwarf_Die next = {0};
    int result = dwarf_siblingof(&visit->die, &next);
    while (result == 1 && next.addr && above->len > 0) {
        *visit = g_array_index(above, struct visit, above->len - 1);
        g_array_set_size(above, above->len - 1);
        uint8_t *after = (uint8_t *)next.addr + 1;
        if (!dwarf_die_addr_die(dwarf_cu_getdwarf(unit), after, &next) || next.cu != unit)
            return false;
        result = *after == 0;
    }
    visit->die = next;
    return result == 0;
}

/* Hosts are visited before what is inlined in them, so the innermost scope wins an address. */
static void index_unit(struct debug_info *info, struct unit *unit)
{
    unit->scopes = ranges_new();
    Dwarf_Die root;
    struct visit visit = {0};
    unit->lacks_split_file = !find_root(info, unit, &root);
    if (unit->lacks_split_file || dwarf_child(&root, &visit.die) != 0)
        return;
    bool is_rust = dwarf_srclang(&root) == DW_LANG_Rust;
    g_autoptr(GArray) above = g_array_new(false, false, sizeof(struct visit));
    for (bool has_next = true; has_next;) {
        struct visit inner = visit;
        if (enter(info, unit, &inner, is_rust) && dwarf_child(&visit.die, &inner.die) == 0) {
            g_array_append_val(above, visit);
            visit = inner;
        } else {
            has_next = go_on(&visit, above);
        }
    }
}

static struct unit *unit_at(struct debug_info *info, uint64_t address)
{
    struct unit *unit = ranges_find(info->unit_ranges, address);
    if (unit && !unit->scopes)
        index_unit(info, unit);
    return unit;
}

struct scope *debug_info_scope(struct debug_info *info, uint64_t address)
{
    struct unit *unit = unit_at(info, address);
    return unit ? ranges_find(unit->scopes, address) : NULL;
}

bool debug_info_lacks_split_file(struct debug_info *info, uint64_t address)
{
    const struct unit *unit = unit_at(info, address);
    return unit && unit->lacks_split_file;
}

struct source_line debug_info_line(struct debug_info *info, uint64_t address)
{
    struct unit *unit = unit_at(info, address);
    if (!unit || address < unit->discarded_end)
        return (struct source_line){0};
    Dwarf_Line *row = dwarf_getsrc_die(&unit->die, address);
    int line;
    if (dwarf_lineno(row, &line) != 0)
        return (struct source_line){0};
    return source_paths_line(&info->paths, &unit->die, dwarf_linesrc(row, NULL, NULL),
                             (uint32_t)line);
}

const GPtrArray *debug_info_scopes(struct debug_info *info)
{
    for (size_t i = 0; i < info->units->len; i++)
        if (!((struct unit *)info->units->pdata[i])->scopes)
            index_unit(info, info->units->pdata[i]);
    return info->scopes;
}

void debug_info_visit_lines(struct debug_info *info, debug_info_visitor *visit, void *data)
{
    debug_info_scopes(info);
    for (size_t i = 0; i < info->units->len; i++) {
        struct unit *unit = info->units->pdata[i];
        Dwarf_Lines *rows;
        size_t count;
        if (dwarf_getsrclines(&unit->die, &rows, &count) != 0)
            continue;
        for (size_t number = 0; number + 1 < count; number++) {
            Dwarf_Line *row = dwarf_onesrcline(rows, number);
            Dwarf_Addr address, next;
            bool is_end;
            int line;
            /* Of several rows at one address, only the last has code. */
            if (dwarf_lineaddr(row, &address) != 0 || address < unit->discarded_end ||
                dwarf_lineaddr(dwarf_onesrcline(rows, number + 1), &next) != 0 || next == address ||
                dwarf_lineendsequence(row, &is_end) != 0 || is_end || dwarf_lineno(row, &line) != 0)
                continue;
            struct scope *scope = ranges_find(unit->scopes, address);
            if (scope)
                visit(data, scope,
                      source_paths_line(&info->paths, &unit->die, dwarf_linesrc(row, NULL, NULL),
                                        (uint32_t)line));
        }
    }
}

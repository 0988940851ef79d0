/* Sorts a table's function symbols by address, and keeps the best of each set of aliases. */
#include "analyzer/symbols/symbol_table.h"

#include "analyzer/symbols/names.h"
#include "formats/source.h"

#include <elf.h>
#include <string.h>

struct symbol_table {
    GBytes *strings;
    struct symbol *symbols; /* and after them one more, at the highest address */
    size_t count;
};

static int compare_addresses(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* Higher for a name that the user is less likely to have written. */
static unsigned obscurity(const struct symbol *symbol)
{
    unsigned binding = ELF64_ST_BIND(symbol->info);
    /* An ifunc's symbol names what its resolver returns, but has the resolver's address. */
    unsigned is_ifunc = ELF64_ST_TYPE(symbol->info) == STT_GNU_IFUNC;
    unsigned is_local = binding == STB_LOCAL;
    char after_stem = symbol->text[names_stem_bytes(symbol->text)];
    unsigned is_copy = after_stem == '.';
    unsigned underscores = MIN(strspn(symbol->text, "_"), 3);
    return is_ifunc << 5 | is_copy << 4 | is_local << 3 | underscores << 1 | (binding == STB_WEAK);
}

/* The alphabet settles ties, and so puts a complete constructor (C1) before a base one (C2). */
static bool is_better_alias(const struct symbol *symbol, const struct symbol *other)
{
    unsigned ours = obscurity(symbol), theirs = obscurity(other);
    return ours != theirs ? ours < theirs : strcmp(symbol->text, other->text) < 0;
}

static void merge_aliases(struct symbol_table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->count; i++) {
        const struct symbol *symbol = &table->symbols[i];
        if (kept == 0 || table->symbols[kept - 1].address != symbol->address) {
            table->symbols[kept++] = *symbol;
            continue;
        }
        struct symbol *best = &table->symbols[kept - 1];
        uint64_t size_bytes = MAX(best->size_bytes, symbol->size_bytes);
        if (is_better_alias(symbol, best))
            *best = *symbol;
        best->size_bytes = size_bytes;
    }
    table->count = kept;
}

struct symbol_table *symbol_table_new(GBytes *entries, GBytes *strings)
{
    size_t entry_bytes, text_bytes;
    const char *entry_data = g_bytes_get_data(entries, &entry_bytes);
    const char *text = g_bytes_get_data(strings, &text_bytes);
    while (text_bytes > 0 && text[text_bytes - 1] != '\0')
        text_bytes--;

    size_t count = entry_bytes / sizeof(Elf64_Sym);
    struct symbol_table *table = g_new0(struct symbol_table, 1);
    table->strings = g_bytes_ref(strings);
    table->symbols = g_new(struct symbol, count + 1);
    for (size_t i = 0; i < count; i++) {
        Elf64_Sym entry;
        memcpy(&entry, entry_data + i * sizeof entry, sizeof entry);
        unsigned type = ELF64_ST_TYPE(entry.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || entry.st_value == 0 ||
            entry.st_name >= text_bytes || text[entry.st_name] == '\0')
            continue;
        /* An undefined symbol with a value is a PLT entry that stands for the function. */
        uint64_t size_bytes = entry.st_shndx == SHN_UNDEF ? 0 : entry.st_size;
        table->symbols[table->count++] =
            (struct symbol){entry.st_value, size_bytes, text + entry.st_name, entry.st_info};
    }
    qsort(table->symbols, table->count, sizeof *table->symbols, compare_addresses);
    merge_aliases(table);
    table->symbols[table->count].address = UINT64_MAX;
    return table;
}

void symbol_table_free(struct symbol_table *table)
{
    if (!table)
        return;
    g_bytes_unref(table->strings);
    g_free(table->symbols);
    g_free(table);
}

const struct symbol *symbol_table_all(const struct symbol_table *table, size_t *count)
{
    *count = table->count;
    return table->symbols;
}

/* Finds the last symbol that starts at or before the address. */
static int compare_with_extent(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const struct symbol *symbol = element;
    if (address < symbol->address)
        return -1;

    return address >= symbol[1].address;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    if (!table)
        return NULL;
    const struct symbol *symbol =
        bsearch(&address, table->symbols, table->count, sizeof *symbol, compare_with_extent);
    return symbol && address - symbol->address < MAX(symbol->size_bytes, 1) ? symbol : NULL;
}

GBytes *symbol_table_section(Elf_Scn *section)
{
    const Elf_Data *data = elf_getdata(section, NULL);
    bool has_bytes = data && data->d_buf;
    return g_bytes_new_static(has_bytes ? data->d_buf : NULL, has_bytes ? data->d_size : 0);
}

struct symbol_table *symbol_table_of_elf(Elf *elf, Elf64_Word type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || header->sh_type != type)
            continue;
        g_autoptr(GBytes) entries = symbol_table_section(section);
        g_autoptr(GBytes) strings = symbol_table_section(elf_getscn(elf, header->sh_link));
        return symbol_table_new(entries, strings);
    }
    return NULL;
}

struct symbol_table *symbol_table_of_module(const struct module *module)
{
    const struct source *source = module->symbols_source;
    g_autoptr(GBytes) entries = NULL;
    g_autoptr(GBytes) strings = NULL;
    return source && source->read_symbols(source, module, &entries, &strings)
               ? symbol_table_new(entries, strings)
               : NULL;
}

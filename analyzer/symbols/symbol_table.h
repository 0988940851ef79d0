/* Finds the function symbol at an address, in an ELF symbol table that may be damaged. */
#ifndef ANALYZER_SYMBOLS_SYMBOL_TABLE_H
#define ANALYZER_SYMBOLS_SYMBOL_TABLE_H

#include "formats/catalog.h"

#include <libelf.h>

struct symbol {
    uint64_t address;
    uint64_t size_bytes; /* 0: unknown */
    const char *text;    /* lives as long as the table */
    uint8_t info;        /* ELF's st_info */
};

struct symbol_table;

/* `entries` are Elf64_Sym. */
struct symbol_table *symbol_table_new(GBytes *entries, GBytes *strings);
/* A view of any section of an ELF file; empty if it has no bytes there. */
GBytes *symbol_table_section(Elf_Scn *section);
/* From its section of that type, or NULL. The file must outlive it. */
struct symbol_table *symbol_table_of_elf(Elf *elf, Elf64_Word type);
/* From what a trace carries, or NULL. */
struct symbol_table *symbol_table_of_module(const struct module *module);
void symbol_table_free(struct symbol_table *table);

/* One for each function, by rising address. */
const struct symbol *symbol_table_all(const struct symbol_table *table, size_t *count);

/* The best name of the function that holds the address. NULL if there is none, or no table. */
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

#endif

/* Finds a module's file, and writes its description and its symbols to the trace. */
#include "libtrace/checksum.h"
#include "libtrace/filter.h"
#include "libtrace/loss.h"
#include "libtrace/modules.h"
#include "libtrace/process.h"
#include "libtrace/ticks.h"

#include <fcntl.h>
#include <sys/mman.h>

enum {
    BUILD_ID_MAX_BYTES = 64
};

struct file {
    const char *data; /* NULL if there is no file of the loaded build */
    uint64_t bytes;
    uint64_t mtime_ns;
    long error; /* if that is why */
};

static struct line path;

/* A file that is gone or closed to this user is no fault of the run; the analysis names it. */
static bool fails(long result)
{
    if (result != -ENOENT && result != -EACCES && result != -ENOTDIR)
        loss_of("the file or the symbols of a module", result);
    return result < 0;
}

/* ---- The path. ---- */

/* A line of /proc/self/maps is "START-END MODE OFFSET DEVICE INODE   PATH". */
static bool take_path_if_mapped(const char *line, uintptr_t address)
{
    uint64_t start;
    uint64_t end;
    line = line_number(line_number(line, 16, &start) + 1, 16, &end);
    while (*line && *line != '/')
        line++;
    if (address < start || address >= end || !*line)
        return false;
    static const char deleted[] = " (deleted)";
    line_set(&path, "%s", line);
    if (path.length >= sizeof deleted) {
        size_t kept = path.length - (sizeof deleted - 1);
        if (line_equal(path.text + kept, deleted))
            path.text[path.length = kept] = '\0';
    }
    return true;
}

static bool find_mapped_path(const char *maps, uintptr_t address)
{
    static struct line line;
    static char piece[1024];
    long descriptor = KERNEL(openat, AT_FDCWD, maps, O_RDONLY | O_CLOEXEC);
    if (fails(descriptor))
        return false;
    bool found = false;
    line.length = 0;
    for (long got; !found && !fails(got = KERNEL(read, descriptor, piece, sizeof piece)) && got;) {
        for (long i = 0; i < got && !found; i++) {
            if (piece[i] != '\n') {
                line_add_byte(&line, piece[i]);
                continue;
            }
            found = take_path_if_mapped(line.text, address);
            line.length = 0;
        }
    }
    KERNEL(close, descriptor);
    return found;
}

/* A relative name is of no use once the program has changed directory. */
static void find_path(const struct loaded *loaded)
{
    static const char *const maps[] = KERNEL_OWN_PATHS("maps");
    uintptr_t address = loaded->start ? loaded->start : (uintptr_t)loaded->segments;
    line_set(&path, "%s", loaded->name);
    if (path.text[0] != '/' && !find_mapped_path(maps[0], address))
        find_mapped_path(maps[1], address);
}

/* ---- The file. ---- */

static const void *part_of(const struct file *file, uint64_t offset, uint64_t bytes)
{
    return offset <= file->bytes && bytes <= file->bytes - offset ? file->data + offset : NULL;
}

static bool holds(const struct file *file, uint64_t offset, const void *memory, uint64_t bytes)
{
    const void *part = part_of(file, offset, bytes);
    return part && line_bytes_equal(part, memory, bytes);
}

static const char *build_id_of(const struct loaded *loaded, uint32_t *bytes)
{
    for (size_t i = 0; i < loaded->segment_count; i++) {
        const Elf64_Phdr *segment = &loaded->segments[i];
        const char *notes = (const char *)(loaded->bias + segment->p_vaddr);
        uint64_t round = segment->p_align == 8 ? 7 : 3;
        for (uint64_t at = 0;
             segment->p_type == PT_NOTE && at + sizeof(Elf64_Nhdr) <= segment->p_filesz;) {
            const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
            uint64_t content = (at + sizeof *note + note->n_namesz + round) & ~round;
            at = (content + note->n_descsz + round) & ~round;
            if (at <= segment->p_filesz + round && note->n_type == NT_GNU_BUILD_ID &&
                note->n_descsz <= BUILD_ID_MAX_BYTES &&
                line_equal((const char *)(note + 1), ELF_NOTE_GNU)) {
                *bytes = note->n_descsz;
                return notes + content;
            }
        }
    }
    *bytes = 0;
    return NULL;
}

/* The notes hold the build id. Without one, the unwind index stands in: it lists where every
 * function starts, and unlike the code it has no breakpoints in it. */
static bool is_loaded_build(const struct file *file, const struct loaded *loaded)
{
    const Elf64_Ehdr *header = part_of(file, 0, sizeof *header);
    if (!header || !loaded->segment_count || header->e_phnum != loaded->segment_count ||
        !holds(file, header->e_phoff, loaded->segments, header->e_phnum * sizeof(Elf64_Phdr)))
        return false;
    uint32_t build_id_bytes;
    uint32_t telling = build_id_of(loaded, &build_id_bytes) ? PT_NOTE : PT_GNU_EH_FRAME;
    for (size_t i = 0; i < loaded->segment_count; i++) {
        const Elf64_Phdr *segment = &loaded->segments[i];
        const void *memory = (const void *)(loaded->bias + segment->p_vaddr);
        if (segment->p_type == telling &&
            !holds(file, segment->p_offset, memory, segment->p_filesz))
            return false;
    }
    return true;
}

static void close_file(struct file *file)
{
    if (file->data)
        KERNEL(munmap, file->data, file->bytes);
    *file = (struct file){0};
}

static struct file open_path(const char *name, const struct loaded *loaded)
{
    static struct stat status;
    long descriptor = KERNEL(openat, AT_FDCWD, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return (struct file){.error = descriptor};
    long mapped = KERNEL(fstat, descriptor, &status);
    if (mapped == 0 && S_ISREG(status.st_mode) && status.st_size > 0)
        mapped = KERNEL(mmap, NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    KERNEL(close, descriptor);
    if (mapped <= 0)
        return (struct file){.error = mapped};
    struct file file = {(const char *)mapped, (uint64_t)status.st_size,
                        ticks_timespec_ns(status.st_mtim), 0};
    if (!is_loaded_build(&file, loaded))
        close_file(&file);
    return file;
}

/* Also sets `path`. */
static struct file open_file(const struct loaded *loaded)
{
    static const char *const executable[] = KERNEL_OWN_PATHS("exe");
    find_path(loaded);
    struct file file = open_path(path.text, loaded);
    /* The executable can be read even after it was deleted or rebuilt. */
    for (size_t i = 0; i < sizeof executable / sizeof *executable; i++)
        if (!file.data && !*loaded->name)
            file = open_path(executable[i], loaded);
    return file;
}

/* ---- The blocks. ---- */

uint32_t module_file_write(const struct loaded *loaded, uint64_t *identity,
                           const struct trace_filter_module **filtered)
{
    static char body[BUILD_ID_MAX_BYTES + sizeof path.text];
    struct file file = open_file(loaded);
    struct trace_module module = {
        .module = __atomic_add_fetch(&process.output.header->last_module, 1, __ATOMIC_RELAXED),
        .image = process_page.image,
        .bias = loaded->bias,
        .load_ticks = process_ticks(),
        .file_bytes = file.bytes,
        .file_mtime_ns = file.mtime_ns,
    };
    const char *build_id = build_id_of(loaded, &module.build_id_bytes);
    if (!build_id)
        fails(file.error);
    close_file(&file);
    arch_copy(body, build_id, module.build_id_bytes);
    arch_copy(body + module.build_id_bytes, path.text, path.length);
    uint64_t facts[] = {checksum_of(body, build_id ? module.build_id_bytes : path.length),
                        build_id ? 0 : module.file_bytes, build_id ? 0 : module.file_mtime_ns};
    *filtered = filter_find_module(build_id ? facts[0] : facts[1] + facts[2], path.text);
    *identity = module.identity = checksum_of(facts, sizeof facts) | 1;
    struct output_block block = {TRACE_BLOCK_MODULE, sizeof module, &module, body,
                                 module.build_id_bytes + path.length};
    int64_t offset = output_append(&process.output, block);
    loss_of("a module", offset);
    return offset < 0 ? 0 : module.module;
}

/* The identity's place in the header's set, or the empty one where it belongs; NULL if full. */
static uint64_t *place_in_set(uint64_t identity)
{
    for (uint64_t i = 0; i < TRACE_SYMBOL_SET_SIZE; i++) {
        uint64_t *place =
            &process.output.header->symbols_copied[((identity >> 1) + i) % TRACE_SYMBOL_SET_SIZE];
        uint64_t held = __atomic_load_n(place, __ATOMIC_RELAXED);
        if (held == identity || held == 0)
            return place;
    }
    return NULL;
}

/* The full table, or in a stripped file the dynamic one. */
static const Elf64_Shdr *find_table(const struct file *file, const Elf64_Shdr **strings)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file->data;
    const Elf64_Shdr *sections = part_of(file, header->e_shoff, header->e_shnum * sizeof *sections);
    const Elf64_Shdr *table = NULL;
    for (int i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB || (sections[i].sh_type == SHT_DYNSYM && !table))
            table = &sections[i];
    if (!table || table->sh_link >= header->e_shnum)
        return NULL;
    *strings = &sections[table->sh_link];
    return table;
}

/* Returns what output_append does, or 0 if there are none. */
static int64_t write_symbols(const struct file *file, uint64_t identity)
{
    const Elf64_Shdr *strings = NULL;
    const Elf64_Shdr *table = find_table(file, &strings);
    if (!table || !part_of(file, table->sh_offset, table->sh_size) ||
        !part_of(file, strings->sh_offset, strings->sh_size))
        return 0;
    uint64_t bytes = table->sh_size + strings->sh_size;
    char *body = kernel_map_private(bytes);
    if (!body)
        return -ENOMEM;
    arch_copy(body, file->data + table->sh_offset, table->sh_size);
    arch_copy(body + table->sh_size, file->data + strings->sh_offset, strings->sh_size);
    struct trace_symbols head = {identity, table->sh_size};
    struct output_block block = {TRACE_BLOCK_SYMBOLS, sizeof head, &head, body, bytes};
    int64_t offset = output_append(&process.output, block);
    KERNEL(munmap, body, bytes);
    return offset;
}

/* The set is updated last: two processes may then both copy, but a kill loses no names. */
void module_file_copy_symbols(const struct loaded *loaded, uint64_t identity)
{
    uint64_t *place = place_in_set(identity);
    if (place && *place == identity)
        return;
    struct file file = open_file(loaded);
    fails(file.error);
    uint64_t empty = 0;
    int64_t offset = file.data ? write_symbols(&file, identity) : 0;
    /* Where the user's limit leaves no room for them, the module's own file serves. */
    if (offset != -TRACE_LOSS_RING && offset != -TRACE_LOSS_MAX_SIZE)
        loss_of("the symbols of a module", offset);
    if (offset > 0 && (place = place_in_set(identity)))
        __atomic_compare_exchange_n(place, &empty, identity, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    close_file(&file);
}

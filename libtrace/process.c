/* The process's lock, memory and image. */
#include "libtrace/process.h"

#include "libtrace/control.h"
#include "libtrace/crash.h"
#include "libtrace/exits.h"
#include "libtrace/loss.h"
#include "libtrace/real.h"
#include "libtrace/ticks.h"

#include <errno.h>
#include <sys/utsname.h>

enum {
    ARENA_BYTES = 16 * 1024,
    CACHE_LINE_BYTES = 64,
    COMMAND_BYTES = 16 * 1024,
};

enum {
    UNLOCKED,
    LOCKED,
    CONTENDED
};

struct process_page process_page;
struct process process;

uint64_t process_monotonic_ticks(void)
{
    struct timespec now;
    KEEPING_VECTORS(REAL(clock_gettime)(CLOCK_MONOTONIC, &now));
    return ticks_timespec_ns(now);
}

void process_change_gate(void)
{
    control_change_gate(process.output.header);
    __atomic_store_n(process.filter ? &process_page.filtered_control : &process_page.control,
                     &process.output.header->control, __ATOMIC_SEQ_CST);
}

void process_lock(void)
{
    uint32_t *lock = &process_page.lock;
    uint32_t expected = UNLOCKED;
    if (__atomic_compare_exchange_n(lock, &expected, LOCKED, false, __ATOMIC_ACQUIRE,
                                    __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(lock, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
        KERNEL(futex, lock, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
}

void process_unlock(void)
{
    if (__atomic_exchange_n(&process_page.lock, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        KERNEL(futex, &process_page.lock, FUTEX_WAKE_PRIVATE, 1);
}

static void *take_from_arena(size_t bytes)
{
    char *memory = NULL;
    process_lock();
    if (process_page.arena_bytes < bytes) {
        process_page.arena = kernel_map_private(ARENA_BYTES);
        process_page.arena_bytes = process_page.arena ? ARENA_BYTES : 0;
    }
    if (process_page.arena) {
        memory = process_page.arena;
        process_page.arena += bytes;
        process_page.arena_bytes -= bytes;
    }
    process_unlock();
    return memory;
}

void *process_allocate(size_t bytes)
{
    bytes = (bytes + CACHE_LINE_BYTES - 1) & ~(size_t)(CACHE_LINE_BYTES - 1);
    void *memory = bytes > ARENA_BYTES / 2 ? kernel_map_private(bytes) : take_from_arena(bytes);
    if (!memory) {
        loss_of_calls(-ENOMEM);
        enum process_status recording = PROCESS_RECORDING;
        __atomic_compare_exchange_n(&process.status, &recording, PROCESS_OUT_OF_MEMORY, false,
                                    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
        process_change_gate();
    }
    return memory;
}

/* The host and the arguments. Under the lock. */
static struct output_block describe_command(void)
{
    static const char cut[] = "...";
    static const char *const paths[] = KERNEL_OWN_PATHS("cmdline");
    static struct utsname system;
    static char body[sizeof system.nodename + COMMAND_BYTES];
    KERNEL(uname, &system);
    size_t host_bytes = line_length(system.nodename) + 1;
    arch_copy(body, system.nodename, host_bytes);
    char *command = body + host_bytes;
    long got = 0;
    for (size_t i = 0; i < sizeof paths / sizeof *paths && got == 0; i++)
        got = kernel_read_file(paths[i], command, COMMAND_BYTES - 1);
    if (got != -ENOENT && got != -EACCES)
        loss_of("a program's arguments", got);
    size_t bytes = got < 0 ? 0 : (size_t)got;
    if (bytes == 0 && program_invocation_name) {
        bytes = line_length(program_invocation_name);
        bytes = bytes < COMMAND_BYTES ? bytes : COMMAND_BYTES - 1;
        arch_copy(command, program_invocation_name, bytes);
    }
    if (bytes == COMMAND_BYTES - 1)
        arch_copy(command + bytes - sizeof cut, cut, sizeof cut);
    if (bytes == 0 || command[bytes - 1])
        command[bytes++] = '\0';
    return (struct output_block){
        .kind = TRACE_BLOCK_IMAGE, .body = body, .body_bytes = host_bytes + bytes};
}

/* 0 if it cannot be told. Under the lock. */
static int32_t parent_of(int32_t pid)
{
    static struct line path;
    char status[128];
    line_set(&path, "/proc/%lu/stat", (unsigned long)pid);
    long got = pid > 1 ? kernel_read_file(path.text, status, sizeof status - 1) : 0;
    size_t bytes = got < 0 ? 0 : (size_t)got;
    status[bytes] = '\0';
    /* It reads "PID (NAME) S PARENT ...", and the name may hold anything. */
    size_t after_name = bytes;
    while (after_name > 0 && status[after_name - 1] != ')')
        after_name--;
    uint64_t parent = 0;
    if (after_name > 0 && after_name + 3 < bytes)
        line_number(status + after_name + 3, 10, &parent);
    return (int32_t)parent;
}

static struct trace_image write_image(uint32_t parent_image, uint32_t creator_stream)
{
    struct trace_image image = {
        .image = __atomic_add_fetch(&process.output.header->last_image, 1, __ATOMIC_RELAXED),
        .parent_image = parent_image,
        .creator_stream = creator_stream,
        .pid = (int32_t)KERNEL(getpid),
        .parent_pid = (int32_t)KERNEL(getppid),
        .rank = process.settings.rank,
        .start = ticks_pair(process.clock),
        .start_realtime_ns = ticks_system_ns(CLOCK_REALTIME),
    };
    int32_t ancestor = parent_image ? 0 : image.parent_pid;
    for (size_t i = 0; i < sizeof image.ancestor_pids / sizeof *image.ancestor_pids; i++)
        image.ancestor_pids[i] = ancestor = parent_of(ancestor);
    struct output_block block = describe_command();
    block.head = &image;
    block.head_bytes = sizeof image;
    if (process.output.is_unmapped && image.image == 1)
        loss_remark("the trace may lack calls", OUTPUT_IS_UNMAPPED);
    loss_of("the start of a process", output_append(&process.output, block));
    return image;
}

uint32_t process_write_image(uint32_t parent_image, uint32_t creator_stream)
{
    process_lock();
    uint32_t image = write_image(parent_image, creator_stream).image;
    process_unlock();
    return image;
}

void process_begin_image(uint32_t creator_stream)
{
    if (__atomic_load_n(&process_page.image, __ATOMIC_ACQUIRE))
        return;
    process_lock();
    if (!process_page.image) {
        if (!process.last_image) {
            exits_forget();
            crash_catch_signals();
        }
        struct trace_image image = write_image(process.last_image, creator_stream);
        process.last_image = image.image;
        process_page.pid = image.pid;
        process_page.start_ticks = image.start.ticks;
        process_change_gate();
        __atomic_store_n(&process_page.image, image.image, __ATOMIC_RELEASE);
    }
    process_unlock();
}

void process_forget_image(void)
{
    static const char zeros[offsetof(struct process_page, arena_bytes) + sizeof(size_t)];
    arch_copy(&process_page, zeros, sizeof zeros);
}

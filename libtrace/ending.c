/* Writes END blocks, and wraps the ways to end an image that run no exit handlers. */
#include "libtrace/ending.h"

#include "libtrace/bus.h"
#include "libtrace/chunk.h"
#include "libtrace/control.h"
#include "libtrace/cost.h"
#include "libtrace/landing.h"
#include "libtrace/loss.h"
#include "libtrace/real.h"
#include "libtrace/thread.h"
#include "libtrace/ticks.h"
#include "libtrace/upkeep.h"

#include <stdarg.h>

static void write_end(struct trace_end end)
{
    struct trace_orders orders = control_orders(process.output.header, &process.orders);
    end.stopped_ticks = trace_orders_pause(&orders) ? orders.stopped_ticks : 0;
    end.at = ticks_pair(process.clock);
    struct output_block block = {TRACE_BLOCK_END, sizeof end, &end, NULL, 0};
    loss_of("the end of a process", output_append(&process.output, block));
}

static void end_in_thread(struct trace_end end)
{
    landing_here(); /* ends a frame that tail-called exit */
    struct upkeep upkeep;
    struct recorder *recorder = upkeep_begin(&upkeep);
    if (!recorder)
        return;
    if (end.kind == TRACE_END_EXIT && recorder->state == RECORDER_OPEN)
        cost_measure(&recorder->live->chunk);
    thread_release_gone();
    off_cpu_write_threads(end.pid);
    off_cpu_record(recorder);
    /* Open frames last until the end's time, and must not be charged with this. */
    chunk_put_gap(recorder, TRACE_GAP_WRITE, recorder->thread->upkeep_ticks, process_ticks());
    end.image = recorder->thread->image;
    end.stream = recorder->thread->stream;
    write_end(end);
    loss_record(recorder);
    chunk_retire(recorder);
    /* Destructors may yet run. */
    recorder->thread->saves_each_event = process.output.is_unmapped && end.kind == TRACE_END_EXIT;
    upkeep_end(&upkeep, TRACE_GAP_WRITE);
}

static void record_end(enum trace_end_kind kind, int value)
{
    const struct recorder *recorder = thread_local_state.recorder;
    struct trace_end end = {.image = process_page.image,
                            .pid = (int32_t)KERNEL(getpid),
                            .kind = kind,
                            .value = kind == TRACE_END_EXIT ? value & 0xff : value};
    bool inherited = recorder && recorder->thread->process_image != end.image;
    /* Neither a process that recorded nothing, nor posix_spawn's child in our memory. */
    if (!inherited && end.pid != (recorder ? recorder->thread->pid : process_page.pid))
        return;
    if (recorder || kind == TRACE_END_SIGNAL) {
        end_in_thread(end);
    } else {
        bus_guard_thread();
        uint64_t mask = kernel_block_signals();
        off_cpu_write_threads(end.pid);
        write_end(end);
        loss_check_file();
        kernel_restore_signals(mask);
    }
}

void ending_record(enum trace_end_kind kind, int value)
{
    if (process_is_recording())
        record_end(kind, value);
    if (process.output.is_unmapped) {
        uint64_t mask = kernel_block_signals();
        buffer_save_all();
        kernel_restore_signals(mask);
    }
}

#define EXIT_WRAPPER(name) \
    WRAPPER(void, name, int code) \
    { \
        ending_record(TRACE_END_EXIT, code); \
        REAL(name)(code); \
    }

EXIT_WRAPPER(_exit)
EXIT_WRAPPER(_Exit)
EXIT_WRAPPER(quick_exit)

/* A later record voids the end, and an exec that returns has failed. */
static int failed_exec(int result)
{
    bus_after_failed_exec();
    if (process_is_recording() && thread_local_state.recorder)
        upkeep_run();
    return result;
}

#define EXEC(name, ...) \
    (ending_record(TRACE_END_EXEC, 0), bus_before_exec(), failed_exec(REAL(name)(__VA_ARGS__)))

WRAPPER(int, execve, const char *path, char *const *arguments, char *const *environment)
{
    return EXEC(execve, path, arguments, environment);
}

WRAPPER(int, execvpe, const char *name, char *const *arguments, char *const *environment)
{
    return EXEC(execvpe, name, arguments, environment);
}

WRAPPER(int, fexecve, int descriptor, char *const *arguments, char *const *environment)
{
    return EXEC(fexecve, descriptor, arguments, environment);
}

#ifdef __GLIBC__
WRAPPER(int, execveat, int folder, const char *path, char *const *arguments,
        char *const *environment, int flags)
{
    return EXEC(execveat, folder, path, arguments, environment, flags);
}
#endif

WRAPPER(int, execv, const char *path, char *const *arguments)
{
    return EXEC(execv, path, arguments);
}

WRAPPER(int, execvp, const char *name, char *const *arguments)
{
    return EXEC(execvp, name, arguments);
}

static int exec_list(__typeof__(&execve) exec, bool with_environment, const char *program,
                     const char *first, va_list list)
{
    va_list counted;
    va_copy(counted, list);
    size_t count = 1;
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **arguments = __builtin_alloca(count * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(list, char *);
    return exec(program, arguments, with_environment ? va_arg(list, char **) : environ);
}

#define EXEC_LIST_WRAPPER(name, exec, with_environment) \
    WRAPPER(int, name, const char *program, const char *first, ...) \
    { \
        va_list list; \
        va_start(list, first); \
        int result = exec_list(exec, with_environment, program, first, list); \
        va_end(list); \
        return result; \
    }

EXEC_LIST_WRAPPER(execl, __wrap_execve, false)
EXEC_LIST_WRAPPER(execle, __wrap_execve, true)
EXEC_LIST_WRAPPER(execlp, __wrap_execvpe, false)

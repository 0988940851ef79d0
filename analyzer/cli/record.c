/* `tranalyze record`: runs a program with the runtime preloaded, and ends as it did. */
#include "analyzer/cli/command.h"
#include "analyzer/cli/record_waits.h"
#include "analyzer/control/binaries.h"
#include "analyzer/control/record_controls.h"
#include "analyzer/control/ticker.h"
#include "analyzer/report/terminal.h"
#include "libtrace/control.h"
#include "libtrace/header.h"
#include "libtrace/kernel.h"
#include "libtrace/output.h"
#include "libtrace/ticks.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUNTIME_NAME "libtrace.so.0"
#define LIBCALLS_NAME "libtrace-libcalls.so"

enum {
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128
};

static const int forwarded_signals[] = {SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM, SIGUSR1,
                                        SIGUSR2, SIGALRM, SIGWINCH, SIGABRT};

static struct output trace;
static struct sigaction inherited_bus_action;

/* ---- The program's environment. ---- */

/* An installed tree may have been moved, so the runtime is sought from this executable. */
static char *find_runtime(GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");
    const char *const places[] = {"libtrace", "../lib/tranalyze", RUNTIME_FOLDER};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *place = g_canonicalize_filename(places[i], folder);
        g_autofree char *path = g_build_filename(place, RUNTIME_NAME, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    error_fail(error, "%s/%s: the runtime is missing; install tranalyze again", RUNTIME_FOLDER,
               RUNTIME_NAME);
    return NULL;
}

static void put_first(const char *name, const char *value)
{
    const char *present = g_getenv(name);
    g_autofree char *joined = g_strjoin(":", value, present && *present ? present : NULL, NULL);
    g_setenv(name, joined, true);
}

static bool preload(const char *runtime, bool with_libcalls, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(runtime);
    if (strchr(runtime, ':'))
        return error_fail(error,
                          "%s: a path with a colon cannot be preloaded; install tranalyze "
                          "elsewhere, or link the program with the runtime",
                          runtime);
    /* LD_PRELOAD splits at blanks, and LD_LIBRARY_PATH does not. */
    bool has_blank = strchr(runtime, ' ') != NULL;
    if (has_blank)
        put_first("LD_LIBRARY_PATH", folder);
    put_first("LD_PRELOAD", has_blank ? RUNTIME_NAME : runtime);
    g_autofree char *libcalls = g_build_filename(has_blank ? "" : folder, LIBCALLS_NAME, NULL);
    if (with_libcalls)
        put_first("LD_PRELOAD", libcalls);
    /* AddressSanitizer otherwise refuses to run with a library ahead of its own. */
    put_first("ASAN_OPTIONS", "verify_asan_link_order=0");
    return true;
}

/* The trace may be truncated under its mapping. */
static void on_bus_error(int number, siginfo_t *information, void *context G_GNUC_UNUSED)
{
    if (information->si_code > 0 && header_holds(&trace, information->si_addr) &&
        header_abandon(&trace))
        return;
    sigaction(number, &inherited_bus_action, NULL);
    (void)raise(number);
}

static void guard_against_truncation(void)
{
    const struct sigaction guard = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &guard, &inherited_bus_action);
    kernel_spare_bus_errors();
}

static bool start_run(struct output *output, const struct settings *settings, GError **error)
{
    static struct line text;
    /* A file-size limit must give an error, and not a signal. */
    uint64_t mask = kernel_block_signals();
    bool created = output_create(output, settings, &text);
    kernel_restore_signals(mask);
    if (!created)
        return error_fail(error, "%s; name another file with -o", text.text);
    if (text.length)
        terminal_warn("%s", text.text);
    settings_describe_run(settings, output->first.run_id, output->path.text, &text);
    g_setenv(SETTINGS_RUN, line_after(text.text, SETTINGS_RUN "="), true);
    return true;
}

/* ---- Running it. ---- */

static void become_program(char **arguments, const sigset_t *mask, sighandler_t on_child,
                           int report)
{
    (void)signal(SIGCHLD, on_child);
    sigaction(SIGBUS, &inherited_bus_action, NULL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(arguments[0], arguments);
    int cause = errno;
    _exit(write(report, &cause, sizeof cause) < 0 ? STATUS_CANNOT_RUN : STATUS_NOT_FOUND);
}

static int wait_forwarding(pid_t child, const sigset_t *awaited)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t signal;
        if (sigwaitinfo(awaited, &signal) < 0 || signal.si_signo == SIGCHLD)
            continue;
        /* The terminal signals the whole group, and so may the program: it has had those. But a
         * hang-up goes to the session's leader alone. */
        bool from_terminal =
            signal.si_code == SI_KERNEL && (signal.si_signo != SIGHUP || getsid(0) != getpid());
        if (!from_terminal && signal.si_pid != child)
            kill(child, signal.si_signo);
    }
    return status;
}

/* Returns the child's pid, or -1 with errno set if the program could not be started. */
static pid_t run_program(char **arguments, int *status)
{
    sigset_t awaited;
    sigset_t mask;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(forwarded_signals); i++)
        sigaddset(&awaited, forwarded_signals[i]);
    int report[2];
    if (pipe2(report, O_CLOEXEC) < 0)
        return -1;
    sigprocmask(SIG_BLOCK, &awaited, &mask);
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child == 0)
        become_program(arguments, &mask, on_child, report[1]);
    int cause = errno;
    close(report[1]);
    bool failed = child < 0 || read(report[0], &cause, sizeof cause) > 0;
    close(report[0]);
    if (child > 0)
        *status = wait_forwarding(child, &awaited);
    errno = cause;
    return failed ? -1 : child;
}

/* For the ends that the program cannot record itself, such as SIGKILL. */
static void write_end(struct output *output, pid_t child, int status)
{
    struct trace_end end = {
        .pid = child,
        .kind = WIFSIGNALED(status) ? TRACE_END_SIGNAL : TRACE_END_EXIT,
        .value = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status),
        .at = ticks_pair(output->first.clock),
    };
    uint64_t mask = kernel_block_signals();
    int64_t offset =
        output_append(output, (struct output_block){TRACE_BLOCK_END, sizeof end, &end, NULL, 0});
    const char *path = output->path.text;
    if (output->is_ruined)
        terminal_warn("%s: " OUTPUT_IS_RUINED, path);
    else if (output->is_deleted && control_set_flag(output->header, CONTROL_TOLD_OF_DELETION))
        terminal_warn("%s: " OUTPUT_IS_DELETED, path);
    else if (offset < 0 && !(output->header->control.flags & TRACE_CONTROL_TOLD_OF_LOSS))
        terminal_warn("%s: the end of the program could not be recorded: %s", path,
                      line_error_text(offset));
    kernel_restore_signals(mask);
}

static bool discard_if_empty(struct output *output)
{
    return output_descriptor(output) >= 0 && output->header->last_image == 0 &&
           header_is_intact(output) && output_discard(output);
}

static int end_like(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    int number = WTERMSIG(status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* Our core file would replace the program's. */
    (void)signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    (void)raise(number);
    return STATUS_SIGNALLED + number;
}

/* ---- When nothing was recorded. ---- */

static bool has_interpreter(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

static const char *why_nothing(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    struct stat status;
    if (path && stat(path, &status) == 0 &&
        ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
         (status.st_mode & S_ISGID && status.st_gid != getgid())))
        return "it is set-uid or set-gid; record a copy that is not";
    int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    bool is_static = elf_kind(elf) == ELF_K_ELF && !has_interpreter(elf);
    elf_end(elf);
    if (descriptor >= 0)
        close(descriptor);
    if (is_static)
        return "it is static, so the runtime cannot be preloaded; build it with "
               "-finstrument-functions and link it with $(pkg-config --static --libs tranalyze)";
    if (path && binaries_is_for_gprof(path))
        return "it was built with -pg, which has no hook for returns; build it with "
               "-finstrument-functions instead";
    return "it ran no instrumented function; build it with -finstrument-functions";
}

/* Whether the program was a launcher, whose ranks have traces of their own. */
static bool has_launched_ranks(const struct trace_header *header)
{
    static struct settings first;
    static struct line problem;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PMI_RANK", "0", true);
    struct stat status;
    return settings_read(&first, environment, &problem) && first.is_launched &&
           stat(first.output.text, &status) == 0 &&
           (uint64_t)status.st_mtime + 1 >= header->start_realtime_ns / 1000000000;
}

static int run_record(const struct command *command, int argc, char **argv, GError **error)
{
    static struct settings settings;
    g_auto(RecordControls) controls = {0};
    g_autofree char *file = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &file,
         "The trace file (trace.bin); %p is the pid, %h the host, %r the rank", "FILE"},
        {NULL, 0, 0, 0, NULL, NULL, NULL}};
    g_autoptr(GOptionContext) options = command_options(command, entries);
    record_controls_add(&controls, options);
    g_option_context_add_main_entries(options, record_waits_entries, NULL);
    g_option_context_set_strict_posix(options, true);
    g_autofree char **typed = g_memdup2(argv, ((size_t)argc + 1) * sizeof *argv);
    record_waits_complete(argv);
    if (!command_parse(command, options, &argc, &argv, 1, G_MAXINT, error))
        return 0;
    /* The parser may have taken out a "--" that is the program's own. */
    char **arguments = typed;
    while (*arguments && *arguments != argv[1])
        arguments++;
    if (!*arguments)
        return error_usage(error, "--libcalls is an option; put it before the '--'");
    if (file && !*file)
        return error_usage(error, "-o: the file's name is empty");
    if (file)
        g_setenv(SETTINGS_OUTPUT, file, true);
    if (!record_controls_apply(&controls, argv[1], &settings, error))
        return 0;
    guard_against_truncation();
    if (!settings.disabled) {
        g_autofree char *runtime = find_runtime(error);
        if (!runtime || !preload(runtime, settings.libcalls, error) ||
            !start_run(&trace, &settings, error))
            return 0;
        if (controls.is_sampled)
            ticker_start(&trace);
    }

    int status = 0;
    pid_t child = run_program(arguments, &status);
    int cause = errno;
    ticker_stop();
    bool is_empty = trace.header && discard_if_empty(&trace);
    if (child < 0) {
        terminal_warn("%s: cannot run it: %s", argv[1], g_strerror(cause));
        return cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    }
    if (is_empty && !has_launched_ranks(&trace.first))
        terminal_warn("%s: nothing was recorded: %s", argv[1], why_nothing(argv[1]));
    else if (!is_empty && trace.header)
        write_end(&trace, child, status);
    return end_like(status);
}

const struct command record_command = {
    .name = "record",
    .arguments = "[--] PROGRAM [ARGUMENT...]",
    .summary = "Run a program built with -finstrument-functions, and record its calls",
    .example = "tranalyze record -- ./app --its-option",
    .run = run_record,
};

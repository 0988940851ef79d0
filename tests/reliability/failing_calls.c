/* Runs a command, and fails system calls that the runtime makes in it or in its descendants.
 *
 *     failing_calls LOG FAULT FIRST LAST COMMAND...
 *
 * The runtime's calls are counted from 1, and those from FIRST to LAST get the FAULT: an errno,
 * "short" for a few bytes of a read or write, or "kill" for SIGKILL. LOG gets a line for each call:
 * its name, and "failed" if it did. With UNSHARED set, no file can be mapped as shared by anyone.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1
#endif

enum {
    CANNOT_INTERCEPT = 125,
    MOVED_BYTES = 8 /* by a short read or write, at most */
};

/* All that the runtime makes, but for those that only a wrong argument can fail, such as getpid,
 * clock_gettime, shmctl and the ones about signals. */
#define CALL(name) \
    { \
        SYS_##name, #name \
    }
static const struct {
    int number;
    const char *name;
} calls[] = {
    CALL(close),    CALL(fchmod),    CALL(fcntl),        CALL(flock),       CALL(fstat),
    CALL(fstatfs),  CALL(getcwd),    CALL(getrandom),    CALL(getrusage),   CALL(ioctl),
    CALL(lseek),    CALL(madvise),   CALL(memfd_create), CALL(mmap),        CALL(mprotect),
    CALL(munmap),   CALL(nanosleep), CALL(newfstatat),   CALL(openat),      CALL(perf_event_open),
    CALL(pread64),  CALL(prlimit64), CALL(pwritev),      CALL(read),        CALL(readlinkat),
    CALL(renameat), CALL(shmat),     CALL(shmget),       CALL(sigaltstack), CALL(unlinkat),
};
enum {
    CALLS = sizeof calls / sizeof *calls
};

static int listener;
static sem_t is_listening;

/* The filter holds for this thread alone, and for the command that it starts. */
static void *run_command(void *command)
{
    struct sock_filter code[CALLS + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    for (int i = 0; i < CALLS; i++)
        code[1 + i] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[i].number, CALLS - i, 0);
    code[CALLS + 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    code[CALLS + 2] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &(struct sock_fprog){CALLS + 3, code});
    if (listener < 0)
        _exit(CANNOT_INTERCEPT);
    sem_post(&is_listening);
    pid_t child = fork();
    if (child == 0) {
        execvp(*(char **)command, command);
        _exit(127);
    }
    int status = 0;
    waitpid(child, &status, 0);
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

static const char *in_proc(const struct seccomp_notif *call, const char *name, long number)
{
    static char path[64];
    (void)snprintf(path, sizeof path, "/proc/%u/%s/%ld", call->pid, name, number);
    if (number < 0)
        *strrchr(path, '/') = '\0';
    return path;
}

static bool is_from_runtime(const struct seccomp_notif *call)
{
    static char line[8192];
    FILE *maps = fopen(in_proc(call, "maps", -1), "re");
    bool found = false;
    while (maps && !found && fgets(line, sizeof line, maps)) {
        char *rest;
        found = call->data.instruction_pointer >= strtoul(line, &rest, 16) &&
                call->data.instruction_pointer < strtoul(rest + 1, NULL, 16);
    }
    if (maps)
        (void)fclose(maps);
    return found && strstr(line, "/libtrace.so.0");
}

static bool shares_a_file(const struct seccomp_notif *call)
{
    struct stat status;
    return call->data.nr == SYS_mmap && call->data.args[3] & MAP_SHARED &&
           stat(in_proc(call, "fd", (int)call->data.args[4]), &status) == 0 &&
           S_ISREG(status.st_mode) && status.st_size > 0;
}

/* Does the start of the call in the caller's stead. Returns how many bytes that was. */
static long move_some(const struct seccomp_notif *call)
{
    const __u64 *arguments = call->data.args;
    bool is_write = call->data.nr == SYS_pwritev;
    if (!is_write && call->data.nr != SYS_pread64)
        return 0;
    char bytes[MOVED_BYTES];
    struct iovec part = {(void *)arguments[1], arguments[2]};
    int memory = open(in_proc(call, "mem", -1), O_RDWR);
    int file = open(in_proc(call, "fd", (int)arguments[0]), is_write ? O_WRONLY : O_RDONLY);
    long moved = is_write ? pread(memory, &part, sizeof part, (off_t)arguments[1]) : 1;
    off_t places[] = {(off_t)part.iov_base, (off_t)arguments[3]};
    if (moved > 0)
        moved = pread(is_write ? memory : file, bytes,
                      part.iov_len / 2 < MOVED_BYTES ? part.iov_len / 2 : MOVED_BYTES,
                      places[!is_write]);
    if (moved > 0)
        moved = pwrite(is_write ? file : memory, bytes, (size_t)moved, places[is_write]);
    close(memory);
    close(file);
    return moved > 0 ? moved : 0;
}

/* Returns whether the call is not to be made. */
static bool fail(const struct seccomp_notif *call, const char *fault,
                 struct seccomp_notif_resp *answer)
{
    static bool is_again; /* The try that follows an EINTR or a short call is spared. */
    if (strcmp(fault, "kill") == 0)
        return kill((pid_t)call->pid, SIGKILL) == 0;
    int error = (int)strtol(fault, NULL, 10);
    if (!is_again) {
        answer->error = -error;
        answer->val = error ? 0 : move_some(call);
    }
    is_again = answer->val || answer->error == -EINTR;
    return answer->error || answer->val;
}

int main(int argc, char **argv)
{
    if (argc < 6)
        return 2;
    int log = open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    long first = strtol(argv[3], NULL, 10);
    long last = strtol(argv[4], NULL, 10);
    bool is_unshared = getenv("UNSHARED") != NULL;
    pthread_t thread;
    sem_init(&is_listening, 0, 0);
    pthread_create(&thread, NULL, run_command, argv + 5);
    sem_wait(&is_listening);
    /* From Linux 6.6, this hands the CPU straight over, which is faster on a busy machine. */
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    for (long count = 0;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) < 0)
            continue;
        struct seccomp_notif_resp answer = {.id = call.id};
        bool fails = is_unshared && shares_a_file(&call);
        if (fails) {
            answer.error = -ENODEV;
        } else if (is_from_runtime(&call)) {
            count++;
            fails = count >= first && count <= last && fail(&call, argv[2], &answer);
            for (int i = 0; i < CALLS; i++)
                if (calls[i].number == call.data.nr)
                    dprintf(log, "%s%s\n", calls[i].name, fails ? " failed" : "");
        }
        answer.flags = fails ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
}

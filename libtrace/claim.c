/* Gets a run its trace file: creates one, moving the previous one aside, or joins one.
 * Writers hold a shared lock, and only who gets the exclusive one may rename. */
#include "libtrace/checksum.h"
#include "libtrace/control.h"
#include "libtrace/header.h"
#include "libtrace/output.h"
#include "libtrace/ticks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

enum {
    OPEN_FLAGS = O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY,
    MOST_TRIES = 100
};

/* Besides these, minus an error number. */
enum outcome {
    CLAIMED,
    TRY_AGAIN,
    IN_USE,
    FOREIGN,
    OLD_FOREIGN,
    NOT_OURS,
    PLANTED,
    NOT_REGULAR
};

/* A process claims one file, once, so the large things need not be on its stack. */
static struct line scratch;

static const char *old_path(const struct output *output)
{
    return line_set(&scratch, "%s.old", output->path.text);
}

static long rotate(struct output *output)
{
    long old = KERNEL(openat, AT_FDCWD, old_path(output), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (old >= 0) {
        long obstacle = header_check_magic(old, OLD_FOREIGN);
        KERNEL(close, old);
        if (obstacle)
            return obstacle;
    } else if (old != -ENOENT) {
        return OLD_FOREIGN;
    }
    long error = KERNEL(renameat, AT_FDCWD, output->path.text, AT_FDCWD, scratch.text);
    output->rotated = !error;
    return error ? error : TRY_AGAIN;
}

/* Removes a new file that is of no use, and puts the previous one back. */
static void withdraw(const struct output *output)
{
    if (output->rotated)
        KERNEL(renameat, AT_FDCWD, old_path(output), AT_FDCWD, output->path.text);
    else
        KERNEL(unlinkat, AT_FDCWD, output->path.text, 0);
}

static long write_header(struct trace_header *fresh, long descriptor,
                         const struct settings *settings)
{
    /* It may hold the header of a file that could not be joined. */
    for (volatile char *byte = (char *)fresh; byte < (char *)(fresh + 1); byte++)
        *byte = 0;
    arch_copy(fresh->magic, TRACE_MAGIC, TRACE_MAGIC_BYTES);
    fresh->version = TRACE_VERSION;
    fresh->clock = settings->monotonic ? TRACE_CLOCK_MONOTONIC : ticks_best_clock();
    fresh->machine = ARCH_ELF_MACHINE;
    fresh->start = ticks_pair(fresh->clock);
    fresh->start_realtime_ns = ticks_system_ns(CLOCK_REALTIME);
    KERNEL(getrandom, &fresh->run_id, sizeof fresh->run_id, GRND_NONBLOCK);
    fresh->run_id ^= fresh->start_realtime_ns; /* early in a boot there is nothing random */
    fresh->ring_bytes = settings->ring_bytes & ~(uint64_t)(TRACE_HEADER_BYTES - 1);
    fresh->checksum = checksum_of(fresh, offsetof(struct trace_header, checksum));
    fresh->end_offset = TRACE_HEADER_BYTES;
    fresh->control.gate.changes = control_first_gate(fresh->run_id);
    fresh->control.orders.count = 1; /* a new thread has followed none */
    fresh->control.max_bytes = settings->max_bytes;
    fresh->control.min_ns = settings->min_ns;
    if (settings->min_ns)
        fresh->control.min_ticks = ticks_from_ns(fresh->clock, settings->min_ns);
    if (settings->paused)
        control_pause(fresh, &fresh->control.orders, true);
    if (settings->threads)
        control_set_threads(fresh, settings->threads);
    return kernel_write((int)descriptor, fresh, sizeof *fresh, 0);
}

/* The kernel's name for the file has no symbolic link for a rename to replace. */
static void make_absolute(struct output *output, long descriptor)
{
    line_set(&scratch, "/proc/self/fd/%lu", (unsigned long)descriptor);
    if (!line_read_link(&scratch, scratch.text)) {
        if (output->path.text[0] == '/' || KERNEL(getcwd, scratch.text, PATH_MAX) < 0)
            return;
        scratch.length = line_length(scratch.text);
        line_add(&scratch, "/%s", output->path.text);
    }
    line_set(&output->path, "%s", scratch.text);
}

static long claim_opened(struct output *output, const struct settings *settings, long descriptor,
                         bool existed, struct stat *status)
{
    static struct stat named;
    long error = KERNEL(fstat, descriptor, status);
    if (error)
        return error;
    if (!S_ISREG(status->st_mode))
        return NOT_REGULAR;
    if (KERNEL(flock, descriptor, LOCK_EX | LOCK_NB) == -EWOULDBLOCK)
        return IN_USE;
    /* Another run may have renamed or filled it between the open and the lock. */
    error = KERNEL(newfstatat, AT_FDCWD, output->path.text, &named, 0);
    if (error || named.st_ino != status->st_ino)
        return error && error != -ENOENT ? error : TRY_AGAIN;
    make_absolute(output, descriptor);
    if (named.st_size > 0) {
        long obstacle = header_check_magic(descriptor, FOREIGN);
        return obstacle ? obstacle : rotate(output);
    }
    /* An empty file, as mktemp makes, is used if it can be made private. */
    if (existed && status->st_uid != (uid_t)KERNEL(geteuid))
        return PLANTED;
    if (KERNEL(fchmod, descriptor, S_IRUSR | S_IWUSR) < 0 && existed)
        return FOREIGN;
    error = write_header(&output->first, descriptor, settings);
    if (!error)
        error = header_share(output, (int)descriptor);
    if (error)
        withdraw(output);
    return error;
}

/* Another user's link could lead the trace to any file that this one may write: that gives
 * -EMLINK. A file that changed meanwhile gives -EAGAIN. */
static long open_existing(const char *path)
{
    static struct stat link;
    long descriptor = KERNEL(openat, AT_FDCWD, path, OPEN_FLAGS | O_NOFOLLOW);
    if (descriptor != -ELOOP || KERNEL(newfstatat, AT_FDCWD, path, &link, AT_SYMLINK_NOFOLLOW) < 0)
        return descriptor == -ENOENT ? -EAGAIN : descriptor;
    if (!S_ISLNK(link.st_mode))
        return -EAGAIN;
    if (link.st_uid != 0 && link.st_uid != (uid_t)KERNEL(geteuid))
        return -EMLINK;
    return KERNEL(openat, AT_FDCWD, path, OPEN_FLAGS | O_CREAT, S_IRUSR | S_IWUSR);
}

static long claim(struct output *output, const struct settings *settings)
{
    static struct stat status;
    long outcome = TRY_AGAIN;
    output->rotated = false;
    for (int tries = 0; outcome == TRY_AGAIN && tries < MOST_TRIES; tries++) {
        long descriptor = KERNEL(openat, AT_FDCWD, output->path.text, OPEN_FLAGS | O_CREAT | O_EXCL,
                                 S_IRUSR | S_IWUSR);
        bool existed = descriptor == -EEXIST;
        if (existed)
            descriptor = open_existing(output->path.text);
        if (descriptor == -EAGAIN)
            continue;
        if (descriptor == -EMLINK)
            return PLANTED;
        if (descriptor < 0)
            return existed && descriptor == -EACCES ? NOT_OURS : descriptor;
        outcome = claim_opened(output, settings, descriptor, existed, &status);
        if (outcome == CLAIMED)
            output_adopt(output, (int)descriptor, &status);
        else
            KERNEL(close, descriptor);
    }
    return outcome;
}

static const char *outcome_text(long outcome)
{
    switch (outcome) {
    case TRY_AGAIN:
    case IN_USE:
        return "another run is writing it";
    case FOREIGN:
        return "it is not a trace";
    case OLD_FOREIGN:
        return "its .old file is not a trace";
    case NOT_OURS:
        return "it may not be written";
    case PLANTED:
        return "it belongs to another user";
    case NOT_REGULAR:
        return "it is not a regular file";
    default:
        return line_error_text(outcome);
    }
}

/* The run then needs the filter's own file no longer. */
static long store_filter(struct output *output, const struct settings *settings)
{
    int64_t offset =
        output_append(output, (struct output_block){.kind = TRACE_BLOCK_FILTER,
                                                    .body = settings->filter,
                                                    .body_bytes = settings->filter_bytes});
    if (offset < 0) {
        output_discard(output);
        return offset;
    }
    struct trace_control *first = &output->first.control;
    output->header->control.filter_bytes = first->filter_bytes = settings->filter_bytes;
    output->header->control.filter_offset = first->filter_offset =
        (uint64_t)offset + sizeof(struct trace_block);
    return header_save(output, output->descriptor);
}

bool output_create(struct output *output, const struct settings *settings, struct line *message)
{
    const char *wanted = settings->output.text;
    message->length = 0;
    line_set(&output->path, "%s", wanted);
    long outcome = claim(output, settings);
    if (outcome > CLAIMED && outcome != NOT_REGULAR) {
        line_set_numbered(&output->path, &settings->output, (unsigned long)KERNEL(getpid));
        line_set(message, "%s: %s; recording to %s", wanted, outcome_text(outcome),
                 output->path.text);
        outcome = claim(output, settings);
        wanted = output->path.text;
    }
    if (outcome == CLAIMED && settings->filter)
        outcome = store_filter(output, settings);
    if (outcome != CLAIMED)
        line_set(message, "%s: cannot record there: %s", wanted, outcome_text(outcome));
    else if (output->is_unmapped)
        line_add(message, "%s%s: " OUTPUT_IS_UNMAPPED, message->length ? "; " : "", wanted);
    return outcome == CLAIMED;
}

static long join_path(struct output *output, uint64_t run_id)
{
    static struct stat status;
    long descriptor = KERNEL(openat, AT_FDCWD, output->path.text, OPEN_FLAGS);
    if (descriptor < 0)
        return descriptor;
    const struct trace_header *first = &output->first;
    long error = KERNEL(fstat, descriptor, &status);
    if (!error)
        error = S_ISREG(status.st_mode)
                    ? kernel_read((int)descriptor, &output->first, sizeof *first, 0)
                    : -ESTALE;
    if (error == -ENODATA ||
        (!error && (!line_bytes_equal(first->magic, TRACE_MAGIC, sizeof first->magic) ||
                    first->version != TRACE_VERSION || first->run_id != run_id)))
        error = -ESTALE;
    if (!error)
        error = header_join(output, (int)descriptor);
    if (error)
        KERNEL(close, descriptor);
    else
        output_adopt(output, (int)descriptor, &status);
    return error;
}

long output_join(struct output *output, const struct settings *settings)
{
    line_set(&output->path, "%s", settings->run_path);
    long error = join_path(output, settings->run_id);
    if (error != -ESTALE)
        return error;
    /* An exec lets go of the lock for a moment, in which a new run can move the file. */
    line_add(&output->path, ".old");
    return join_path(output, settings->run_id);
}

bool output_discard(struct output *output)
{
    static struct stat named;
    if (KERNEL(newfstatat, AT_FDCWD, output->path.text, &named, 0) < 0 ||
        named.st_ino != output->inode ||
        KERNEL(flock, output->descriptor, LOCK_EX | LOCK_NB) == -EWOULDBLOCK)
        return false;
    withdraw(output);
    return true;
}

/* A draft has a fixed name and is locked while it is written, so runs take turns
 * and even SIGKILL leaves nothing that the next run does not remove. */
#include "analyzer/store/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *volatile doomed;

void draft_remove_doomed(void)
{
    const char *path = doomed;
    if (path)
        unlink(path);
}

static void remove_and_die(int number)
{
    draft_remove_doomed();
    (void)raise(number);
}

void draft_catch(int number, void (*handler)(int))
{
    const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESETHAND};
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(number, &action, NULL);
}

void draft_doom(const char *path)
{
    static const int numbers[] = {DRAFT_ENDING_SIGNALS, SIGXFSZ};
    doomed = path;
    for (size_t i = 0; path && i < G_N_ELEMENTS(numbers); i++)
        draft_catch(numbers[i], remove_and_die);
}

static bool still_named(int descriptor, const char *path)
{
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && lstat(path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool draft_begin(struct draft *draft, const char *target, GError **error)
{
    const char *slash = strrchr(target, '/');
    const char *name = slash ? slash + 1 : target;
    char *path = g_strdup_printf("%.*s.%s.tranalyze", (int)(name - target), target, name);
    *draft = (struct draft){path, target, -1};
    for (;;) {
        int descriptor = open(draft->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        bool created = descriptor >= 0;
        if (!created && errno != EEXIST)
            return error_system(error, target, "create it");
        if (!created)
            descriptor = open(draft->path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (descriptor < 0 && errno == ENOENT)
            continue;
        if (descriptor < 0)
            return error_system(error, draft->path, "remove it");

        /* Where the file system has no locks, draft_publish still notices a rival. */
        flock(descriptor, LOCK_EX);
        bool named = still_named(descriptor, draft->path);
        if (named && created) {
            draft->descriptor = descriptor;
            draft_doom(draft->path);
            return true;
        }
        if (named && unlink(draft->path) != 0)
            error_system(error, draft->path, "remove it");
        close(descriptor);
        if (*error)
            return false;
    }
}

bool draft_publish(struct draft *draft, GError **error)
{
    if (!still_named(draft->descriptor, draft->path))
        return error_fail(error, "%s: its draft was removed meanwhile; try again", draft->target);
    /* SQLite would apply what a deleted database left behind to the new one. */
    static const char *const leftovers[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(leftovers); i++) {
        g_autofree char *path = g_strconcat(draft->target, leftovers[i], NULL);
        if (unlink(path) != 0 && errno != ENOENT)
            return error_system(error, path, "remove it");
    }
    return rename(draft->path, draft->target) == 0 ||
           error_system(error, draft->target, "create it");
}

void draft_end(struct draft *draft)
{
    draft_doom(NULL);
    if (draft->descriptor >= 0) {
        if (still_named(draft->descriptor, draft->path))
            unlink(draft->path);
        close(draft->descriptor);
    }
    g_free(draft->path);
}

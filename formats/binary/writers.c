/* Every writer holds a shared flock, so a reader asks by trying for the exclusive one. Two that
 * asked at once would take each other for a writer, so they take turns. */
#include "formats/binary/writers.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <sys/file.h>

enum {
    WAIT_US = 1000,
    MOST_WAITS = 5000, /* for a reader that was stopped in its turn */
};

static void set_flag(int descriptor, short lock)
{
    fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = lock, .l_len = 1});
}

/* NFS shows a writer's flock as a lock on the whole file. */
static bool has_other_flag(int descriptor)
{
    struct flock byte = {.l_type = F_WRLCK, .l_len = 1};
    return fcntl(descriptor, F_OFD_GETLK, &byte) == 0 && byte.l_type == F_RDLCK && byte.l_len == 1;
}

/* A reader may only set a read lock, which keeps nobody out. So one on the first byte is a flag,
 * and it is the turn of whoever raises that and then sees no other. */
static void take_turn(int descriptor)
{
    set_flag(descriptor, F_RDLCK);
    for (int waits = 0; waits < MOST_WAITS && has_other_flag(descriptor); waits++) {
        set_flag(descriptor, F_UNLCK);
        g_usleep(WAIT_US);
        set_flag(descriptor, F_RDLCK);
    }
}

bool writers_are_present(int descriptor)
{
    take_turn(descriptor);
    bool is_refused = flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    flock(descriptor, LOCK_UN);
    set_flag(descriptor, F_UNLCK);
    return is_refused;
}

/* Calls into libc in the ways that a wrapper could spoil. It exits 0 if all is as libc has it. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define REQUIRE(condition) ((condition) ? (void)0 : (puts(#condition), exit(1)))

static int ends[2];
static int cleaned_up;
static volatile size_t unknown_size = 1;

static KEPT void use_files(void)
{
    umask(0);
    int file = open("made", O_CREAT | O_RDWR, 0641);
    struct stat status;
    REQUIRE(file == 3 && fstat(file, &status) == 0 && (status.st_mode & 0777) == 0641);
    char bytes[8];
    REQUIRE(pwrite(file, "x", 1, 1L << 20) == 1);
    REQUIRE(pread(file, bytes, unknown_size, 1L << 20) == 1 && bytes[0] == 'x');
    errno = EDOM;
    REQUIRE(close(file) == 0 && errno == EDOM);
    REQUIRE(read(file, bytes, unknown_size) == -1 && errno == EBADF);
}

static KEPT void clean_up(void *unused)
{
    cleaned_up = !unused;
}

static void *wait_for_ever(void *unused)
{
    static char byte;
    pthread_cleanup_push(clean_up, NULL);
    REQUIRE(read(ends[0], &byte, 1) == 1);
    pthread_cleanup_pop(0);
    return unused;
}

static KEPT void cancel_a_reader(void)
{
    pthread_t thread;
    void *result = NULL;
    REQUIRE(pipe(ends) == 0 && pthread_create(&thread, NULL, wait_for_ever, NULL) == 0);
    usleep(20000);
    pthread_cancel(thread);
    REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED && cleaned_up);
}

#if defined __GLIBC__ && defined __x86_64__
/* The first version's condition variable is one pointer, and the present one's much larger. */
int old_timed_wait(void **condition, pthread_mutex_t *mutex, const struct timespec *until);
__asm__(".symver old_timed_wait, pthread_cond_timedwait@GLIBC_2.2.5");
#endif

static KEPT void time_out(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    static const struct timespec past = {1, 0};
    pthread_mutex_lock(&mutex);
    REQUIRE(pthread_cond_timedwait(&condition, &mutex, &past) == ETIMEDOUT);
#if defined __GLIBC__ && defined __x86_64__
    static void *old[8];
    REQUIRE(old_timed_wait(old, &mutex, &past) == ETIMEDOUT && old[0] && !old[1] && !old[2]);
#endif
}

static KEPT void allocate(void)
{
    void *volatile memory = malloc(100);
    free(memory);
}

int main(void)
{
    use_files();
    cancel_a_reader();
    time_out();
    allocate();
    return 0;
}

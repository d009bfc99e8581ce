#include "tests/collectors/standin/waits.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/collectors/standin/standin.h"

#define LONG_MS  600000
#define SLEEP_NS (300 * CLOCK_MS)
#define BLOCKS   64

static bool is_readable(int fd)
{
    int bytes = 0;

    return ioctl(fd, FIONREAD, &bytes) == 0 && bytes > 0;
}

static bool in_poll(int fd)
{
    return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, LONG_MS) == 1;
}

static bool in_select(int fd)
{
    fd_set set;

    FD_ZERO(&set);
    FD_SET(fd, &set);
    return select(fd + 1, &set, NULL, NULL, NULL) == 1;
}

static bool in_epoll(int fd)
{
    struct epoll_event event = { .events = EPOLLIN };
    int set = epoll_create1(EPOLL_CLOEXEC);

    return epoll_ctl(set, EPOLL_CTL_ADD, fd, &event) == 0 && epoll_wait(set, &event, 1, -1) == 1;
}

static bool in_sleep(int fd)
{
    while (!is_readable(fd)) {
        uint64_t began_ns = clock_steady_ns();

        if (nanosleep(&(struct timespec){ .tv_nsec = SLEEP_NS }, NULL) != 0 ||
            clock_steady_ns() < began_ns + SLEEP_NS)
            return false;
    }
    return true;
}

static bool in_malloc(int fd)
{
    void *volatile blocks[BLOCKS] = { 0 };

    for (size_t i = 0; i % 4096 || !is_readable(fd); i++) {
        free(blocks[i % BLOCKS]);
        blocks[i % BLOCKS] = malloc(1 + i * 7919 % 100000);
    }
    for (size_t i = 0; i < BLOCKS; i++)
        free(blocks[i]);
    return true;
}

static bool in_loader(int fd)
{
    while (!is_readable(fd)) {
        void *library = dlopen("libresolv.so.2", RTLD_NOW);

        if (!library || dlclose(library) != 0)
            return false;
    }
    return true;
}

#ifdef __x86_64__
#define VECTORS "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"

/* The C library's syscall leaves these registers alone, and so does the kernel. */
static bool with_registers(int fd)
{
    struct pollfd wanted = { .fd = fd, .events = POLLIN };
    static _Thread_local uint8_t before[16][16], after[16][16];

    for (size_t i = 0; i < sizeof before; i++)
        before[i / 16][i % 16] = (uint8_t)(i * 37 + 1);
    /* Binds the call, which would otherwise do so between the two. */
    syscall(SYS_getpid);
    __asm__ volatile(".irp n, " VECTORS "\nmovdqu \\n*16(%0), %%xmm\\n\n.endr"
                     :
                     : "r"(before)
                     : "memory");

    long ready = syscall(SYS_poll, &wanted, 1, -1);
    __asm__ volatile(".irp n, " VECTORS "\nmovdqu %%xmm\\n, \\n*16(%0)\n.endr"
                     :
                     : "r"(after)
                     : "memory");
    return ready == 1 && memcmp(before, after, sizeof before) == 0;
}
#endif

static const struct {
    const char *name;
    bool (*run)(int fd);
} ways[] = {
    { "poll", in_poll },
    { "select", in_select },
    { "epoll", in_epoll },
    { "sleep", in_sleep },
    { "malloc", in_malloc },
    { "loader", in_loader },
#ifdef __x86_64__
    { "registers", with_registers },
#endif
};

void waits_run(const char *way, const char *fifo)
{
    int fd = open(fifo, O_RDWR | O_CLOEXEC);
    sigset_t blocked;
    size_t i = 0;

    while (i < sizeof ways / sizeof *ways && strcmp(ways[i].name, way) != 0)
        i++;
    standin_require(fd >= 0 && i < sizeof ways / sizeof *ways, "wait-in takes a way and a FIFO");
    standin_note("waiting in", way);
    errno = EDOM;
    standin_require(ways[i].run(fd), "a wait was cut short, or lost its registers");
    standin_require(errno == EDOM || ways[i].run == in_loader, "a wait lost errno");
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    standin_require(!sigismember(&blocked, SIGTERM), "a wait left signals blocked");
    standin_require(!getenv("CUDA_INJECTION64_PATH"), "the environment was changed");
    close(fd);
}

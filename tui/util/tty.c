#include "tui/util/tty.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/memory.h"
#include "tui/util/clock.h"

enum {
    SETTLE_MS = 250,
    RETRY_MS = 10,
    MOST_STAGES = 16,
};

/* Links are compared by name, since following another process's could hang on a dead mount. */
static bool links_to(const char *link, const char *wanted)
{
    char target[PATH_MAX] = "";

    return readlink(link, target, sizeof target - 1) > 0 && strcmp(target, wanted) == 0;
}

/* output is a descriptor's link in /proc; inputs has that of every process's standard input. */
static bool ends_in_file(const char *output, const glob_t *inputs, int stage)
{
    char pipe[PATH_MAX] = "";
    struct stat info;
    bool has_reader = false;

    if (stage > MOST_STAGES || stat(output, &info) != 0 ||
        readlink(output, pipe, sizeof pipe - 1) <= 0)
        return false;
    if (!S_ISFIFO(info.st_mode))
        return S_ISREG(info.st_mode) || strcmp(pipe, "/dev/null") == 0;

    for (size_t i = 0; i < inputs->gl_pathc; i++) {
        if (!links_to(inputs->gl_pathv[i], pipe))
            continue;

        char *next = memory_strdup(inputs->gl_pathv[i]);
        next[strlen(next) - 1] = '0' + STDOUT_FILENO;
        has_reader = ends_in_file(next, inputs, stage + 1);
        free(next);
        if (!has_reader)
            return false;
    }
    return has_reader;
}

static bool pipe_ends_in_file(int fd)
{
    char link[32];
    glob_t inputs = { 0 };

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);

    bool ends = glob("/proc/[0-9]*/fd/0", GLOB_NOSORT, NULL, &inputs) == 0 &&
                ends_in_file(link, &inputs, 0);
    globfree(&inputs);
    return ends;
}

/* Some shells join a pipeline with sockets. */
static bool may_reach_terminal(int fd, double until_ms)
{
    struct stat info;

    if (fstat(fd, &info) != 0 || !(S_ISFIFO(info.st_mode) || S_ISSOCK(info.st_mode)))
        return false;
    while (!pipe_ends_in_file(fd)) {
        if (clock_ms(CLOCK_MONOTONIC) >= until_ms)
            return true;
        poll(NULL, 0, RETRY_MS);
    }
    return false;
}

bool tty_is_foreground(void)
{
    int fd = open("/dev/tty", O_RDWR | O_CLOEXEC);

    if (fd < 0)
        return false;

    bool ours = tcgetpgrp(fd) == getpgrp();
    close(fd);
    return ours;
}

static bool assumed_shared;

bool tty_confirm(const char *question)
{
    int fd = open("/dev/tty", O_RDWR | O_CLOEXEC);
    char line[64] = "";

    if (fd < 0)
        return false;
    if (dprintf(fd, "%s [y/N] ", question) < 0 || read(fd, line, sizeof line - 1) <= 0)
        dprintf(fd, "\n");
    close(fd);
    line[strcspn(line, "\n")] = '\0';
    return strcasecmp(line, "y") == 0 || strcasecmp(line, "yes") == 0;
}

void tty_assume_shared(void)
{
    assumed_shared = true;
}

bool tty_is_shared(void)
{
    static int piped = -1; /* until it is known */
    double until_ms = clock_ms(CLOCK_MONOTONIC) + SETTLE_MS;

    if (assumed_shared || !tty_is_foreground())
        return assumed_shared;
    if (piped < 0)
        piped = may_reach_terminal(STDOUT_FILENO, until_ms) ||
                may_reach_terminal(STDERR_FILENO, until_ms);
    return piped;
}

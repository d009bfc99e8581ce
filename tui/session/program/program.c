#include "tui/session/program/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "analysis/util/memory.h"
#include "analysis/util/strbuf.h"
#include "tui/session/program/inherited.h"
#include "tui/session/program/keeper.h"
#include "tui/session/program/log.h"
#include "tui/util/clock.h"
#include "tui/util/status.h"

enum {
    MOST_BEHIND_BYTES = 1 << 20,
    CATCH_UP_BYTES = 1 << 16,
    SETTLE_MS = 1000,
    PATIENCE_MS = 1000,
};

static void lose_keeper(struct program *program)
{
    close(program->socket);
    program->socket = -1;
    TEMP_FAILURE_RETRY(waitpid(program->keeper, NULL, 0));
    if (!program->ended) {
        program->ended = program->lost = true;
        program->status = W_EXITCODE(COMMAND_BAD_INPUT, 0);
    }
}

/* Returns whether an event came. */
static bool receive(struct program *program, int flags)
{
    struct keeper_event event;

    if (program->socket < 0)
        return false;

    ssize_t size = TEMP_FAILURE_RETRY(recv(program->socket, &event, sizeof event, flags));
    /* A keeper that ends with a request unread resets the socket, ahead of its last events. */
    if (size < 0 && errno == ECONNRESET)
        return true;
    if (size != sizeof event) {
        if (size >= 0 || errno != EAGAIN)
            lose_keeper(program);
        return false;
    }
    switch (event.kind) {
    case KEEPER_STARTED:
        program->pid = event.value;
        program->started_ms = clock_ms(CLOCK_MONOTONIC);
        break;
    case KEEPER_FAILED:
        program->start_error = event.value;
        break;
    case KEEPER_ENDED:
        program->ended = true;
        program->status = event.value;
        program->ran_ms = clock_ms(CLOCK_MONOTONIC) - program->started_ms;
        break;
    case KEEPER_LOG_FAILED:
        program->log_error = event.value;
        break;
    }
    return true;
}

static void send_request(const struct program *program, struct keeper_request request)
{
    if (program->socket >= 0)
        send(program->socket, &request, sizeof request, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static bool open_pty(struct program *program, int log_fd, int *slave)
{
    program->log_fd = fcntl(log_fd, F_DUPFD_CLOEXEC, 0);
    if (program->log_fd < 0)
        return false;
    program->master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (program->master < 0 || unlockpt(program->master) != 0)
        return false;

    const char *name = ptsname(program->master);
    *slave = name ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    if (*slave < 0)
        return false;
    inherited_configure_pty(*slave);
    return true;
}

/* warptop has to outlive the program to save the run, and to exit as it did even if stderr is a
 * broken pipe. */
static bool hold_signals(struct program *program)
{
    static const int held[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                SIGUSR2, SIGALRM, SIGPIPE, SIGXFSZ };
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < COUNT(held); i++)
        sigaddset(&set, held[i]);
    program->signals_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    return program->signals_fd >= 0 && sigprocmask(SIG_BLOCK, &set, &program->mask_before) == 0;
}

/* Under nohup, SIGHUP still comes, because it is held. */
static bool asks_to_end(int number)
{
    return number == SIGINT || number == SIGQUIT || number == SIGTERM ||
           (number == SIGHUP && sigismember(&inherited_signals()->ignored, number) != 1);
}

static void relay_signals(struct program *program)
{
    struct signalfd_siginfo info;

    while (program->signals_fd >= 0 && read(program->signals_fd, &info, sizeof info) > 0) {
        program->was_interrupted |= asks_to_end((int)info.ssi_signo);
        if (!program->ended && (pid_t)info.ssi_pid != getpid())
            send_request(program,
                         (struct keeper_request){ KEEPER_RELAY, (int)info.ssi_signo,
                                                  (int)info.ssi_pid, program->relay_target });
    }
}

/* Returns 0 or an errno. */
static int start_keeper(struct program *program, const struct program_spec *spec, int slave)
{
    int sockets[2];
    sigset_t all;
    sigset_t before;

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return errno;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    program->keeper = fork();
    if (program->keeper == 0)
        keeper_main(spec, (struct keeper_ends){ sockets[1], program->master, slave });

    int error = errno;
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(sockets[1]);
    program->socket = sockets[0];
    if (program->keeper < 0)
        return error;

    while (!program->pid && receive(program, 0))
        continue;
    if (program->pid)
        return 0;
    return program->start_error ? program->start_error : ECHILD;
}

int program_start(const struct program_spec *spec, struct program **ret)
{
    struct program *program = memory_array(1, sizeof *program);
    int slave = -1;

    *program = (struct program){ .socket = -1, .master = -1, .log_fd = -1, .signals_fd = -1 };

    bool ready =
        spec->log_fd >= 0 ? open_pty(program, spec->log_fd, &slave) : hold_signals(program);
    int error = ready ? start_keeper(program, spec, slave) : errno;

    close(slave);
    if (error)
        program_destroy(program);
    else
        *ret = program;
    return error;
}

struct program *program_of_log(int log_fd)
{
    struct program *program = memory_array(1, sizeof *program);

    *program = (struct program){
        .socket = -1, .ended = true, .master = -1, .log_fd = log_fd, .signals_fd = -1
    };
    return program;
}

void program_destroy(struct program *program)
{
    if (!program)
        return;
    if (program->signals_fd >= 0) {
        relay_signals(program);
        sigprocmask(SIG_SETMASK, &program->mask_before, NULL);
    }
    close(program->signals_fd);
    close(program->socket);
    close(program->master);
    close(program->log_fd);
    free(program->typed);
    free(program);
}

static void flush_typed(struct program *program)
{
    if (program->typed_size == 0)
        return;

    ssize_t written = write(program->master, program->typed, program->typed_size);
    if (written > 0) {
        program->typed_size -= (size_t)written;
        memmove(program->typed, program->typed + written, program->typed_size);
    }
}

bool program_running(struct program *program)
{
    while (receive(program, MSG_DONTWAIT))
        continue;
    flush_typed(program);
    return !program->ended;
}

bool program_wait(struct program *program, int timeout_ms)
{
    struct pollfd watched[] = {
        { .fd = program->socket, .events = POLLIN },
        { .fd = program->signals_fd, .events = POLLIN },
    };

    if (!program->ended)
        poll(watched, COUNT(watched), timeout_ms);
    relay_signals(program);
    return program_running(program);
}

void program_settle(struct program *program)
{
    while (program->socket >= 0 &&
           poll(&(struct pollfd){ .fd = program->socket, .events = POLLIN }, 1, SETTLE_MS) > 0)
        receive(program, MSG_DONTWAIT);
}

size_t program_read(struct program *program, char *buffer, size_t size)
{
    struct stat log;

    if (program->log_fd < 0 || fstat(program->log_fd, &log) != 0)
        return 0;
    if (log.st_size < program->log_offset)
        program->log_offset =
            program->log_offset > LOG_DROPPED_BYTES ? program->log_offset - LOG_DROPPED_BYTES : 0;
    if (log.st_size - program->log_offset > MOST_BEHIND_BYTES)
        program->log_offset = log.st_size - CATCH_UP_BYTES;

    ssize_t got = pread(program->log_fd, buffer, size, program->log_offset);
    if (got <= 0)
        return 0;
    program->log_offset += got;
    return (size_t)got;
}

static bool has_interrupt_key(const struct program *program, const char *bytes, size_t size)
{
    struct termios modes;

    return tcgetattr(program->master, &modes) == 0 && modes.c_lflag & ISIG &&
           modes.c_cc[VINTR] != _POSIX_VDISABLE && memchr(bytes, modes.c_cc[VINTR], size);
}

void program_type(struct program *program, const char *bytes, size_t size)
{
    if (program->master < 0 || program->ended)
        return;
    program->was_interrupted |= has_interrupt_key(program, bytes, size);
    program->typed =
        memory_grow(program->typed, &program->typed_capacity, program->typed_size + size, 1);
    memcpy(program->typed + program->typed_size, bytes, size);
    program->typed_size += size;
    flush_typed(program);
}

void program_resize(struct program *program, int rows, int columns)
{
    struct winsize size = { .ws_row = (unsigned short)rows, .ws_col = (unsigned short)columns };

    if (program->master >= 0)
        ioctl(program->master, TIOCSWINSZ, &size);
}

void program_stop(struct program *program)
{
    static const int firmer[] = { SIGINT, SIGTERM, SIGKILL };

    send_request(program,
                 (struct keeper_request){ .kind = KEEPER_STOP, .signal = firmer[program->stops] });
    if (program->stops + 1 < COUNT(firmer))
        program->stops++;
    program->was_interrupted = true;
}

void program_halt(struct program *program)
{
    for (int attempt = 0; attempt < 3 && program_running(program); attempt++) {
        program_stop(program);
        program_wait(program, PATIENCE_MS);
    }
}

/* 0 if there is no such process. */
static int parent_of(int pid)
{
    FILE *file = fopen(phrase_printf("/proc/%d/status", pid).text, "re");
    char line[256];
    int parent = 0;

    while (file && !parent && fgets(line, sizeof line, file)) {
        if (strncmp(line, "PPid:", strlen("PPid:")) == 0)
            parent = (int)strtol(line + strlen("PPid:"), NULL, 10);
    }
    if (file)
        fclose(file);
    return parent;
}

/* The keeper adopts the program's orphans. */
bool program_has_descendant(const struct program *program, int pid)
{
    while (pid > 1 && pid != program->keeper)
        pid = parent_of(pid);
    return program->socket >= 0 && pid == program->keeper;
}

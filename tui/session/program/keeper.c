#include "tui/session/program/keeper.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "analysis/util/util.h"
#include "tui/session/program/capability.h"
#include "tui/session/program/inherited.h"
#include "tui/session/program/log.h"
#include "tui/util/clock.h"

/* How long after warptop's copy of a signal the keeper's may come, from a sender that goes through
 * a list of processes, as systemd and Slurm do. */
#define SAME_SIGNAL_NS 100000000L

struct keeper {
    struct keeper_ends ends;
    int log_fd;
    bool log_failed;
    bool is_unattended, is_stopping;
    int children_fd; /* a signalfd for SIGCHLD */
    int lock_fd;
    pid_t program;                 /* 0 once it has ended */
    struct keeper_request relayed; /* the latest */
    double relayed_ms;
};

static void tell(const struct keeper *keeper, struct keeper_event event)
{
    send(keeper->ends.socket, &event, sizeof event, MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* Returns a bit for each standard stream that is the controlling terminal. */
static unsigned find_terminal_streams(void)
{
    unsigned streams = 0;

    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (tcgetsid(fd) == getsid(0))
            streams |= 1U << fd;
    }
    return streams;
}

/* A file stays its input, because that can be read again by the next run. */
static bool leave_unattended(int slave)
{
    int input = lseek(STDIN_FILENO, 0, SEEK_CUR) >= 0 ? STDIN_FILENO
                                                      : open("/dev/null", O_RDONLY | O_CLOEXEC);

    return dup2(input, STDIN_FILENO) >= 0 && dup2(slave, STDOUT_FILENO) >= 0 &&
           dup2(slave, STDERR_FILENO) >= 0;
}

/* Returns only on failure. */
static void become_program(const struct program_spec *spec, int slave, unsigned terminal_streams)
{
    if (slave >= 0) {
        if (setpgid(0, 0) != 0 || tcsetpgrp(slave, getpid()) != 0)
            return;
        for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
            if (terminal_streams & 1U << fd && dup2(slave, fd) < 0)
                return;
        }
        if (spec->unattended && !leave_unattended(slave))
            return;
    }
    for (const struct program_setting *setting = spec->settings; setting && setting->name;
         setting++) {
        if (setting->value && setenv(setting->name, setting->value, true) != 0)
            return;
    }
    if (spec->profiled && !capability_pass_on())
        return;
    inherited_apply_signals(inherited_signals());
    execvp(spec->argv[0], spec->argv);
}

/* Returns 0 or an errno. The keeper leads the pty's session, as a shell would: if the program did,
 * its exit would hang up on its children. */
static int start_program(struct keeper *keeper, const struct program_spec *spec)
{
    unsigned terminal_streams = find_terminal_streams();
    int slave = keeper->ends.slave;
    int failure[2];
    int error = 0;

    if (slave >= 0 && (setsid() < 0 || ioctl(slave, TIOCSCTTY, 0) != 0))
        return errno;
    if (pipe2(failure, O_CLOEXEC) != 0 || (keeper->program = fork()) < 0)
        return errno;
    if (keeper->program == 0) {
        become_program(spec, slave, terminal_streams);
        error = errno;
        _exit(write(failure[1], &error, sizeof error) < 0);
    }
    close(failure[1]);
    if (read(failure[0], &error, sizeof error) > 0)
        waitpid(keeper->program, NULL, 0);
    close(failure[0]);
    return error;
}

/* Marks the recording as running, as a collector does, for processes that have yet to use CUDA. */
static int lock_recording(int folder_fd, pid_t program)
{
    char name[32];

    snprintf(name, sizeof name, "%d-keeper", (int)program);
    int fd = openat(folder_fd, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK, .l_whence = SEEK_SET });
    return fd;
}

/* A pipe that the keeper held would never reach its end for whoever reads the program's output. */
static void close_other_files(const struct keeper *keeper)
{
    DIR *listing = opendir("/proc/self/fd");

    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);

        if (fd != dirfd(listing) && fd != keeper->ends.socket && fd != keeper->ends.master &&
            fd != keeper->ends.slave && fd != keeper->log_fd && fd != keeper->children_fd &&
            fd != keeper->lock_fd)
            close(fd);
    }
    closedir(listing);
}

/* So that `pkill warptop`, with or without -f, means the viewer alone. */
static void change_name(void)
{
    static const char name[] = "wt-keeper";

    prctl(PR_SET_NAME, name);
    strncpy(program_invocation_name, name, strlen(program_invocation_name));
}

/* Returns whether there was anything to read. Output that cannot be logged is still read, since
 * the program would otherwise block. */
static bool drain_pty(struct keeper *keeper)
{
    char buffer[16384];
    ssize_t size = read(keeper->ends.master, buffer, sizeof buffer);

    if (size > 0 && !log_append(keeper->log_fd, buffer, (size_t)size) && !keeper->log_failed) {
        tell(keeper, (struct keeper_event){ KEEPER_LOG_FAILED, errno });
        keeper->log_failed = true;
    }
    return size > 0;
}

/* Nobody else would end what is left of it. */
static void kill_if_unattended(const struct keeper *keeper)
{
    if (keeper->is_unattended && keeper->program)
        kill(-keeper->program, SIGKILL);
}

static void end_program(struct keeper *keeper, int status)
{
    if (keeper->is_stopping)
        kill_if_unattended(keeper);
    keeper->program = 0;
    if (keeper->ends.slave >= 0) {
        /* The foreground group gets SIGHUP if the keeper dies. */
        tcsetpgrp(keeper->ends.slave, getpgrp());
        /* Enough for what a pty holds, and bounded because children may still be writing. */
        for (int reads = 0; reads < 64 && drain_pty(keeper); reads++)
            continue;
    }
    tell(keeper, (struct keeper_event){ KEEPER_ENDED, status });
}

/* Returns whether any children are left. */
static bool reap_children(struct keeper *keeper)
{
    struct signalfd_siginfo info;
    int status = 0;
    pid_t pid = 0;

    while (read(keeper->children_fd, &info, sizeof info) > 0)
        continue;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == keeper->program)
            end_program(keeper, status);
    }
    return pid == 0;
}

/* The keeper is in the program's process group and never handles a signal. So one that is pending
 * here went to the whole group, as Ctrl-C does, and a second copy could cut a clean-up short. */
static bool went_to_group(const struct keeper_request *request)
{
    sigset_t wanted;
    siginfo_t info;

    sigemptyset(&wanted);
    sigaddset(&wanted, request->signal);
    return sigtimedwait(&wanted, &info, &(struct timespec){ .tv_nsec = SAME_SIGNAL_NS }) > 0 &&
           info.si_pid == request->sender;
}

/* If there is a target, the program is sudo, which passes on what the sender was allowed to send
 * it. */
static bool group_reaches(const struct keeper *keeper, const struct keeper_request *request)
{
    if (!request->target)
        return getpgid(keeper->program) == getpgrp();
    return getpgid(request->target) == getpgrp() || request->sender == 0 ||
           kill(keeper->program, 0) == 0;
}

/* Under sudo, a signal for every process comes from its sender, and again from sudo. */
static void relay(struct keeper *keeper, const struct keeper_request *request)
{
    bool is_echo = request->signal == keeper->relayed.signal &&
                   request->sender != keeper->relayed.sender &&
                   clock_ms(CLOCK_MONOTONIC) < keeper->relayed_ms + SAME_SIGNAL_NS / 1e6;

    if (is_echo)
        return;
    if (!went_to_group(request) || !group_reaches(keeper, request))
        kill(request->target ? request->target : keeper->program, request->signal);
    keeper->relayed = *request;
    keeper->relayed_ms = clock_ms(CLOCK_MONOTONIC);
}

static void forget_earlier_signals(void)
{
    sigset_t earlier;

    sigfillset(&earlier);
    sigdelset(&earlier, SIGCHLD);
    while (sigtimedwait(&earlier, NULL, &(struct timespec){ 0 }) > 0)
        continue;
}

static void serve_request(struct keeper *keeper)
{
    struct keeper_request request;

    if (recv(keeper->ends.socket, &request, sizeof request, 0) != sizeof request) {
        close(keeper->ends.socket);
        keeper->ends.socket = -1;
        kill_if_unattended(keeper);
    } else if (keeper->program && request.kind == KEEPER_STOP) {
        pid_t target =
            getpgid(keeper->program) == keeper->program ? -keeper->program : keeper->program;
        kill(target, request.signal);
        kill(target, SIGCONT);
        keeper->is_stopping = true;
    } else if (keeper->program) {
        relay(keeper, &request);
    }
}

static void serve(struct keeper *keeper)
{
    for (bool children_left = true; children_left;) {
        struct pollfd watched[] = {
            { .fd = keeper->ends.master, .events = POLLIN },
            { .fd = keeper->ends.socket, .events = POLLIN },
            { .fd = keeper->children_fd, .events = POLLIN },
        };

        if (poll(watched, COUNT(watched), -1) < 0)
            continue;
        if (watched[0].revents)
            drain_pty(keeper);
        if (watched[1].revents)
            serve_request(keeper);
        if (watched[2].revents)
            children_left = reap_children(keeper);
    }
    while (drain_pty(keeper))
        continue;
}

void keeper_main(const struct program_spec *spec, struct keeper_ends ends)
{
    struct keeper keeper = { .ends = ends,
                             .log_fd = spec->log_fd,
                             .is_unattended = spec->unattended };
    sigset_t child_ended;

    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    keeper.children_fd = signalfd(-1, &child_ended, SFD_CLOEXEC | SFD_NONBLOCK);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    int error = keeper.children_fd < 0 ? errno : start_program(&keeper, spec);
    if (error) {
        tell(&keeper, (struct keeper_event){ KEEPER_FAILED, error });
        _exit(1);
    }
    forget_earlier_signals();
    keeper.lock_fd = lock_recording(spec->folder_fd, keeper.program);
    close_other_files(&keeper);
    change_name();
    tell(&keeper, (struct keeper_event){ KEEPER_STARTED, keeper.program });

    serve(&keeper);
    close(keeper.lock_fd); /* before the socket, whose end tells warptop to look at the locks */
    _exit(0);
}

#include "tui/session/sudo/sudo.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "analysis/util/memory.h"
#include "analysis/util/strbuf.h"
#include "tui/session/program/capability.h"
#include "tui/session/program/program.h"
#include "tui/session/run/ending.h"
#include "tui/session/sudo/handoff.h"
#include "tui/util/end_signal.h"
#include "tui/util/message.h"
#include "tui/util/status.h"
#include "tui/util/tty.h"

#define RECEIVE_WORD  "--sudo-receive=" /* the handoff's address */
#define RESUME_WORD   "--sudo-resume="  /* the capability's number, and SHARED_MARK if it applies */
#define SHARED_MARK   ",shared"
#define LISTEN_MS     20
#define STOP_DELAY_NS 250000000

#ifndef CAP_PERFMON
#define CAP_PERFMON 38 /* Linux 5.8 */
#endif

#define FIRST_PERFMON_DRIVER 565

struct needed_capability {
    int capability;
    const char *name;
    const char *user; /* who gets it */
};

static char **original_argv;
static bool resumed;

static const char *after(const char *word, const char *start)
{
    return word && strncmp(word, start, strlen(start)) == 0 ? word + strlen(start) : NULL;
}

static bool find_self(char path[PATH_MAX], struct error *err)
{
    return realpath("/proc/self/exe", path) ||
           error_set(err, "cannot find warptop's own file: %s.", strerror(errno));
}

static _Noreturn void receive(const char *address)
{
    char self[PATH_MAX];
    char **argv = NULL;
    char **environment = NULL;
    struct error err;

    if (find_self(self, &err) && handoff_receive(address, &err, &argv, &environment)) {
        if (capability_drop(CAP_SYS_RESOURCE))
            execve(self, argv, environment);
        error_set(&err, "cannot start %s again: %s.", self, strerror(errno));
    }
    _exit(message_fail(&err));
}

void sudo_resume(int *argc, char ***argv)
{
    const char *word = *argc > 1 ? (*argv)[1] : NULL;
    const char *address = after(word, RECEIVE_WORD);
    const char *settings = after(word, RESUME_WORD);

    if (address)
        receive(address);
    if (settings) {
        resumed = true;
        capability_withhold((int)strtol(settings, NULL, 10));
        if (strstr(settings, SHARED_MARK))
            tty_assume_shared();
        (*argv)[1] = (*argv)[0];
        ++*argv;
        --*argc;
    }
    original_argv = *argv;
}

static struct handoff *prepare_handoff(const struct needed_capability *need, struct error *err)
{
    size_t count = 0;

    while (original_argv[count])
        count++;

    char **argv = memory_array(count + 2, sizeof *argv);
    memcpy(argv + 1, original_argv, count * sizeof *argv);
    argv[0] = original_argv[0];
    argv[1] =
        memory_printf(RESUME_WORD "%d%s", need->capability, tty_is_shared() ? SHARED_MARK : "");

    struct handoff *handoff = handoff_create(argv, err);
    free(argv[1]);
    free((void *)argv);
    return handoff;
}

/* The real streams go by the handoff, and sudo must not read the program's input. With a pty of its
 * own, sudo gives its command the foreground only if it seems not to be in a pipeline. */
static void hide_streams_from_sudo(void)
{
    int substitute = tty_is_shared() ? -1 : open("/dev/tty", O_RDWR | O_CLOEXEC);

    if (substitute < 0)
        substitute = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (substitute < 0)
        return;
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++) {
        if (tcgetsid(fd) != getsid(0))
            dup2(substitute, fd);
    }
    close(substitute);
}

/* Those of this process, which after newgrp or under Slurm are not the ones in /etc/group. */
static char *groups_option(void)
{
    static gid_t groups[NGROUPS_MAX];
    int count = getgroups(NGROUPS_MAX, groups);
    struct strbuf option = { 0 };

    if (count <= 0)
        return memory_strdup("--clear-groups");
    for (int i = 0; i < count; i++)
        strbuf_printf(&option, "%s%u", i ? "," : "--groups=", (unsigned)groups[i]);
    return strbuf_take(&option);
}

/* Capabilities go by number, since an older setpriv has no name for CAP_PERFMON. The handoff needs
 * CAP_SYS_RESOURCE to undo sudo's limits, and it is dropped before the user's arguments are read.
 */
static int start_sudo(const struct needed_capability *need, const char *self, const char *address,
                      struct program **ret)
{
    char *capabilities = capability_is_possible(CAP_SYS_RESOURCE)
                             ? memory_printf("+cap_%d,+cap_%d", need->capability, CAP_SYS_RESOURCE)
                             : memory_printf("+cap_%d", need->capability);
    char *argv[] = {
        memory_strdup("sudo"),
        memory_printf("--prompt=[sudo] password for %%p, to give %s %s: ", need->user, need->name),
        memory_strdup("setpriv"),
        memory_printf("--reuid=%u", (unsigned)getuid()),
        memory_printf("--regid=%u", (unsigned)getgid()),
        groups_option(),
        memory_printf("--inh-caps=%s", capabilities),
        memory_printf("--ambient-caps=%s", capabilities),
        memory_strdup(self),
        memory_printf(RECEIVE_WORD "%s", address),
        NULL,
    };
    int error =
        program_start(&(struct program_spec){ .argv = argv, .folder_fd = -1, .log_fd = -1 }, ret);

    for (char **word = argv; *word; word++)
        free(*word);
    free(capabilities);
    return error;
}

/* The shell takes the terminal once this process has stopped. If sudo has not stopped by then, it
 * notes the shell as the terminal's owner, and hands it back to the shell after `fg`. */
static void stop_after_sudo(int number)
{
    int earlier_errno = errno;
    struct sigaction ours;
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGCONT);
    if (sigtimedwait(&set, NULL, &(struct timespec){ .tv_nsec = STOP_DELAY_NS }) < 0) {
        sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, &ours);
        raise(number);
        sigaddset(&set, number);
        sigprocmask(SIG_UNBLOCK, &set, NULL);
        sigaction(number, &ours, NULL);
    }
    errno = earlier_errno;
}

/* Returns a status for ending_exit. */
static int run_under_sudo(const struct needed_capability *need)
{
    char self[PATH_MAX];
    struct error err;
    struct handoff *handoff = find_self(self, &err) ? prepare_handoff(need, &err) : NULL;
    struct program *sudo = NULL;
    pid_t successor = 0;

    if (!handoff)
        return W_EXITCODE(message_fail(&err), 0);
    hide_streams_from_sudo();

    int error = start_sudo(need, self, handoff_address(handoff), &sudo);
    while (!error && !successor && program_wait(sudo, 0))
        successor = handoff_send(handoff, LISTEN_MS);
    handoff_destroy(handoff);
    if (error) {
        message_print("cannot run sudo: %s.\n`warptop doctor` names other ways to get permission.",
                      strerror(error));
        return W_EXITCODE(COMMAND_BAD_INPUT, 0);
    }

    sudo->relay_target = successor;
    end_signal_catch(SIGTSTP, stop_after_sudo, SA_RESTART);
    while (program_wait(sudo, -1))
        continue;

    int status = sudo->status;
    program_destroy(sudo);
    if (successor || WIFSIGNALED(status))
        return status;
    message_print("nothing was run, since `sudo setpriv` did not give %s.\n"
                  "--sudo needs the right to use sudo, and setpriv from util-linux 2.31 or later.",
                  need->name);
    return W_EXITCODE(COMMAND_BAD_INPUT, 0);
}

/* A line of one of the kernel module's files; or NULL. The caller frees it. */
static char *find_line(const char *name, const char *start)
{
    const char *stand_in = getenv("WARPTOP_DRIVER_PROC"); /* for tests */
    char *path = memory_printf("%s/%s", stand_in ? stand_in : "/proc/driver/nvidia", name);
    FILE *file = fopen(path, "re");
    char line[256];
    bool found = false;

    while (file && !found && fgets(line, sizeof line, file))
        found = strncmp(line, start, strlen(start)) == 0;
    if (file)
        fclose(file);
    free(path);
    return found ? memory_strdup(line) : NULL;
}

/* The first word like "580.65.06"; 0 if there is none. The kernel module decides, and a
 * forward-compatible libcuda is newer than it. */
static long driver_release(char *line)
{
    for (const char *word; (word = strsep(&line, " "));) {
        char *end = NULL;
        long release = strtol(word, &end, 10);

        if (release > 0 && *end == '.')
            return release;
    }
    return 0;
}

/* Leaves *ret alone if this process needs none, or has it already. False if sudo could not give it.
 */
static bool find_need(struct error *err, const struct needed_capability **ret)
{
    /* What the NVIDIA driver wants of a process that reads a GPU's counters. */
    static const struct needed_capability needs[] = { { CAP_PERFMON, "CAP_PERFMON", "the program" },
                                                      { CAP_SYS_ADMIN, "CAP_SYS_ADMIN",
                                                        "the program" } };
    const struct needed_capability *end = needs + COUNT(needs);
    char *version = find_line("version", "NVRM version:");
    char *open_to_all = find_line("params", "RmProfilingAdminOnly: 0");
    bool is_wanted = !open_to_all && (version || access("/dev/nvidiactl", F_OK) == 0);
    const struct needed_capability *least =
        needs + (driver_release(version) < FIRST_PERFMON_DRIVER);

    free(version);
    free(open_to_all);
    for (const struct needed_capability *need = least; need < end; need++)
        is_wanted &= !capability_is_held(need->capability);
    if (!is_wanted)
        return true;
    for (const struct needed_capability *need = least; need < end; need++) {
        if (capability_is_possible(need->capability)) {
            *ret = need;
            return true;
        }
    }
    return error_set(err,
                     "--sudo cannot help: the driver wants %s, which not even root may have here."
                     "\nIf this is a container, start it with --cap-add %s.",
                     least->name, least->name + strlen("CAP_"));
}

bool sudo_delegate(int *status)
{
    const struct needed_capability *need = NULL;
    struct error err;

    if (!resumed && !find_need(&err, &need))
        *status = message_fail(&err);
    else if (need)
        *status = ending_exit(run_under_sudo(need));
    else
        return false;
    return true;
}

bool sudo_delegate_ptrace(int *status)
{
    static const struct needed_capability need = { CAP_SYS_PTRACE, "CAP_SYS_PTRACE", "warptop" };

    if (resumed || capability_is_held(need.capability) || !capability_is_possible(need.capability))
        return false;
    *status = ending_exit(run_under_sudo(&need));
    return true;
}

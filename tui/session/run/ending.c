#include "tui/session/run/ending.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "tui/session/program/log.h"
#include "tui/session/run/completion.h"
#include "tui/session/run/driver.h"
#include "tui/session/run/excerpt.h"
#include "tui/util/end_signal.h"
#include "tui/util/message.h"
#include "tui/util/status.h"

static void print_output(const struct run *run)
{
    struct stat log;
    int error = run->program->log_error;

    if (run->log_fd < 0 || fstat(run->log_fd, &log) != 0)
        return;
    excerpt_print(run->log_fd, stderr);
    if (error)
        message_print("some of the program's output is missing from %s: %s.", run->log_path,
                      strerror(error));
    else if (log.st_nlink > 0 && log_was_trimmed(run->program->log_fd))
        message_print("the program's output passed " LOG_MOST_TEXT
                      ", so the oldest was dropped. The rest is in %s",
                      run->log_path);
    else if (log.st_nlink > 0)
        message_print("the program's output is in %s", run->log_path);
}

static void print_fate(const struct run *run)
{
    const char *name = run->spec->argv[0];
    int status = run->program->status;

    if (run->program->lost)
        message_print("the process that watched %s (pid %d) was killed, so its status is unknown.",
                      name, run->program->pid);
    else if (WIFSIGNALED(status))
        message_print("%s was ended by signal %d (%s).", name, WTERMSIG(status),
                      strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status) != 0 && run->spec->own_terminal)
        message_print("%s exited with status %d.", name, WEXITSTATUS(status));
}

static void explain_no_cuda(const struct run *run)
{
    enum driver_state driver = driver_probe();

    if (driver == DRIVER_READY)
        message_print("nothing was recorded: %s never started CUDA.\n"
                      "If it did, a wrapper such as sudo, env -i or a container dropped warptop's "
                      "variables; run warptop inside that.",
                      run->spec->argv[0]);
    else
        message_print("nothing was recorded: %s.\n"
                      "Run it on a machine with an NVIDIA GPU and its driver.",
                      driver_problem(driver));
}

static void offer_completion(struct run *run)
{
    const struct run_spec *spec = run->spec;
    bool has_had_it = spec->complete || feed_profile(run->feed, FEED_WHOLE_RUN)->later_runs;
    double share = spec->complete_command && !has_had_it ? completion_offer(run) : 0;

    if (share > 0)
        message_print("the figures are %s. To run the program until they are all in:\n%s",
                      completion_describe_offer(share).text, spec->complete_command);
}

int ending_conclude(struct run *run, ending_report *report, FILE *out)
{
    int pid = run->program->pid;
    struct error err;

    if (program_running(run->program)) {
        print_output(run);
        message_print("%s is still running, as pid %d.\nTo watch it again: warptop attach %d",
                      run->spec->argv[0], pid, pid);
        return 0;
    }

    bool saved = run_save(run, &err);
    bool outlived = run->recording.fd >= 0 && run_folder_running(&run->recording);
    int status = run->program->status;

    print_output(run);
    print_fate(run);
    if (run_used_cuda(run))
        report(feed_profile(run->feed, FEED_WHOLE_RUN), out);
    else if (saved && !outlived)
        explain_no_cuda(run);
    fflush(out);
    offer_completion(run);
    if (*run->unsaved.text)
        message_print("%s", run->unsaved.text);

    const struct profile *profile = feed_profile(run->feed, FEED_WHOLE_RUN);
    if (saved && profile->left_out_count)
        saved = error_set(&err, "%s is not in the snapshot: %s.", profile->left_out[0].name,
                          profile->left_out[0].why);
    /* Or a script would go on to take an earlier run for this one. */
    if (status == 0 && (!saved || *run->unsaved.text))
        status = W_EXITCODE(COMMAND_BAD_INPUT, 0);
    if (run->saved_path && run_used_cuda(run))
        message_print("saved %s", run->saved_path);
    if (!saved) {
        message_print("%s\nThe recording stays in %s; `warptop view` and `warptop report` open it.",
                      err.text, run->recording.path);
        return status;
    }
    if (outlived)
        message_print("processes that %s started are still running, so the recording goes on.\n"
                      "To watch them: warptop attach %d",
                      run->spec->argv[0], pid);
    return status;
}

int ending_exit(int status)
{
    if (end_signal_received())
        status = W_EXITCODE(0, end_signal_received());
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);

    int number = WTERMSIG(status);
    sigset_t fatal;

    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* a core file of warptop could replace the program's */
    signal(number, SIG_DFL);
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(number);
    return 128 + number; /* a container's first process cannot kill itself */
}

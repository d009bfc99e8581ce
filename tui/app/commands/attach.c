/* attach.c: `warptop attach`, the dashboard on a program that is already running. */
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/output/report.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"
#include "collectors/record/clock.h"
#include "collectors/record/settings.h"
#include "tui/app/cli/options.h"
#include "tui/app/cli/watch.h"
#include "tui/session/attach/injection.h"
#include "tui/session/program/capability.h"
#include "tui/session/run/archive.h"
#include "tui/session/run/installed.h"
#include "tui/session/sudo/sudo.h"
#include "tui/util/message.h"
#include "tui/util/tty.h"

#define COLLECTING_NS      (5 * CLOCK_S)
#define COLLECTING_POLL_NS (100 * CLOCK_MS)
/* A quiet collector looks for a viewer ten times a second, but waits for an open capture to end. */
#define WAKING_NS      (3 * CLOCK_S)
#define WAKING_POLL_NS (10 * CLOCK_MS)

enum {
    MOST_LISTED = 20
};

static const struct command_option option_yes = {
    .name = "yes",
    .letter = 'y',
    .help = "load the collector without asking",
};

static const struct command_option option_sudo_ptrace = {
    .name = "sudo",
    .help = "get permission to load it from sudo; stay you",
};

static const struct command_option option_seconds = {
    .name = "seconds",
    .value = "SECONDS",
    .help = "with no terminal, collect for so long, and not for 5",
};

static void print_entry(const struct run_folder_entry *entry)
{
    struct error err;
    struct feed *feed = feed_load(entry->path, NULL, NULL, &err);
    const struct profile *profile = feed ? feed_profile(feed, FEED_WHOLE_RUN) : NULL;
    char *line = profile && profile->process_count > 0
                     ? memory_printf("%s  pid %d  %s", entry->path, profile->processes[0].pid,
                                     profile->processes[0].command)
                     : memory_strdup(entry->path);
    char *printable = text_printable(line);

    fprintf(stderr, "  %-7s  %s\n", entry->running ? "running" : "ended", printable);
    free(printable);
    free(line);
    feed_destroy(feed);
}

static void explain_none(void)
{
    char collector[PATH_MAX];
    struct error err;

    if (installed_find(INSTALLED_COLLECTOR, &err, collector))
        message_print("no program is being recorded.\nName any CUDA process: warptop attach PID\n"
                      "Or, to see one from its start, run it as: LD_PRELOAD=%s PROGRAM",
                      collector);
    else
        message_print("no program is being recorded, and %s", err.text);
}

/* Returns the one recording that is meant, which the caller frees; or says why there is none. */
static char *choose(int pid)
{
    struct run_folder_entry *entries = NULL;
    size_t count = 0;
    struct error err;
    char *path = NULL;

    if (!run_folder_list(pid, &err, &entries, &count)) {
        message_print("%s", err.text);
    } else if (count == 0) {
        explain_none();
    } else if (pid || (entries[0].running && (count == 1 || !entries[1].running))) {
        path = memory_strdup(entries[0].path);
    } else {
        message_print("%s; name a pid or a folder: warptop attach PID|FOLDER",
                      entries[0].running ? "several programs are being recorded"
                                         : "every recorded program has ended");
        for (size_t i = 0; i < count && (entries[i].running || i < MOST_LISTED); i++)
            print_entry(&entries[i]);
    }
    run_folder_list_destroy(entries, count);
    return path;
}

/* 0 if the word is not a pid. */
static int read_pid(const char *word)
{
    long pid = word[strspn(word, "0123456789")] == '\0' ? strtol(word, NULL, 10) : 0;

    return pid <= INT_MAX ? (int)pid : 0;
}

/* One attempt to watch a program. */
struct visit {
    const struct arguments *arguments;
    char *path;
    struct run_folder recording;
    uint64_t collecting_ns; /* for a report, if the collector works only for this viewer */
};

static bool asks(const struct visit *visit)
{
    return !arguments_value(visit->arguments, &option_yes) && tty_is_foreground();
}

static bool confirm(const struct target *target)
{
    message_print("process %d is not being recorded: %s\n"
                  "warptop can load its collector into it. That stays until the process ends, and\n"
                  "goes quiet when you quit. A graph of very small kernels stays a little slower.",
                  target->pid, target->command);
    return tty_confirm("Attach?");
}

/* Gives it the recording of a collector that is loaded already, or says why there is none. */
static bool join(struct visit *visit, const char *word, int pid)
{
    visit->path = word && !pid ? memory_strdup(word) : choose(pid);
    if (visit->path)
        run_folder_join(&visit->recording, visit->path);
    return visit->path != NULL;
}

/* Says why if it fails. Another warptop may get there first. */
static bool enter(struct visit *visit, int pid)
{
    struct injection injection;
    struct error err;
    bool is_possible = injection_init(&injection, pid, &err);
    bool is_declined = is_possible && asks(visit) && !confirm(&injection.target);

    /* An answer takes time, in which the process moves on. */
    if (is_possible && !is_declined && asks(visit)) {
        injection_deinit(&injection);
        is_possible = injection_init(&injection, pid, &err);
    }

    bool is_in = is_possible && !is_declined && injection_run(&injection, &err, &visit->recording);

    if (is_in)
        visit->path = memory_strdup(visit->recording.path);
    else if (is_declined)
        message_print("process %d was left alone.", pid);
    else if (run_folder_is_running_for(pid))
        is_in = join(visit, NULL, pid);
    else
        message_print("process %d is not being recorded, and warptop cannot attach to it.\n%s", pid,
                      err.text);
    injection_deinit(&injection);
    return is_in;
}

/* An ended recording may be of an earlier process with that pid, or of this one before an exec. */
static bool wants_entering(int pid)
{
    struct run_folder_entry *entries = NULL;
    size_t count = 0;

    if (!run_folder_list(pid, &(struct error){ "" }, &entries, &count))
        return false;

    bool wants = count == 0 || (!entries[0].running && target_uses_cuda(pid));
    run_folder_list_destroy(entries, count);
    return wants;
}

static bool find(struct visit *visit, const char *word)
{
    int pid = word ? read_pid(word) : 0;

    return pid && wants_entering(pid) ? enter(visit, pid) : join(visit, word, pid);
}

/* The process whose collector works only while it has a viewer; or NULL. */
static const struct profile_process *attached_process(const struct profile *profile)
{
    return profile->process_count == 1 && profile->processes[0].attached &&
                   profile->processes[0].state == PROFILE_RUNNING
               ? &profile->processes[0]
               : NULL;
}

/* Lets a quiet collector notice this viewer, and with no screen lets it collect. */
static bool await_collector(const struct visit *visit, struct feed *feed, bool on_screen,
                            struct error *err)
{
    uint64_t began_ns = clock_steady_ns(), awake_ns = began_ns;

    while (visit->recording.fd >= 0) {
        const struct profile_process *process =
            attached_process(feed_profile(feed, FEED_WHOLE_RUN));
        uint64_t now_ns = clock_steady_ns();

        if (process && process->quiet)
            awake_ns = now_ns;
        /* Its figures are an earlier viewer's. The screen says so, and goes on waiting. */
        if (process && process->quiet && !on_screen && now_ns >= began_ns + WAKING_NS)
            return error_set(err,
                             "the collector in process %d has not woken: the program has a stream "
                             "capture open, or is stopped.\nAttach again once that is over.",
                             process->pid);
        if (!process || (process->quiet ? now_ns >= began_ns + WAKING_NS
                                        : on_screen || process->stopped ||
                                              now_ns >= awake_ns + visit->collecting_ns))
            break;
        clock_sleep_ns(process->quiet ? WAKING_POLL_NS : COLLECTING_POLL_NS);
        if (!feed_poll(feed, err))
            return false;
    }
    return true;
}

static bool save(const struct profile *profile, struct error *err)
{
    char *stem = NULL;
    char *path = archive_save(&stem, profile, err);
    bool is_saved = path != NULL;

    if (is_saved) {
        message_print("saved %s", path);
        archive_prune(stem);
    }
    free(stem);
    free(path);
    return is_saved;
}

/* The next viewer starts afresh, so what this one saw is saved. */
static bool leave_attached(const struct profile *profile, struct error *err)
{
    const struct profile_process *process = &profile->processes[0];

    message_print("the program is still running, and its collector goes quiet.\n"
                  "To watch it again: warptop attach %d",
                  process->pid);
    if (process->stays_traced)
        message_print("its launches keep the trace's cost until it ends, because a CUPTI before\n"
                      "13.0 Update 1 cannot stop tracing safely.");
    return profile->kernel_count == 0 || process->quiet || save(profile, err);
}

/* As at the end of any run, except that a recording stays if the snapshot would hold less. */
static bool conclude(struct run_folder *recording, struct feed *feed, bool filtered,
                     struct error *err)
{
    bool ended = recording->fd >= 0 && !run_folder_running(recording);

    if (!feed_poll(feed, err))
        return false;

    const struct profile *profile = feed_profile(feed, FEED_WHOLE_RUN);
    if (profile->process_count > 0)
        report_summary(profile, stderr);
    if (recording->fd >= 0 && attached_process(profile))
        return leave_attached(profile, err);
    if (recording->fd >= 0 && !ended)
        message_print("the program is still running.\nTo watch it again: warptop attach %s",
                      recording->path);
    if (!ended || filtered)
        return true;
    if (profile->process_count > 0 && !save(profile, err))
        return false;
    if (profile->left_out_count)
        message_print("kept %s, since part of it could not be read.", recording->path);
    else
        run_folder_remove(recording);
    return true;
}

static bool watch(struct visit *visit, struct error *err)
{
    bool filtered = arguments_value(visit->arguments, &option_kernel) != NULL;
    bool on_screen = terminal_available();
    struct subject subject = { .title = visit->path };

    /* It has a log if the program was left running from the dashboard. */
    int log_fd = openat(visit->recording.fd, RUN_FOLDER_LOG, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    subject.output = log_fd < 0 ? NULL : program_of_log(log_fd);

    bool ok = (subject.feed = options_load(visit->arguments, visit->path, err)) &&
              await_collector(visit, subject.feed, on_screen, err) && watch_feed(&subject, err);
    if (ok && on_screen) {
        ok = conclude(&visit->recording, subject.feed, filtered, err);
    } else if (ok && visit->recording.fd >= 0) {
        const struct profile *profile = feed_profile(subject.feed, FEED_WHOLE_RUN);

        ok = !attached_process(profile) || leave_attached(profile, err);
    }
    program_destroy(subject.output);
    feed_destroy(subject.feed);
    return ok;
}

static bool read_seconds(struct visit *visit, struct error *err)
{
    const char *seconds = arguments_value(visit->arguments, &option_seconds);

    return !seconds || settings_parse_skip(seconds, &visit->collecting_ns) ||
           error_set(err, "--seconds takes " SETTINGS_SKIP_WANTED ", not %s.", seconds);
}

static int attach(const struct arguments *arguments, struct error *err)
{
    struct visit visit = { arguments, .collecting_ns = COLLECTING_NS };
    int status = COMMAND_BAD_INPUT;

    if (!read_seconds(&visit, err))
        return COMMAND_ERROR;
    if (arguments_value(arguments, &option_sudo_ptrace) && sudo_delegate_ptrace(&status))
        return status;
    if (!find(&visit, arguments->operands[0]))
        return COMMAND_BAD_INPUT;
    if (arguments_value(arguments, &option_sudo_ptrace))
        capability_drop(CAP_SYS_PTRACE);
    status = watch(&visit, err) ? COMMAND_OK : COMMAND_ERROR;
    run_folder_deinit(&visit.recording);
    free(visit.path);
    return status;
}

const struct command command_attach = {
    .name = "attach",
    .operands = "[PID|FOLDER]",
    .summary = "watch a program that is already running",
    .details = "PID may be any CUDA process of yours. If it is not being recorded, warptop asks,\n"
               "and loads its collector into it; that goes quiet when you quit. With no operand\n"
               "it takes the one program that is being recorded, or lists them. Quitting after\n"
               "the program has ended saves a snapshot and removes the recording. With no\n"
               "terminal, it prints a report.\n",
    .options = COMMAND_OPTIONS(&option_yes, &option_sudo_ptrace, &option_seconds, &option_kernel,
                               &option_source_map, &option_embed_source),
    .max_operands = 1,
    .word = COMMAND_WORD_PATH,
    .run = attach,
};

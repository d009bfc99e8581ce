#include "tui/session/rerun/rerun.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "analysis/output/text/diff_report.h"
#include "analysis/util/memory.h"
#include "tui/session/run/archive.h"
#include "tui/util/message.h"
#include "tui/util/status.h"

bool rerun_set_baseline(struct rerun *rerun, const char *path, struct error *err)
{
    struct run_history *runs = &rerun->runs;
    struct past_run *entry =
        run_history_add_file(runs, *basename(path) ? basename(path) : path, path);

    if (!run_history_load(runs, entry))
        return error_set(err, "%s", entry->problem);
    runs->baseline = runs->count;
    runs->pinned = true;
    return true;
}

static bool is_same_file(const char *path, const struct stat *other)
{
    struct stat info;

    return path && stat(path, &info) == 0 && info.st_dev == other->st_dev &&
           info.st_ino == other->st_ino;
}

void rerun_list_archive(struct rerun *rerun, const char *shown_path)
{
    const char *baseline_path =
        rerun->runs.baseline ? run_history_baseline(&rerun->runs)->path : NULL;
    char **paths = archive_list();

    for (char **path = paths; *path; free(*path++)) {
        struct stat info;
        struct tm local;
        char date[32];

        if (stat(*path, &info) != 0 || is_same_file(shown_path, &info) ||
            is_same_file(baseline_path, &info))
            continue;
        strftime(date, sizeof date, "%F %T", localtime_r(&info.st_mtime, &local));
        run_history_add_file(&rerun->runs, date, *path);
    }
    free((void *)paths);
}

int rerun_build_first(struct rerun *rerun)
{
    if (!rerun->build_command)
        return 0;

    /* Standard input and output are the program's. */
    char *command = memory_printf("exec </dev/null >&2; %s", rerun->build_command);
    struct program_spec spec = { .argv = (char *[]){ "/bin/sh", "-c", command, NULL },
                                 .folder_fd = -1,
                                 .log_fd = -1 };
    struct program *build = NULL;
    int error = program_start(&spec, &build);

    while (!error && program_wait(build, -1))
        continue;

    int status = error ? W_EXITCODE(COMMAND_BAD_INPUT, 0) : build->status;
    if (error)
        message_print("cannot start the build: %s.", strerror(error));
    else if (status != 0)
        message_print("the build failed, so nothing was run.");
    program_destroy(build);
    free(command);
    watcher_check(&rerun->watcher); /* what it wrote is no edit */
    return WIFEXITED(status) && status != 0 ? W_EXITCODE(COMMAND_BAD_INPUT, 0) : status;
}

/* The last run stays on screen unless the next one starts. It is saved meanwhile. */
static void start_next(struct rerun *rerun)
{
    struct run_history *runs = &rerun->runs;
    struct run *last = rerun->run;
    struct run next;
    struct error err;

    rerun->phase = RERUN_IDLE;
    if (run_init(&next, last->spec, last->stem, &rerun->problem) != COMMAND_OK)
        return;
    rerun->problem.text[0] = '\0';
    if (!run_save(last, &err))
        error_set(&rerun->problem, "%.500s\nThe recording of run %u stays in %.400s.", err.text,
                  runs->number, last->recording.path);
    run_history_retire(runs, last->feed, last->saved_path);
    last->feed = NULL;
    run_deinit(last);

    *rerun->run = next;
    rerun->wants_completion = rerun->has_begun_completion = false;
    rerun->missing_share = 0;
    rerun->assessed_changes = 0;
}

static void make_way(struct rerun *rerun)
{
    rerun->phase = RERUN_STOPPING;
    if (program_running(rerun->run->program))
        program_stop(rerun->run->program);
}

static void start_build(struct rerun *rerun)
{
    build_destroy(rerun->build);
    rerun->build = build_start(rerun->build_command, NULL, 0, &rerun->problem);
    rerun->phase = rerun->build ? RERUN_BUILDING : RERUN_IDLE;
    rerun->build_number++;
}

void rerun_request(struct rerun *rerun)
{
    watcher_check(&rerun->watcher); /* this run covers every edit so far */
    rerun->rebuilt = false;
    if (rerun->build_command && rerun->phase != RERUN_STOPPING)
        start_build(rerun);
    else
        make_way(rerun);
}

/* An edit during the build needs another. But the build may itself write watched files, so changes
 * during that second one are let go. */
static void end_build(struct rerun *rerun)
{
    if (watcher_check(&rerun->watcher) && !rerun->rebuilt) {
        rerun->rebuilt = true;
        start_build(rerun);
    } else if (rerun->build->status != 0) {
        rerun->phase = RERUN_BUILD_FAILED;
    } else {
        make_way(rerun);
    }
}

void rerun_step(struct rerun *rerun)
{
    if ((rerun->phase == RERUN_IDLE || rerun->phase == RERUN_BUILD_FAILED) &&
        watcher_poll(&rerun->watcher))
        rerun_request(rerun);
    /* A build changes the program, and the next run needs the GPU. */
    if (rerun->phase == RERUN_BUILDING || rerun->phase == RERUN_STOPPING)
        completion_cancel(&rerun->completion);
    if (rerun->phase == RERUN_BUILDING && !program_running(rerun->build))
        end_build(rerun);
    if (rerun->phase == RERUN_STOPPING && !program_running(rerun->run->program))
        start_next(rerun);
}

void rerun_complete(struct rerun *rerun)
{
    rerun->wants_completion = true;
    rerun->missing_share = 0;
}

void rerun_step_completion(struct rerun *rerun)
{
    struct run *run = rerun->run;

    if (rerun->has_begun_completion) {
        completion_step(&rerun->completion, 0);
    } else if (rerun->phase != RERUN_IDLE || program_running(run->program)) {
        rerun->missing_share = 0;
    } else if (rerun->wants_completion || run->spec->complete) {
        rerun->has_begun_completion = true;
        completion_start(&rerun->completion, run);
    } else if (rerun->assessed_changes != feed_changes(run->feed) + 1) {
        rerun->missing_share = completion_offer(run);
        rerun->assessed_changes = feed_changes(run->feed) + 1;
    }
}

void rerun_print_change(struct rerun *rerun, const struct profile *profile, FILE *out)
{
    struct past_run *baseline = run_history_baseline(&rerun->runs);
    struct diff diff;

    if (!baseline || !profile->kernel_count)
        return;

    char *title = baseline->is_own && baseline->path
                      ? memory_printf("%s, saved as %s", baseline->label, baseline->path)
                      : memory_strdup(baseline->path ? baseline->path : baseline->label);
    diff_init(&diff, run_history_load(&rerun->runs, baseline), profile, OVERALL_BY_EVIDENCE);
    diff_write_summary(&(struct diff_report){ .diff = &diff, .old_title = title }, out);
    diff_deinit(&diff);
    free(title);
}

void rerun_deinit(struct rerun *rerun)
{
    build_destroy(rerun->build);
    watcher_deinit(&rerun->watcher);
    run_history_deinit(&rerun->runs);
}

/* record.c: `warptop record`, a run with no screen. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "analysis/output/prometheus.h"
#include "analysis/output/report.h"
#include "analysis/util/replace.h"
#include "analysis/util/util.h"
#include "tui/app/cli/options.h"
#include "tui/session/run/completion.h"
#include "tui/session/run/ending.h"
#include "tui/session/run/timeline_file.h"
#include "tui/util/clock.h"
#include "tui/util/message.h"

static const struct command_option option_output = {
    .name = "output",
    .letter = 'o',
    .value = "FILE",
    .help = "save the snapshot as FILE",
    .word = COMMAND_WORD_PATH,
};

static const struct command_option option_prometheus = {
    .name = "prometheus",
    .value = "FILE",
    .help = "keep FILE current, for node_exporter to read",
    .word = COMMAND_WORD_PATH,
};

static const struct command_option option_timeline = {
    .name = "timeline",
    .value = "FILE",
    .help = "save every launch, copy, wait and range, for Perfetto",
    .word = COMMAND_WORD_PATH,
};

enum {
    EXPORT_EVERY_MS = 2000,
    TIMELINE_EVERY_MS = 100,
};

static bool is_metrics_file(const char *path)
{
    return replace_starts_with(path, "# HELP warptop_");
}

static void write_metrics(const void *profile, FILE *out)
{
    report_prometheus(profile, 0, out);
}

static const struct file_format metrics_file = { "a file of warptop's metrics", write_metrics,
                                                 is_metrics_file, 0 };

static bool check_outputs(const struct arguments *arguments, struct error *err)
{
    static const struct command_option *const outputs[] = { &option_output, &option_prometheus,
                                                            &option_timeline };
    const char *metrics = arguments_value(arguments, &option_prometheus);

    for (size_t i = 0; i < COUNT(outputs); i++) {
        const char *path = arguments_value(arguments, outputs[i]);

        if (path && strcmp(path, "-") == 0)
            return error_set(err,
                             "cannot write to standard output: it is the program's.\nName a file.");
        for (size_t earlier = 0; path && earlier < i; earlier++) {
            const char *other = arguments_value(arguments, outputs[earlier]);

            if (other && replace_same_target(other, path))
                return error_set(err, "--%s and --%s both name %s.\nName two files.",
                                 outputs[earlier]->name, outputs[i]->name, path);
        }
    }
    return !metrics || replace_check(metrics, &metrics_file, err);
}

/* Tells of a failure when it begins, and not at every attempt. */
static void export_metrics(const struct run *run, const char *path, bool *working)
{
    struct error err;
    bool worked = *working;

    *working = replace_file(path, &metrics_file, feed_profile(run->feed, FEED_WHOLE_RUN), &err);
    if (worked && !*working)
        message_print("%s", err.text);
}

/* Returns a status for ending_exit. */
static int follow(struct run *run, const char *metrics, struct timeline_file *timeline)
{
    bool exporting = true;
    struct error unread; /* the end of the run tells of it, if it lasts */
    double export_due_ms = 0;
    int wait_ms = metrics ? EXPORT_EVERY_MS : -1;

    do {
        if (metrics && clock_ms(CLOCK_MONOTONIC) >= export_due_ms) {
            feed_poll(run->feed, &unread);
            export_metrics(run, metrics, &exporting);
            export_due_ms = clock_ms(CLOCK_MONOTONIC) + EXPORT_EVERY_MS;
        }
        if (timeline)
            wait_ms = timeline_file_update(timeline, run) ? 1 : TIMELINE_EVERY_MS;
    } while (run_wait(run, wait_ms));
    if (timeline)
        timeline_file_drain(timeline, run);
    completion_run(run);

    int status = ending_conclude(run, report_summary, stderr);
    if (metrics)
        export_metrics(run, metrics, &exporting);

    bool has_timeline =
        !timeline || timeline_file_finish(timeline, feed_profile(run->feed, FEED_WHOLE_RUN));
    return (exporting && has_timeline) || status != 0 ? status : W_EXITCODE(COMMAND_BAD_INPUT, 0);
}

static int record(const struct arguments *arguments, struct error *err)
{
    const char *metrics = arguments_value(arguments, &option_prometheus);
    const char *timeline_path = arguments_value(arguments, &option_timeline);
    struct timeline_file *timeline = NULL;
    struct run_spec spec = options_run_spec(arguments);
    struct run run;

    spec.snapshot_path = arguments_value(arguments, &option_output);
    spec.timeline = timeline_path != NULL;
    if (!check_outputs(arguments, err) ||
        (timeline_path && !(timeline = timeline_file_begin(timeline_path, err))))
        return COMMAND_ERROR;
    completion_warn(&spec);

    char *complete_command = options_complete_command(arguments);
    spec.complete_command = complete_command;

    int status = W_EXITCODE(run_init(&run, &spec, NULL, err), 0);
    if (status != 0) {
        message_print("%s", err->text);
        if (timeline)
            timeline_file_finish(timeline, NULL);
    } else {
        status = follow(&run, metrics, timeline);
        run_deinit(&run);
    }
    free(complete_command);
    return ending_exit(status);
}

const struct command command_record = {
    .name = "record",
    .operands = "PROGRAM [ARG...]",
    .summary = "run a program with no screen, and save a snapshot",
    .details = "The program keeps its streams, and warptop exits as it did. Without -o, the\n"
               "snapshot goes to $XDG_STATE_HOME/warptop, where the last 20 stay.\n",
    .options =
        COMMAND_OPTIONS(&option_output, &option_prometheus, &option_timeline, OPTIONS_OF_A_RUN),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .word = COMMAND_WORD_PROGRAM,
    .run = record,
};

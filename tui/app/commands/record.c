/* record.c: `warptop record`, a run with no screen. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "analysis/output/prometheus.h"
#include "analysis/output/report.h"
#include "analysis/util/replace.h"
#include "tui/app/cli/options.h"
#include "tui/session/run/completion.h"
#include "tui/session/run/ending.h"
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

enum {
    EXPORT_EVERY_MS = 2000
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

static bool check_outputs(const char *snapshot, const char *metrics, struct error *err)
{
    if ((snapshot && strcmp(snapshot, "-") == 0) || (metrics && strcmp(metrics, "-") == 0))
        return error_set(err,
                         "cannot write to standard output: it is the program's.\nName a file.");
    if (snapshot && metrics && replace_same_target(snapshot, metrics))
        return error_set(err, "--output and --prometheus both name %s.\nName two files.", metrics);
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
static int follow(struct run *run, const char *metrics)
{
    bool exporting = true;
    struct error unread; /* the end of the run tells of it, if it lasts */

    do {
        if (metrics) {
            feed_poll(run->feed, &unread);
            export_metrics(run, metrics, &exporting);
        }
    } while (run_wait(run, metrics ? EXPORT_EVERY_MS : -1));
    completion_run(run);

    int status = ending_conclude(run, report_summary, stderr);
    if (metrics)
        export_metrics(run, metrics, &exporting);
    return exporting || status != 0 ? status : W_EXITCODE(COMMAND_BAD_INPUT, 0);
}

static int record(const struct arguments *arguments, struct error *err)
{
    const char *metrics = arguments_value(arguments, &option_prometheus);
    struct run_spec spec = options_run_spec(arguments);
    struct run run;

    spec.snapshot_path = arguments_value(arguments, &option_output);
    if (!check_outputs(spec.snapshot_path, metrics, err))
        return COMMAND_ERROR;
    completion_warn(&spec);

    char *complete_command = options_complete_command(arguments);
    spec.complete_command = complete_command;

    int status = W_EXITCODE(run_init(&run, &spec, NULL, err), 0);
    if (status != 0) {
        message_print("%s", err->text);
    } else {
        status = follow(&run, metrics);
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
    .options = COMMAND_OPTIONS(&option_output, &option_prometheus, OPTIONS_OF_A_RUN),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .word = COMMAND_WORD_PROGRAM,
    .run = record,
};

/* report.c: `warptop report`, a run as text for people and for scripts. */
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/model/job.h"
#include "analysis/model/scope.h"
#include "analysis/output/report.h"
#include "analysis/util/memory.h"
#include "tui/app/cli/options.h"

static const struct command_option option_format = COMMAND_FORMAT_OPTION(report_formats);

#define ANY UINT32_MAX

static const struct command_option option_top = {
    .name = "top",
    .value = "N",
    .help = "list at most N kernels and N findings",
};

static const struct command_option option_rank = {
    .name = "rank",
    .value = "N",
    .help = "only the process of that rank",
};

static const struct command_option option_pid = {
    .name = "pid",
    .value = "PID",
    .help = "only that process",
};

static const struct command_option option_range = {
    .name = "range",
    .value = "REGEX",
    .help = "only launches in the NVTX ranges whose path matches",
};

/* These return the part of the run that is asked for, which borrows from it; or NULL for none. */
static struct profile *pick_processes(const struct profile *whole, uint32_t rank, uint32_t pid,
                                      struct error *err)
{
    bool *chosen = memory_array(whole->process_count, sizeof *chosen);
    char *title = pid == ANY    ? memory_printf("rank %u", rank)
                  : rank == ANY ? memory_printf("pid %u", pid)
                                : memory_printf("rank %u pid %u", rank, pid);
    bool any = false;

    for (size_t i = 0; i < whole->process_count; i++) {
        const struct profile_process *process = &whole->processes[i];

        chosen[i] = (rank == ANY || process->rank == (int32_t)rank) &&
                    (pid == ANY || process->pid == (int)pid);
        any |= chosen[i];
    }

    struct profile *part = any ? scope_processes(whole, chosen, title) : NULL;
    if (!part)
        error_set(err, "the run has no %s.\nThe report without that option lists its processes.",
                  title);
    free(title);
    free(chosen);
    return part;
}

static bool match_ranges(const struct profile *whole, const regex_t *regex, bool *chosen)
{
    bool any = false;

    for (size_t i = 0; i < whole->range_count; i++) {
        char *path = job_range_path(whole, i);

        any |= chosen[i] = regexec(regex, path, 0, NULL, 0) == 0;
        free(path);
    }
    return any;
}

static struct profile *pick_ranges(const struct profile *whole, const char *pattern,
                                   struct error *err)
{
    char cause[128];
    regex_t regex;
    int failure = regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB);

    if (failure) {
        regerror(failure, &regex, cause, sizeof cause);
        error_set(err, "--range %s is not a regular expression: %s.\nWrite it as for grep -E.",
                  pattern, cause);
        return NULL;
    }

    bool *chosen = memory_array(whole->range_count, sizeof *chosen);
    char *title = memory_printf("ranges that match %s", pattern);
    struct profile *part =
        match_ranges(whole, &regex, chosen) ? scope_ranges(whole, chosen, title) : NULL;
    if (!part)
        error_set(err, "no NVTX range matches %s.\n%s", pattern,
                  whole->range_count
                      ? "The report without --range lists them; a path is outer/inner."
                  : job_was_attached(whole)
                      ? "NVTX cannot be followed in a process that warptop attached to."
                      : "The run has none.");
    regfree(&regex);
    free(title);
    free(chosen);
    return part;
}

static struct feed *load(const struct arguments *arguments, struct error *err)
{
    bool is_piped = strcmp(arguments->operands[0], "-") == 0;

    if (is_piped && isatty(STDIN_FILENO)) {
        error_set(err, "- stands for a snapshot on standard input, which is a terminal.\n"
                       "Pipe one in, as in `zcat run.json.gz | warptop report -`.");
        return NULL;
    }
    return options_load(arguments, is_piped ? NULL : arguments->operands[0], err);
}

static bool read_top(const struct arguments *arguments, const struct report_format *format,
                     struct error *err, uint32_t *top)
{
    if (!options_number(arguments, &option_top, 1, PROFILE_MAX_ROWS, err, top))
        return false;
    return !*top || !format->is_whole ||
           error_set(err,
                     "--top does not go with --format %s, which keeps the whole run.\nFor a short "
                     "answer in JSON, use --format brief.",
                     format->name);
}

static int report(const struct arguments *arguments, struct error *err)
{
    const char *pattern = arguments_value(arguments, &option_range);
    const struct report_format *format =
        &report_formats[arguments_choice(arguments, &option_format)];
    uint32_t top = 0;
    struct feed *feed = read_top(arguments, format, err, &top) ? load(arguments, err) : NULL;
    struct profile *processes = NULL, *ranges = NULL;
    const struct profile *shown = NULL;
    uint32_t rank = ANY, pid = ANY;

    if (feed && options_number(arguments, &option_rank, 0, INT32_MAX, err, &rank) &&
        options_number(arguments, &option_pid, 1, INT32_MAX, err, &pid))
        shown = feed_profile(feed, FEED_WHOLE_RUN);
    if (shown && (rank != ANY || pid != ANY))
        shown = processes = pick_processes(shown, rank, pid, err);
    if (shown && pattern)
        shown = ranges = pick_ranges(shown, pattern, err);

    int status = shown ? COMMAND_OK : COMMAND_ERROR;
    if (shown)
        format->write(shown, top, stdout);
    profile_destroy(ranges);
    profile_destroy(processes);
    feed_destroy(feed);
    return status;
}

const struct command command_report = {
    .name = "report",
    .operands = "FILE",
    .summary = "print a snapshot or a recording",
    .details = "FILE may be the recording of a program that is still running, or - for a\n"
               "snapshot on standard input. The json format is a snapshot; brief is the answer\n"
               "alone, as JSON of at most 8 KB.\n",
    .options = COMMAND_OPTIONS(&option_format, &option_top, &option_kernel, &option_range,
                               &option_rank, &option_pid, &option_source_map, &option_embed_source),
    .min_operands = 1,
    .max_operands = 1,
    .word = COMMAND_WORD_PATH,
    .run = report,
};

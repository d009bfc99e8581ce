#include "tui/session/run/completion.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/completion/join_counted.h"
#include "analysis/completion/join_sampled.h"
#include "analysis/model/phrases.h"
#include "analysis/model/profile_code.h"
#include "analysis/util/memory.h"
#include "tui/util/clock.h"
#include "tui/util/message.h"

enum {
    MOST_LATER_RUNS = 8,
    MOST_FAILURES = 2,
    POLL_MS = 50,
};

/* Each fetches what those before it could not. */
static const struct {
    enum settings_instrument instrument;
    const char *purpose;
} stages[] = {
    { SETTINGS_RANGE, "counters" },
    { SETTINGS_REPLAY, "exact figures" },
    { SETTINGS_PM, "sampled counters" },
    { SETTINGS_PC, "stalls" },
};

static bool is_stream(const struct stat *info)
{
    return S_ISFIFO(info->st_mode) || S_ISSOCK(info->st_mode);
}

char *completion_input_warning(char *const *argv)
{
    struct stat info;

    for (char *const *word = argv + 1; *word; word++) {
        if (stat(*word, &info) == 0 && is_stream(&info))
            return memory_printf("%s is a pipe, which cannot be read twice, so later "
                                 "runs will not get its data. If they need it, use a file.",
                                 *word);
    }
    if (fstat(STDIN_FILENO, &info) == 0 && is_stream(&info))
        return memory_strdup("standard input is a pipe, which cannot be read twice, so "
                             "later runs get no input. If they need it, redirect it from a file.");
    return NULL;
}

void completion_warn(const struct run_spec *spec)
{
    char *warning = spec->complete ? completion_input_warning(spec->argv) : NULL;

    if (warning)
        message_print("%s", warning);
    free(warning);
}

static const struct profile *read_profile(struct run *run)
{
    struct error unread; /* the end of the run tells of it, if it lasts */

    feed_poll(run->feed, &unread);
    return feed_profile(run->feed, FEED_WHOLE_RUN);
}

static struct recorded_run recorded(struct run *run)
{
    return (struct recorded_run){ feed_recording(run->feed), read_profile(run) };
}

static bool has_running_process(const struct profile *profile)
{
    for (size_t i = 0; i < profile->process_count; i++) {
        if (profile->processes[i].state == PROFILE_RUNNING)
            return true;
    }
    return false;
}

/* Why a run that has ended is not to be repeated, as a clause; or NULL. */
static const char *find_obstacle(struct run *first)
{
    const struct program *program = first->program;
    int number = WIFSIGNALED(program->status) ? WTERMSIG(program->status) : 0;

    if (program->lost || program->was_interrupted || number == SIGINT || number == SIGTERM ||
        number == SIGHUP || number == SIGKILL || number == SIGQUIT || number == SIGPIPE)
        return "the program was stopped, and another run might never end";
    if (has_running_process(read_profile(first)))
        return "processes that the program started still use the GPU";
    return NULL;
}

double completion_offer(struct run *first)
{
    return find_obstacle(first) ? 0 : needs_missing_share(read_profile(first));
}

struct phrase completion_describe_offer(double share)
{
    return phrase_printf("incomplete for %s of GPU time",
                         text_figure(100 * share, METRIC_UNIT_PCT).text);
}

/* In the first run's recording, so that every report and the snapshot have it. */
static void publish(struct completion *completion)
{
    read_profile(completion->first);
    join_conclude(feed_recording(completion->first->feed), completion->later_runs,
                  completion->problems.text ? completion->problems.text : "");
    read_profile(completion->first);
}

static void finish(struct completion *completion)
{
    if (completion->later_runs || completion->problems.length)
        publish(completion);
    /* Whoever reads on after warptop finds it as one run left it. */
    if (completion->input_offset >= 0)
        lseek(STDIN_FILENO, completion->input_offset, SEEK_SET);
    free(strbuf_take(&completion->problems));
    completion->first = NULL;
}

#define ADD_PROBLEM(completion, ...) strbuf_join(&(completion)->problems, " ", __VA_ARGS__)

static unsigned run_number(const struct completion *completion)
{
    return completion->later_runs + 1;
}

static bool start_later(struct completion *completion)
{
    const struct run *first = completion->first;
    const struct profile *profile = feed_profile(first->feed, FEED_WHOLE_RUN);
    uint64_t warmup_ns = profile->processes[0].warmup.elapsed_ns;
    struct phrase skip = phrase_printf("%llu.%09llu", (unsigned long long)(warmup_ns / 1000000000),
                                       (unsigned long long)(warmup_ns % 1000000000));
    struct error err;

    completion->spec = (struct run_spec){
        .argv = first->spec->argv,
        .kernel_pattern = first->spec->kernel_pattern,
        .skip = warmup_ns ? skip.text : NULL,
        .own_terminal = true,
        .unattended = true,
        .instrument = completion->planning.instrument,
        .plan = completion->planning.plan,
    };
    completion->has_later = run_init(&completion->later, &completion->spec, NULL, &err) == 0;
    completion->spec.skip = NULL;
    completion->later_runs += completion->has_later;
    completion->is_overdue = false;
    completion->due_ms =
        clock_ms(CLOCK_MONOTONIC) + (double)completion->planning.plan->limit_ns / 1e6;
    if (!completion->has_later) {
        ADD_PROBLEM(completion, "Run %u did not start: %.*s", run_number(completion) + 1,
                    (int)strcspn(err.text, "\n"), err.text);
        planning_deinit(&completion->planning);
    }
    return completion->has_later;
}

static void advance(struct completion *completion)
{
    struct recorded_run first = recorded(completion->first);
    uint64_t run_ns = (uint64_t)(completion->first->program->ran_ms * 1e6);

    for (; completion->stage < COUNT(stages) && completion->failures < MOST_FAILURES &&
           completion->later_runs < MOST_LATER_RUNS;
         completion->stage++) {
        enum settings_instrument instrument = stages[completion->stage].instrument;

        if ((instrument == SETTINGS_REPLAY && !completion->first->spec->exact) ||
            !planning_init(&completion->planning, &first, instrument, run_ns))
            continue;
        if (start_later(completion))
            return;
        break;
    }
    finish(completion);
}

void completion_start(struct completion *completion, struct run *first)
{
    *completion =
        (struct completion){ .first = first, .input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR) };
    program_settle(first->program);

    const char *obstacle = find_obstacle(first);
    if (!obstacle) {
        advance(completion);
        return;
    }
    if (needs_missing_share(read_profile(first)) > 0)
        ADD_PROBLEM(completion, "--complete made no further run: %s.", obstacle);
    finish(completion);
}

/* The keeper signals the program's group only while the program lives. A recording that is still
 * locked shows that its process is the same one. */
static void halt(struct run *later)
{
    program_halt(later->program);

    const struct profile *profile = read_profile(later);
    for (size_t i = 0; i < profile->process_count; i++) {
        const struct profile_process *process = &profile->processes[i];

        if (process->state == PROFILE_RUNNING &&
            program_has_descendant(later->program, process->pid))
            kill(process->pid, SIGKILL);
    }
}

static void pass_on_debugging(const struct run *later)
{
    const char *debug = getenv(SETTINGS_ENV_DEBUG);
    char bytes[4096];

    for (size_t size; debug && strcmp(debug, "1") == 0 &&
                      (size = program_read(later->program, bytes, sizeof bytes)) > 0;)
        fwrite(bytes, 1, size, stderr);
}

static void drop_later(struct completion *completion)
{
    program_settle(completion->later.program);
    if (!completion->first->spec->own_terminal)
        pass_on_debugging(&completion->later);
    run_discard(&completion->later);
    run_deinit(&completion->later);
    planning_deinit(&completion->planning);
    completion->has_later = false;
}

static struct phrase describe_end(int status)
{
    return WIFSIGNALED(status) ? phrase_printf("signal %d", WTERMSIG(status))
                               : phrase_printf("status %d", WEXITSTATUS(status));
}

static bool note_failure(struct completion *completion)
{
    const struct program *first = completion->first->program, *later = completion->later.program;
    const char *purpose = completion_purpose(completion);

    if (completion->is_overdue)
        ADD_PROBLEM(completion, "Run %u, for %s, was stopped after %s, and gave nothing.",
                    run_number(completion), purpose,
                    text_figure((double)completion->planning.plan->limit_ns, METRIC_UNIT_NS).text);
    else if (later->lost ||
             strcmp(describe_end(later->status).text, describe_end(first->status).text) != 0)
        ADD_PROBLEM(completion,
                    "Run %u, for %s, ended with %s where the first had %s, so it was not merged.",
                    run_number(completion), purpose, describe_end(later->status).text,
                    describe_end(first->status).text);
    else
        return false;
    return true;
}

static bool had_to_share_counters(const struct recording *recording)
{
    for (size_t i = 0; i < recording->count; i++) {
        for (size_t ordinal = 0; ordinal < RECORD_MAX_DEVICES; ordinal++) {
            const struct process_device *device = recording->files[i]->state.devices[ordinal];

            if (device && device->record.access == RECORD_ACCESS_OTHER_WARPTOP)
                return true;
        }
    }
    return false;
}

static void note_difference(struct completion *completion, const struct join *join)
{
    if (!join->difference.length)
        return;
    ADD_PROBLEM(completion, "Run %u differed from the first: %s.", join->number,
                join->difference.text);
    if (join->differing_rows)
        ADD_PROBLEM(completion, "It was not merged for %s.",
                    phrase_counted(join->differing_rows, "row", "rows").text);
    else
        ADD_PROBLEM(completion, "Only launches with the same code, shape and time were merged.");
}

/* Returns whether the same instrument is worth another run. */
static bool join_later(struct completion *completion)
{
    struct join join = {
        .planning = &completion->planning,
        .first = recorded(completion->first),
        .later = recorded(&completion->later),
        .number = run_number(completion),
    };

    if (join.planning->instrument == SETTINGS_PM || join.planning->instrument == SETTINGS_PC)
        join_sampled(&join);
    else
        join_counted(&join);
    note_difference(completion, &join);
    free(join.difference.text);
    if (join.error) {
        ADD_PROBLEM(completion, "The figures of run %u could not all be written: %s.", join.number,
                    strerror(join.error));
        completion->failures = MOST_FAILURES;
    }
    return join.joined_rows && had_to_share_counters(join.later.recording);
}

static void end_later(struct completion *completion)
{
    bool has_failed = note_failure(completion);

    completion->failures += has_failed;
    if (has_failed || !join_later(completion))
        completion->stage++;
    /* A kernel that hangs when it runs alone would do so again. */
    if (completion->is_overdue && completion->planning.instrument == SETTINGS_RANGE)
        completion->stage++;
    drop_later(completion);
    advance(completion);
}

bool completion_step(struct completion *completion, int timeout_ms)
{
    if (!completion->first)
        return false;

    struct run *later = &completion->later;
    bool is_running = program_wait(later->program, timeout_ms);

    /* The processes that it started may outlast it. */
    if (!is_running && has_running_process(read_profile(later))) {
        is_running = true;
        poll(NULL, 0, timeout_ms);
    }
    if (is_running && clock_ms(CLOCK_MONOTONIC) < completion->due_ms)
        return true;
    completion->is_overdue = is_running;
    if (is_running)
        halt(later);
    end_later(completion);
    return completion->first != NULL;
}

const char *completion_purpose(const struct completion *completion)
{
    return stages[completion->stage].purpose;
}

void completion_cancel(struct completion *completion)
{
    if (!completion->first)
        return;
    halt(&completion->later);
    ADD_PROBLEM(completion, "Run %u, for %s, was interrupted, and gave nothing.",
                run_number(completion), completion_purpose(completion));
    drop_later(completion);
    finish(completion);
}

void completion_run(struct run *first)
{
    struct completion completion;
    unsigned announced = 0;

    if (!first->spec->complete)
        return;
    for (completion_start(&completion, first); completion.first;
         completion_step(&completion, POLL_MS)) {
        if (announced != completion.later_runs)
            message_print("run %u, for %s, with no output%s.", run_number(&completion),
                          completion_purpose(&completion),
                          isatty(STDIN_FILENO) ? " and no typed input" : "");
        announced = completion.later_runs;
        profile_code_prefetch(feed_profile(first->feed, FEED_WHOLE_RUN));
        program_wait(first->program, 0);
        if (first->program->was_interrupted)
            completion_cancel(&completion);
    }
}

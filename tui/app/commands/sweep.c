/* sweep.c: `warptop sweep`, a build and a run for each value, and one table. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/diff/sweep.h"
#include "analysis/output/csv/writers.h"
#include "analysis/output/json/snapshot.h"
#include "analysis/output/text/sweep_print.h"
#include "analysis/util/memory.h"
#include "tui/app/cli/options.h"
#include "tui/app/cli/progress.h"
#include "tui/session/rerun/build.h"
#include "tui/session/rerun/parameters.h"
#include "tui/session/run/completion.h"
#include "tui/util/message.h"

enum {
    POLL_MS = 100
};

static_assert(PARAMETERS_MOST <= BUILD_MOST_ARGUMENTS, "the build gets every value");

static const struct {
    const char *name;
    void (*write)(const struct sweep *sweep, FILE *out);
} formats[] = {
    { "text", sweep_write_text },
    { "json", sweep_write_json },
    { "csv", sweep_write_csv },
    { "markdown", sweep_write_markdown },
    { 0 },
};

static const struct command_option option_format = COMMAND_FORMAT_OPTION(formats);

static const struct command_option option_param = {
    .name = "param",
    .letter = 'p',
    .value = "NAME=A,B,C",
    .help = "try each value as {NAME}; may be repeated",
};

static const char *const times[] = { [OVERALL_BY_EVIDENCE] = "both",
                                     [OVERALL_BY_TOTAL] = "total",
                                     [OVERALL_BY_LAUNCH] = "launch",
                                     NULL };

static const struct command_option option_by = {
    .name = "by",
    .value = "TIME",
    .help = "which time decides",
    COMMAND_CHOICES(times),
};

static const struct command_option option_keep = {
    .name = "keep",
    .value = "FOLDER",
    .help = "save the nth run's snapshot as FOLDER/n.json",
    .word = COMMAND_WORD_PATH,
};

struct sweeper {
    const struct arguments *arguments;
    const char *build; /* or NULL */
    const char *keep;  /* or NULL */
    struct parameters parameters;
    char *values[PARAMETERS_MOST];
    char *shown[PARAMETERS_MOST];     /* the same, with secrets masked */
    char *built_for[PARAMETERS_MOST]; /* the values of the last build, if it worked */
    struct sweep sweep;
    struct progress progress;
    bool stopped; /* by a signal */
    bool kept;    /* the current row's snapshot */
    struct error *err;
};

static bool is_in_program(const struct sweeper *sweeper, size_t index)
{
    for (char *const *word = sweeper->arguments->operands; *word; word++) {
        if (parameters_mentioned(&sweeper->parameters, index, *word))
            return true;
    }
    return false;
}

static bool is_in_build(const struct sweeper *sweeper, size_t index)
{
    return sweeper->build && parameters_mentioned(&sweeper->parameters, index, sweeper->build);
}

static bool read_parameters(struct sweeper *sweeper)
{
    const struct arguments *arguments = sweeper->arguments;
    struct parameters *parameters = &sweeper->parameters;

    for (size_t i = 0; arguments_next(arguments, &option_param, &i); i++) {
        if (!parameters_add(parameters, arguments->given[i].value, sweeper->err))
            return false;
    }
    for (size_t i = 0; i < parameters->count; i++) {
        sweeper->sweep.rebuilds |= is_in_build(sweeper, i) && parameters->each[i].value_count > 1;
        if (!is_in_build(sweeper, i) && !is_in_program(sweeper, i))
            return error_set(sweeper->err,
                             "{%s} is in neither --build nor the program's command, so every run "
                             "would be the same.\nPut it, with no $, where the value goes.",
                             parameters->names[i]);
    }
    parameters_mask(parameters, arguments->operands, sweeper->build);
    sweeper->sweep.names = parameters->names;
    sweeper->sweep.name_count = parameters->count;
    return parameters->count ||
           error_set(sweeper->err, "there is nothing to sweep.\nGive --param NAME=A,B,C, and put "
                                   "{NAME} in --build or the program's arguments.");
}

static char *snapshot_path(const struct sweeper *sweeper, size_t combination)
{
    return memory_printf("%s/%zu.json", sweeper->keep, combination + 1);
}

static bool prepare_folder(struct sweeper *sweeper)
{
    if (!sweeper->keep)
        return true;
    if (mkdir(sweeper->keep, 0777) != 0 && errno != EEXIST)
        return error_set(sweeper->err, "cannot make the folder %s: %s.", sweeper->keep,
                         strerror(errno));

    bool ok = true;
    for (size_t i = 0; ok && i < sweeper->parameters.combinations; i++) {
        char *path = snapshot_path(sweeper, i);

        ok = snapshot_check_path(path, sweeper->err);
        free(path);
    }
    return ok;
}

static void warn_if_stale(struct sweeper *sweeper, size_t combination)
{
    char *path = snapshot_path(sweeper, combination);

    if (access(path, F_OK) == 0) {
        progress_clear(&sweeper->progress);
        message_print("%s is still that of an earlier sweep: its row has no run to save.", path);
    }
    free(path);
}

static bool may_go_on(struct sweeper *sweeper)
{
    sweeper->stopped = !progress_report(&sweeper->progress, sweeper->sweep.row_count,
                                        sweeper->parameters.combinations);
    return !sweeper->stopped;
}

/* Returns whether it ended with a status of 0. */
static bool await(struct sweeper *sweeper, struct program *program)
{
    while (may_go_on(sweeper) && program_wait(program, POLL_MS))
        continue;
    program_halt(program);
    return !sweeper->stopped && program->status == 0;
}

static void add_failure(struct sweeper *sweeper, const char *what, const struct program *program)
{
    char *reason = build_explain(program);
    char *problem = memory_printf("%s failed: %s", what, reason);

    parameters_redact(&sweeper->parameters, problem);
    sweep_add_problem(&sweeper->sweep, sweeper->shown, sweeper->stopped ? "stopped" : problem);
    free(problem);
    free(reason);
}

static bool needs_build(const struct sweeper *sweeper)
{
    for (size_t i = 0; sweeper->build && i < sweeper->parameters.count; i++) {
        if (!sweeper->built_for[i] ||
            (is_in_build(sweeper, i) && sweeper->built_for[i] != sweeper->values[i]))
            return true;
    }
    return false;
}

/* A build that fails adds its row. */
static bool build_for_values(struct sweeper *sweeper)
{
    char *command = parameters_fill(&sweeper->parameters, sweeper->values, sweeper->build,
                                    PARAMETERS_IN_COMMAND);
    struct error err;
    struct program *build = build_start(command, sweeper->values, sweeper->parameters.count, &err);
    bool built = build && await(sweeper, build);

    if (!build)
        sweep_add_problem(&sweeper->sweep, sweeper->shown, err.text);
    else if (!built)
        add_failure(sweeper, "build", build);
    for (size_t i = 0; i < sweeper->parameters.count; i++)
        sweeper->built_for[i] = built ? sweeper->values[i] : NULL;
    build_destroy(build);
    free(command);
    return built;
}

static void complete(struct sweeper *sweeper, struct run *run)
{
    struct completion completion;

    completion_start(&completion, run);
    while (may_go_on(sweeper) && completion_step(&completion, POLL_MS))
        continue;
    completion_cancel(&completion);

    const char *problem = feed_profile(run->feed, FEED_WHOLE_RUN)->later_runs_problem;
    if (problem && !sweeper->stopped) {
        progress_clear(&sweeper->progress);
        message_print("row %zu: %s", sweeper->sweep.row_count + 1, problem);
    }
}

/* False only for what would end every run alike. */
static bool measure(struct sweeper *sweeper, struct run *run)
{
    bool succeeded = await(sweeper, run->program);
    struct error err;

    program_settle(run->program);
    if (succeeded && run->spec->complete)
        complete(sweeper, run);
    feed_set_exit(run->feed, run->program->status);

    bool read = feed_poll(run->feed, &err);
    const struct profile *profile = feed_profile(run->feed, FEED_WHOLE_RUN);
    size_t combination = sweeper->sweep.row_count;

    if (!succeeded && (sweeper->stopped || !profile->failure_count))
        add_failure(sweeper, "run", run->program);
    else if (!read)
        sweep_add_problem(&sweeper->sweep, sweeper->shown, err.text);
    else
        sweep_add_run(&sweeper->sweep, sweeper->shown, profile);
    if (!sweeper->keep || sweeper->stopped)
        return true;

    char *path = snapshot_path(sweeper, combination);
    bool would_erase = snapshot_would_erase(profile, path);
    sweeper->kept = !would_erase && snapshot_save(profile, path, sweeper->err);
    free(path);
    return sweeper->kept || would_erase;
}

static bool run_with_values(struct sweeper *sweeper)
{
    const struct arguments *arguments = sweeper->arguments;
    char **argv = (char **)memory_array(arguments->operand_count + 1, sizeof *argv);
    struct run_spec spec = options_run_spec(arguments);
    struct run run;

    for (size_t i = 0; i < arguments->operand_count; i++)
        argv[i] = parameters_fill(&sweeper->parameters, sweeper->values, arguments->operands[i],
                                  PARAMETERS_IN_WORD);
    spec.argv = argv;
    spec.own_terminal = spec.unattended = true;

    int status = run_init(&run, &spec, NULL, sweeper->err);
    bool ok = status != COMMAND_BAD_INPUT;
    if (status == COMMAND_OK) {
        ok = measure(sweeper, &run);
        run_discard(&run);
        run_deinit(&run);
    } else if (ok) {
        sweeper->err->text[strcspn(sweeper->err->text, "\n")] = '\0';
        sweep_add_problem(&sweeper->sweep, sweeper->shown, sweeper->err->text);
    }
    for (size_t i = 0; i < arguments->operand_count; i++)
        free(argv[i]);
    free((void *)argv);
    return ok;
}

/* What was measured is printed even if the sweep is cut short. */
static int run_all(struct sweeper *sweeper)
{
    const struct arguments *arguments = sweeper->arguments;
    bool timed = false;
    bool ok = true;

    progress_init(&sweeper->progress, "sweeping");
    for (size_t i = 0; ok && !sweeper->stopped && i < sweeper->parameters.combinations; i++) {
        parameters_choose(&sweeper->parameters, i, sweeper->values, sweeper->shown);
        sweeper->kept = false;
        if (!needs_build(sweeper) || build_for_values(sweeper))
            ok = run_with_values(sweeper);
        if (ok && sweeper->keep && !sweeper->kept)
            warn_if_stale(sweeper, i);
    }
    progress_clear(&sweeper->progress);
    if (sweeper->sweep.row_count) {
        timed = sweep_rank(&sweeper->sweep, arguments_choice(arguments, &option_by));
        formats[arguments_choice(arguments, &option_format)].write(&sweeper->sweep, stdout);
        fflush(stdout);
    }
    progress_deinit(&sweeper->progress);
    if (!ok)
        return COMMAND_ERROR;
    return timed ? COMMAND_OK : COMMAND_GATE_FAILED;
}

static int sweep(const struct arguments *arguments, struct error *err)
{
    struct sweeper sweeper = {
        .arguments = arguments,
        .err = err,
        .build = arguments_value(arguments, &option_build),
        .keep = arguments_value(arguments, &option_keep),
    };

    if (arguments_value(arguments, &option_exact) &&
        !arguments_value(arguments, &option_complete)) {
        error_set(err,
                  "a sweep takes --exact only with --complete: by itself, that would change the "
                  "times that are compared.");
        return COMMAND_ERROR;
    }

    int status =
        read_parameters(&sweeper) && prepare_folder(&sweeper) ? run_all(&sweeper) : COMMAND_ERROR;

    sweep_deinit(&sweeper.sweep);
    parameters_deinit(&sweeper.parameters);
    return status;
}

const struct command command_sweep = {
    .name = "sweep",
    .operands = "PROGRAM [ARG...]",
    .summary = "build and run with each value, and name the fastest",
    .details = "{NAME} is replaced in --build and in the program's command. For example:\n"
               "  warptop sweep --param CAP=32,64,128 \\\n"
               "      --build 'nvcc -maxrregcount={CAP} app.cu -o app' -- ./app\n",
    .options = COMMAND_OPTIONS(&option_param, &option_build, &option_by, &option_keep,
                               &option_format, &option_kernel, &option_complete, &option_exact,
                               &option_trace_only, &option_skip, &option_sudo),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .word = COMMAND_WORD_PROGRAM,
    .run = sweep,
};

/* run.c: `warptop PROGRAM`. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "tui/app/cli/options.h"
#include "tui/app/cli/watch.h"
#include "tui/session/run/ending.h"
#include "tui/util/message.h"

static int run(const struct arguments *arguments, struct error *err)
{
    const char *name = arguments->operands[0];
    struct run_spec spec = options_run_spec(arguments);

    /* There are programs called view and diff. */
    if (!arguments->separated && command_find(name)) {
        message_print("options go after the command: warptop %s [OPTION...]\n"
                      "To run a program called %s, put -- before it.",
                      name, name);
        return COMMAND_BAD_INPUT;
    }

    char *complete_command = options_complete_command(arguments);
    spec.complete_command = complete_command;

    struct rerun rerun = { 0 };
    int status = options_rerun(arguments, err, &rerun) ? watch_program(&spec, name, &rerun, stderr)
                                                       : W_EXITCODE(message_fail(err), 0);

    rerun_deinit(&rerun);
    free(complete_command);
    return ending_exit(status);
}

const struct command command_run = {
    .operands = "PROGRAM [ARG...]",
    .summary = "run a program and watch its kernels",
    .details = "With a PROGRAM, warptop runs it and shows its kernels live; with no terminal, it\n"
               "prints a report to stderr at the end. It then saves a snapshot under\n"
               "$XDG_STATE_HOME/warptop, and exits as the program did.\n",
    .options = COMMAND_OPTIONS(&option_build, &option_watch, &option_baseline, OPTIONS_OF_A_RUN),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .word = COMMAND_WORD_PROGRAM,
    .run = run,
};

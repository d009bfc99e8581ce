#include "tui/app/cli/watch.h"

#include <sys/wait.h>

#include "analysis/output/report.h"
#include "tui/session/run/completion.h"
#include "tui/session/run/ending.h"
#include "tui/util/end_signal.h"
#include "tui/util/message.h"
#include "tui/util/status.h"
#include "tui/util/tty.h"

static void write_report(const struct profile *profile, FILE *out)
{
    report_text(profile, 0, out);
}

static int watch_on_screen(struct run *run, const char *title, struct rerun *rerun)
{
    struct subject subject = {
        .feed = run->feed, .program = run->program, .title = title, .rerun = rerun
    };
    struct error err;

    rerun->run = run;
    rerun->runs.number = 1;
    rerun_list_archive(rerun, NULL);

    bool shown = dashboard_run(&subject, &err);
    completion_cancel(&rerun->completion);
    if (!shown)
        message_print("%s", err.text);

    int status = ending_conclude(run, report_summary, stderr);
    return shown || status != 0 ? status : W_EXITCODE(COMMAND_BAD_INPUT, 0);
}

int watch_program(struct run_spec *spec, const char *title, struct rerun *rerun, FILE *out)
{
    struct error err;
    struct run run;

    spec->own_terminal = terminal_available();
    completion_warn(spec);

    int status = rerun_build_first(rerun);
    if (status != 0)
        return status;

    if (spec->own_terminal)
        end_signal_defer();
    status = W_EXITCODE(run_init(&run, spec, NULL, &err), 0);
    if (status != 0) {
        message_print("%s", err.text);
        return status;
    }
    if (spec->own_terminal) {
        status = watch_on_screen(&run, title, rerun);
    } else {
        if (tty_is_shared())
            message_print("no dashboard, since what is piped from the program may come to this "
                          "terminal; a report follows at the end.\n"
                          "To watch from another terminal: warptop attach %d",
                          run.program->pid);
        run_wait(&run, -1);
        completion_run(&run);
        status = ending_conclude(&run, write_report, out);
    }
    rerun_print_change(rerun, feed_profile(run.feed, FEED_WHOLE_RUN),
                       spec->own_terminal ? stderr : out);
    run_deinit(&run);
    return status;
}

bool watch_feed(const struct subject *subject, struct error *err)
{
    if (terminal_available())
        return dashboard_run(subject, err);
    if (subject->notice)
        message_print("%s", subject->notice);
    write_report(feed_profile(subject->feed, FEED_WHOLE_RUN), stdout);
    return true;
}

#include "tui/app/dashboard/next_run.h"

#include <stdlib.h>

#include "analysis/util/memory.h"
#include "tui/app/dashboard/frame.h"
#include "tui/views/state/console.h"
#include "tui/views/views.h"

#define MOST_READS 64 /* in one step, so that a flood of output cannot starve the keys */

static void take_up_run(struct screen *screen, const char *selected)
{
    if (selected) {
        free(screen->followed);
        screen->followed = memory_strdup(selected);
    }
    screen->subject.feed = screen->subject.rerun->run->feed;
    screen->subject.program = screen->subject.rerun->run->program;
    console_destroy(screen->console);
    screen->console = console_create(screen->subject.program);
    screen->program_running = true;
    screen->stops_sent = 0;
    screen->paused = false;
    screen->feed_error.text[0] = '\0';
    rows_forget(&screen->rows);
    narrowing_deinit(&screen->narrowing);
    screen->narrowing = (struct narrowing){ 0 };
    if (screen->dialog == &rerun_view || screen->dialog == &baseline_view)
        screen->dialog = NULL;
    if (screen->view == &build_view)
        screen_close(screen, 0);
    screen_load(screen);
    screen_restart(screen, screen->view);
}

static void follow_build(struct screen *screen, const struct rerun *rerun)
{
    if (rerun->build_number != screen->build_number) {
        screen->build_number = rerun->build_number;
        console_destroy(screen->build_console);
        screen->build_console = rerun->build ? console_create(rerun->build) : NULL;
        screen->phase = RERUN_IDLE;
        frame_fit(screen);
    }
    for (int reads = 0;
         screen->build_console && reads < MOST_READS && console_read(screen->build_console);
         reads++)
        screen->dirty |= screen->view == &build_view;
}

bool next_run_step(struct screen *screen)
{
    struct rerun *rerun = screen->subject.rerun;

    if (!rerun || !rerun->run)
        return false;

    /* The step may destroy the profile that the rows point into. */
    const struct row *row = screen->rows.choice.made ? rows_selected(&screen->rows) : NULL;
    char *selected = row ? memory_strdup(row->function->name) : NULL;
    unsigned number = rerun->runs.number;
    bool was_offered = rerun->missing_share > 0, was_completing = rerun->completion.first;

    rerun_step(rerun);
    if (!screen->paused)
        rerun_step_completion(rerun);
    follow_build(screen, rerun);
    if (rerun->runs.number != number)
        take_up_run(screen, selected);
    else if (feed_changes(screen->subject.feed) != screen->feed_changes)
        screen_load(screen);
    screen->dirty |= was_offered != (rerun->missing_share > 0) ||
                     was_completing != (rerun->completion.first != NULL);
    free(selected);

    if (rerun->problem.text[0])
        screen_say(screen, STYLE_ALERT, "%s", rerun->problem.text);
    rerun->problem.text[0] = '\0';
    if (rerun->phase != screen->phase) {
        screen->phase = rerun->phase;
        screen->dirty = true;
        if (rerun->phase == RERUN_BUILD_FAILED && screen->view != &build_view)
            screen_open(screen, &build_view);
    }
    return rerun->runs.number != number;
}

#include "tui/views/state/screen.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/job.h"
#include "analysis/util/memory.h"
#include "tui/views/state/console.h"

#define WHEEL_LINES 3

struct screen_zone {
    struct rect area;
    screen_action *act;
    int argument;
};

void screen_init(struct screen *screen, const struct subject *subject)
{
    static const struct profile no_profile;
    struct program *output = subject->program ? subject->program : subject->output;

    *screen = (struct screen){
        .subject = *subject,
        .profile = &no_profile,
        .console = output ? console_create(output) : NULL,
        .program_running = subject->program && program_running(subject->program),
    };
}

void screen_deinit(struct screen *screen)
{
    diff_deinit(&screen->diff);
    rows_deinit(&screen->rows);
    narrowing_deinit(&screen->narrowing);
    console_destroy(screen->console);
    console_destroy(screen->build_console);
    free(screen->followed);
    free(screen->message);
    free(screen->zones);
}

static void compare_with_baseline(struct screen *screen)
{
    const struct rerun *rerun = screen->subject.rerun;
    struct past_run *baseline = rerun ? run_history_baseline(&rerun->runs) : NULL;
    const struct profile *old = baseline ? run_history_load(&rerun->runs, baseline) : NULL;

    diff_deinit(&screen->diff);
    if (old)
        diff_init(&screen->diff, old, screen->narrowing.whole, OVERALL_BY_EVIDENCE);
    /* Within a range or a caller, a row has only some of the launches that were compared. */
    screen->columns.comparing = old && !narrowing_splits_rows(&screen->narrowing);
    screen->rows.diff = screen->columns.comparing ? &screen->diff : NULL;
}

/* Selects the kernel that was selected in the run before, once it appears. */
static void follow_selection(struct screen *screen)
{
    for (int i = 0; screen->followed && i < screen->rows.count; i++) {
        const struct row *row = &screen->rows.list[i];
        const struct profile_kernel *old = row->change ? row->change->old : NULL;

        if (strcmp(row->function->name, screen->followed) != 0 &&
            (!old ||
             strcmp(screen->diff.old->functions[old->function].name, screen->followed) != 0))
            continue;
        rows_choose(&screen->rows, i);
        free(screen->followed);
        screen->followed = NULL;
        if (screen->view->of_function)
            screen_restart(screen, screen->view);
    }
}

void screen_load(struct screen *screen)
{
    screen->profile =
        narrowing_apply(&screen->narrowing, feed_profile(screen->subject.feed, screen->window));
    screen->feed_changes = feed_changes(screen->subject.feed);
    compare_with_baseline(screen);
    rows_build(&screen->rows, screen->profile);
    follow_selection(screen);
    screen->dirty = true;
}

bool screen_is_live(const struct screen *screen)
{
    bool live =
        job_has_process(screen->profile, PROFILE_RUNNING) ||
        (screen->subject.feed && !screen->subject.program && !screen->profile->process_count);

    return screen->program_running || (live && feed_is_recording(screen->subject.feed));
}

bool screen_has_baseline(const struct screen *screen)
{
    return screen->diff.old;
}

bool screen_has_feed(const struct screen *screen)
{
    return screen->subject.feed;
}

bool screen_has_row(const struct screen *screen)
{
    return screen->rows.count > 0;
}

bool screen_has_function(const struct screen *screen)
{
    return screen->function || screen_has_row(screen);
}

bool screen_has_running_program(const struct screen *screen)
{
    return screen->program_running;
}

const struct profile_device *screen_device(const struct screen *screen)
{
    const struct row *row = rows_selected(&screen->rows);

    if (screen->profile->device_count == 0)
        return NULL;
    return &screen->profile->devices[row ? row->kernel->device : 0];
}

const struct view *screen_front(const struct screen *screen)
{
    return screen->dialog ? screen->dialog : screen->view;
}

void screen_open(struct screen *screen, const struct view *view)
{
    screen->dialog = view->dialog ? view : NULL;
    if (!view->dialog) {
        screen->behind = screen->view;
        screen->view = view;
    } else if (view->over_home) {
        screen->view = screen->subject.home;
    }
    screen_restart(screen, view);
}

void screen_restart(struct screen *screen, const struct view *view)
{
    if (view->pager)
        view->pager->top = 0;
    if (view->console)
        screen_move(screen, view, PAGER_ALL_LINES);
    if (view->open)
        view->open(screen);
    screen->dirty = true;
}

void screen_close(struct screen *screen, int argument)
{
    (void)argument;
    if (!screen->dialog) {
        screen->view = screen->view->aside ? screen->behind : screen->subject.home;
        screen->behind = screen->subject.home;
    }
    screen->dialog = NULL;
    screen->dirty = true;
}

void screen_say(struct screen *screen, enum style style, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = memory_vprintf(format, args);
    va_end(args);
    free(screen->message);
    screen->message = text;
    screen->message_style = style;
    screen->dirty = true;
}

void screen_clickable(struct screen *screen, struct line_writer out, screen_action *act,
                      int argument)
{
    struct rect area = { out.x, out.y, line_room(&out), 1 };

    APPEND(screen->zones, screen->zone_count, (struct screen_zone){ area, act, argument });
}

void screen_click(struct screen *screen, int x, int y)
{
    /* What was drawn last is on top. */
    for (size_t i = screen->zone_count; i-- > 0;) {
        if (rect_holds(screen->zones[i].area, x, y)) {
            screen->zones[i].act(screen, screen->zones[i].argument);
            return;
        }
    }
}

static void select_in(struct screen *screen, const struct view *view, int index)
{
    view->table->cursor = clamp(index, 0, view->table->count - 1);
    if (view->select && view->table->count)
        view->select(screen, view->table->cursor);
}

void screen_move(struct screen *screen, const struct view *view, int lines)
{
    if (view->pager)
        pager_scroll(view->pager, lines);
    else if (view->table)
        select_in(screen, view, view->table->cursor + lines);
    else if (view->move)
        view->move(screen, lines);
    else if (view->console(screen))
        console_scroll(view->console(screen), lines);
}

static void move_lines(struct screen *screen, int lines)
{
    screen_move(screen, screen_front(screen), lines);
}

static void move_pages(struct screen *screen, int pages)
{
    move_lines(screen, pages * MAX(1, screen->page_lines));
}

const struct binding screen_motion_keys[] = {
    { { KEY_ARROW_UP, 'k' }, NULL, "Move up", move_lines, -1 },
    { { KEY_ARROW_DOWN, 'j' }, NULL, "Move down", move_lines, 1 },
    { { KEY_PAGE_UP, KEY_CONTROL('B') }, NULL, "Move a page up", move_pages, -1 },
    { { KEY_PAGE_DOWN, KEY_CONTROL('F') }, NULL, "Move a page down", move_pages, 1 },
    { { KEY_FIRST, 'g' }, NULL, "Move to the top", move_lines, -PAGER_ALL_LINES },
    { { KEY_LAST, 'G' }, NULL, "Move to the bottom", move_lines, PAGER_ALL_LINES },
    { { KEY_WHEEL_UP }, NULL, NULL, move_lines, -WHEEL_LINES },
    { { KEY_WHEEL_DOWN }, NULL, NULL, move_lines, WHEEL_LINES },
    { { 0 } },
};

bool screen_offers(const struct screen *screen, const struct binding *binding)
{
    const struct view *view = binding->opens;

    if (view && ((view->available && !view->available(screen)) ||
                 (view->console && !view->console(screen))))
        return false;
    return !binding->available || binding->available(screen);
}

void screen_select(struct screen *screen, int index)
{
    select_in(screen, screen_front(screen), index);
}

void screen_activate(struct screen *screen, int index)
{
    const struct binding *first = screen_front(screen)->keys;

    screen_select(screen, index);
    first->act(screen, first->argument);
}

void screen_choose_row(struct screen *screen, int index)
{
    rows_choose(&screen->rows, index);
}

bool screen_next_row(struct screen *screen, struct table_row *row, screen_action *click)
{
    screen->page_lines = row->area.height;
    if (!table_next(row))
        return false;
    screen_clickable(screen, row->line, click, row->index);
    return true;
}

void screen_draw_text(struct screen *screen, struct rect body)
{
    rect_take_left(&body, 1);
    screen->page_lines = body.height - 1;
    pager_draw(screen->view->pager, body, screen->view->text, screen);
}

/* The dashboard's loop: take in what is new, draw if anything changed, wait for a key. */
#include "tui/app/dashboard/dashboard.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/profile_code.h"
#include "tui/app/dashboard/frame.h"
#include "tui/app/dashboard/keys.h"
#include "tui/app/dashboard/next_run.h"
#include "tui/session/run/driver.h"
#include "tui/util/clock.h"
#include "tui/views/parts/columns.h"
#include "tui/views/state/console.h"
#include "tui/views/views.h"

#define TICK_MS        250
#define BRISK_TICK_MS  50
#define OUTPUT_WORK_MS 8  /* in one tick, so that a flood of output cannot starve the keys */
#define IDLE_PER_WORK  80 /* a large profile is loaded less often, to stay near 1% of a core */
#define MOST_IDLE_MS   5000
#define DWELL_MS       1000
#define HEAVY_KERNELS  12

/* What is asked of the collector and the disassembler ahead of need. */
struct prefetch {
    size_t pending;       /* disassemblies under way */
    size_t pending_ahead; /* those that a save would need, as of ahead_ms */
    double ahead_ms;
    uint64_t kernel;
    double since_ms;
    double tell_ms; /* when the collector is next to hear of it */
};

struct loop {
    struct screen screen;
    struct telemetry *telemetry;
    double load_due_ms;
    struct prefetch prefetch;
};

static void load_profile(struct loop *loop)
{
    struct screen *screen = &loop->screen;
    double started_ms = clock_ms(CLOCK_THREAD_CPUTIME_ID);
    struct error err = { "" };

    feed_poll(screen->subject.feed, &err);
    if (strcmp(err.text, screen->feed_error.text) != 0) {
        screen->feed_error = err;
        screen->dirty = true;
    }
    if (feed_changes(screen->subject.feed) != screen->feed_changes)
        screen_load(screen);

    double idle_ms = (clock_ms(CLOCK_THREAD_CPUTIME_ID) - started_ms) * IDLE_PER_WORK;
    loop->load_due_ms = clock_ms(CLOCK_MONOTONIC) + MAX(TICK_MS, MIN(idle_ms, MOST_IDLE_MS));
}

/* After the run, GPM stays only in place of missing counters: theirs are the program's own. */
static void read_gpm(struct loop *loop, const struct profile_device *device)
{
    struct screen *screen = &loop->screen;
    bool live = screen_is_live(screen);
    bool had_gpm = screen->has_gpm;
    uint64_t had_end = screen->gpm.end;
    uint64_t at_ns =
        live ? clock_ns(CLOCK_REALTIME) : screen->profile->start_ns + screen->profile->elapsed_ns;

    screen->has_gpm = device && (live || device->problem) &&
                      telemetry_read_gpm(loop->telemetry, device->uuid, at_ns, &screen->gpm);
    screen->dirty |= screen->has_gpm != had_gpm || screen->gpm.end != had_end;
}

/* Today's clock and power say nothing about a run that is over. */
static void read_telemetry(struct loop *loop)
{
    struct screen *screen = &loop->screen;
    const struct profile_device *device = screen_device(screen);
    struct telemetry_sample now = { 0 };

    if (device && screen_is_live(screen)) {
        if (!loop->telemetry)
            loop->telemetry = telemetry_create();
        for (size_t i = 0; i < screen->profile->device_count; i++)
            telemetry_follow(loop->telemetry, screen->profile->devices[i].uuid);
        now = telemetry_read(loop->telemetry, device->uuid);
    } else {
        telemetry_read(loop->telemetry, "");
    }
    screen->dirty |= !telemetry_equal(&now, &screen->telemetry);
    screen->telemetry = now;
    read_gpm(loop, device);
}

static void watch_program(struct loop *loop)
{
    struct screen *screen = &loop->screen;
    double until_ms = clock_ms(CLOCK_MONOTONIC) + OUTPUT_WORK_MS;

    if (screen->program_running && !program_running(screen->subject.program)) {
        screen->program_running = false;
        screen->dirty = true;
        loop->load_due_ms = 0;
    }
    while (!screen->paused && clock_ms(CLOCK_MONOTONIC) < until_ms && console_read(screen->console))
        screen->dirty |= screen->shows_output;
}

static void watch_driver(struct screen *screen)
{
    const char *why = screen->subject.program && !screen->profile->process_count
                          ? driver_watch(!screen->program_running)
                          : NULL;

    screen->dirty |= why != screen->why_no_cuda;
    screen->why_no_cuda = why;
}

static bool request_code(const struct profile *profile, const struct profile_kernel *kernel,
                         size_t *budget)
{
    const struct profile_function *function = &profile->functions[kernel->function];
    size_t instructions = profile_code_get(profile, function)->facts.instructions;

    if (instructions > *budget)
        return false;
    *budget -= instructions;
    return store_request(profile->store, profile_code_key(function));
}

static void follow_selection(struct screen *screen, const struct profile_kernel *kernel,
                             double now_ms, struct prefetch *prefetch)
{
    struct error ignored; /* it only makes samples come sooner */

    if (kernel->id != prefetch->kernel || prefetch->since_ms == 0) {
        prefetch->kernel = kernel->id;
        prefetch->since_ms = now_ms;
        prefetch->tell_ms = now_ms + DWELL_MS;
    }
    if (now_ms >= prefetch->tell_ms && screen_is_live(screen)) {
        feed_request(screen->subject.feed, kernel, RECORD_REQUEST_FOCUS, &ignored);
        prefetch->tell_ms = now_ms + 1000 * RECORD_REQUEST_REPEAT_S;
    }
}

/* Has the heaviest kernels disassembled, so that findings get their lines, and tells the collector
 * which kernel the selection has stayed on. */
static void prefetch_tick(struct screen *screen, double now_ms, struct prefetch *prefetch)
{
    const struct profile *profile = screen->profile;
    const struct row *row = rows_selected(&screen->rows);
    size_t budget = PROFILE_CODE_MOST_INSTRUCTIONS;
    size_t pending = 0;

    if (!row)
        return;
    follow_selection(screen, row->kernel, now_ms, prefetch);
    for (size_t i = 0; i < profile->kernel_count && i < HEAVY_KERNELS; i++)
        pending += request_code(profile, &profile->kernels[i], &budget);
    if (now_ms - prefetch->since_ms >= DWELL_MS) {
        budget = PROFILE_CODE_MOST_INSTRUCTIONS;
        pending += request_code(profile, row->kernel, &budget);
    }
    if (now_ms - prefetch->ahead_ms >= DWELL_MS) {
        prefetch->pending_ahead = profile_code_prefetch(profile);
        prefetch->ahead_ms = now_ms;
    }
    pending += prefetch->pending_ahead;
    screen->dirty |= pending > 0 || prefetch->pending > 0;
    prefetch->pending = pending;
}

static void take_in(struct loop *loop)
{
    struct screen *screen = &loop->screen;

    /* The next run would take the place of the one that is being saved. */
    if (!save_is_underway() && next_run_step(screen)) {
        frame_fit(screen);
        loop->load_due_ms = 0;
    }
    if (screen->console)
        watch_program(loop);
    if (screen->subject.feed && !screen->paused && clock_ms(CLOCK_MONOTONIC) >= loop->load_due_ms) {
        load_profile(loop);
        read_telemetry(loop);
    }
    watch_driver(screen);
    prefetch_tick(screen, clock_ms(CLOCK_MONOTONIC), &loop->prefetch);
    save_tick(screen);
    if (screen->view->tick)
        screen->view->tick(screen);
    if (screen->dialog && screen->dialog->tick)
        screen->dialog->tick(screen);
}

static void take_key(struct screen *screen)
{
    int x, y;
    int key = terminal_read(screen->view->brisk ? BRISK_TICK_MS : TICK_MS, &x, &y);

    screen->dirty |= key != KEY_NONE;
    screen->quitting |= key == KEY_HANG_UP;
    if (key == KEY_NONE || key == KEY_REDRAW || key == KEY_HANG_UP)
        return;

    free(screen->message);
    screen->message = NULL;
    rows_choose(&screen->rows, screen->rows.cursor);
    if (key == KEY_CLICK)
        screen_click(screen, x, y);
    else
        keys_press(screen, key);
}

static void start(struct screen *screen, const struct subject *subject)
{
    screen_init(screen, subject);
    screen->keys = keys_global;
    screen->subject.home = subject->home ? subject->home : &kernels_view;
    screen->columns.sorted = COLUMNS_FIRST_SORTED;
    screen->rows.order = columns_order(COLUMNS_FIRST_SORTED);
    if (subject->feed)
        screen_load(screen);
    screen_open(screen, screen->subject.home);
    frame_fit(screen);
}

bool dashboard_run(const struct subject *subject, struct error *err)
{
    struct loop loop = { 0 };
    struct screen *screen = &loop.screen;

    if (!terminal_open(err))
        return false;
    theme_init();
    start(screen, subject);

    for (take_in(&loop); !screen->quitting; take_in(&loop)) {
        if (screen->dirty)
            frame_draw(screen);
        take_key(screen);
        if (screen->quitting)
            break;
    }

    terminal_close();
    save_finish(screen);
    telemetry_destroy(loop.telemetry);
    screen_deinit(screen);
    return true;
}

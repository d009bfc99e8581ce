#include "tui/app/dashboard/keys.h"

#include "tui/views/views.h"
#include "tui/widgets/text_input.h"

extern const struct view callers_view, changes_view, details_view, findings_view, help_view,
    idle_view, memory_view, output_view, processes_view, quit_view, ranges_view, roofline_view,
    sort_view, stop_view, timeline_view;

static bool is_recording(const struct screen *screen)
{
    return screen->subject.feed && feed_is_recording(screen->subject.feed);
}

static bool can_pause(const struct screen *screen)
{
    return screen->paused || screen_is_live(screen);
}

static bool is_away(const struct screen *screen)
{
    return screen->view != screen->subject.home;
}

static bool can_capture(const struct screen *screen)
{
    return screen->rows.count > 0 && screen_is_live(screen);
}

static void capture(struct screen *screen, int argument)
{
    const struct row *row = rows_selected(&screen->rows);
    const char *problem = screen->profile->devices[row->kernel->device].problem;
    struct error err;

    (void)argument;
    if (problem)
        screen_say(screen, STYLE_WARNING, "No exact capture: %s.", problem);
    else if (row->kernel->folded)
        screen_say(screen, STYLE_WARNING,
                   "No exact capture: this row stands for many launch shapes.");
    else if (feed_request(screen->subject.feed, row->kernel, RECORD_REQUEST_EXACT, &err))
        screen_say(screen, STYLE_GOOD,
                   "Exact capture takes its next launches, a pass each. Tab shows the figures.");
    else
        screen_say(screen, STYLE_WARNING, "%s", err.text);
}

static bool can_complete(const struct screen *screen)
{
    return screen->subject.rerun && screen->subject.rerun->missing_share > 0;
}

static void complete(struct screen *screen, int argument)
{
    (void)argument;
    screen->paused = false;
    rerun_complete(screen->subject.rerun);
}

static void zero(struct screen *screen, int argument)
{
    struct error err;

    (void)argument;
    if (feed_zero(screen->subject.feed, &err))
        screen_say(screen, STYLE_GOOD, "The figures start again from now.");
    else
        screen_say(screen, STYLE_WARNING, "%s", err.text);
}

static void toggle_pause(struct screen *screen, int argument)
{
    (void)argument;
    screen->paused = !screen->paused;
}

static void toggle_window(struct screen *screen, int argument)
{
    (void)argument;
    screen->window = screen->window == FEED_WHOLE_RUN ? FEED_RECENT : FEED_WHOLE_RUN;
    screen_load(screen);
}

/* 'Z' suspends; 'L' draws afresh. */
static void control_terminal(struct screen *screen, int key)
{
    (void)screen;
    if (key == 'Z')
        terminal_suspend();
    else
        terminal_repaint();
}

const struct binding keys_global[] = {
    { { KEY_ESCAPE }, "Back", "Go back", screen_close, .available = is_away },
    { { KEY_FUNCTION(1), '?' }, "Help", "Show this help", .opens = &help_view },
    { { KEY_FUNCTION(2), 'v' },
      "Source",
      "Show the selected kernel's source and machine code",
      .opens = &source_view },
    { { KEY_FUNCTION(3), 'O' },
      "Occupancy",
      "Try other registers, blocks, shared memory and GPUs",
      .opens = &occupancy_view },
    { { KEY_TAB, 'i' },
      "Details",
      "Show everything about the selected kernel",
      .opens = &details_view },
    { { KEY_FUNCTION(4), '/', 'f' },
      "Filter",
      "Narrow the kernels by name as you type",
      .opens = &filter_view,
      .available = screen_has_feed },
    { { KEY_FUNCTION(5), 'o' },
      "Output",
      "Show the program's output, and type to it",
      .opens = &output_view },
    { { KEY_FUNCTION(6), 's' }, "Sort", "Choose the column to sort by", .opens = &sort_view },
    { { KEY_FUNCTION(7), 'C' },
      "Baseline",
      "Choose the run to compare with",
      .opens = &baseline_view },
    { { KEY_FUNCTION(8), 'S' },
      "Save",
      "Save a snapshot of the whole run in this folder",
      .opens = &save_view },
    { { KEY_FUNCTION(9), 'K' }, "Stop", "Stop the program, after asking", .opens = &stop_view },
    { { 'r' }, "Rerun", "Run the program again, after --build, and compare", .opens = &rerun_view },
    { { 'F' },
      "Fetch",
      "Run the program again, quietly, until every figure is in",
      complete,
      .available = can_complete },
    { { 'D' }, "Changes", "Show all that differs from the baseline", .opens = &changes_view },
    { { 'B' }, NULL, "Show the output of the latest build", .opens = &build_view },
    { { 'a', '!' },
      "Advice",
      "List the findings, most time to be saved first",
      .opens = &findings_view },
    { { 'x' },
      "Exact",
      "Capture the selected kernel exactly; its next launches run alone",
      capture,
      .available = can_capture },
    { { 'm' },
      "Memory",
      "Show the selected kernel's traffic through L1, L2 and DRAM",
      .opens = &memory_view },
    { { 'R' },
      "Roofline",
      "Plot the kernels under the DRAM and arithmetic roofs",
      .opens = &roofline_view },
    { { 't' },
      "Timeline",
      "Show copies, idle time and the latest launches by stream",
      .opens = &timeline_view },
    { { 'e' }, "Idle", "Explain the GPU's idle time, by cause and line", .opens = &idle_view },
    { { 'L' },
      "Callers",
      "List GPU time by line or operator, and narrow the kernels to one",
      .opens = &callers_view },
    { { 'n' },
      "Ranges",
      "List the NVTX ranges, and narrow the kernels to one",
      .opens = &ranges_view },
    { { 'P' },
      "Processes",
      "List the processes, and narrow the kernels to one",
      .opens = &processes_view },
    { { 'p', 'Z' },
      "Pause",
      "Freeze the screen, or let it go on; collection never stops",
      toggle_pause,
      .available = can_pause },
    { { 'w' },
      "Window",
      "Switch between the whole run and the last few seconds",
      toggle_window,
      .available = is_recording },
    { { 'z' },
      NULL,
      "Zero the figures for good: all so far was warm-up",
      zero,
      .available = screen_is_live },
    { { KEY_FUNCTION(10), 'q', KEY_CONTROL('C') },
      "Quit",
      "Quit; if the program still runs, ask what to do with it",
      .opens = &quit_view },
    { { KEY_CONTROL('Z') }, NULL, "Suspend warptop; the program runs on", control_terminal, 'Z' },
    { { KEY_CONTROL('L') }, NULL, "Draw the screen afresh", control_terminal, 'L' },
    { { 0 } },
};

static const struct binding *find(const struct screen *screen, const struct binding *table, int key)
{
    for (const struct binding *binding = table; binding && binding->keys[0]; binding++) {
        for (size_t i = 0; i < COUNT(binding->keys); i++) {
            if (binding->keys[i] == key && screen_offers(screen, binding))
                return binding;
        }
    }
    return NULL;
}

static bool is_typed(const struct screen *screen, int key)
{
    const struct view *front = screen_front(screen);

    return front->type && (front->takes ? front->takes(screen, key) : text_input_takes(key));
}

const struct binding *keys_lookup(const struct screen *screen, int key)
{
    const struct view *front = screen_front(screen);
    const struct binding *binding = find(screen, front->keys, key);

    if (is_typed(screen, key))
        return NULL;
    if (!binding && (front->pager || front->table || front->console || front->move))
        binding = find(screen, screen_motion_keys, key);
    if (binding)
        return binding;
    binding = find(screen, keys_global, key);
    return binding && (!front->dialog || binding->act == control_terminal) ? binding : NULL;
}

void keys_press(struct screen *screen, int key)
{
    const struct binding *binding = keys_lookup(screen, key);

    if (is_typed(screen, key))
        screen_front(screen)->type(screen, key);
    if (!binding)
        return;
    if (!binding->opens)
        binding->act(screen, binding->argument);
    else if (binding->opens == screen_front(screen))
        screen_close(screen, 0);
    else
        screen_open(screen, binding->opens);
}

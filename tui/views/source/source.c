/* The source view: its layout and its keys. */
#include "analysis/code/describe.h"
#include "analysis/model/profile_code.h"
#include "tui/views/source/panes.h"
#include "tui/widgets/text_input.h"

#define SIDE_BY_SIDE_CELLS 130
#define SHIFT_CELLS        8
#define MOST_SHIFT_CELLS   400

static struct browser browser;

/* Keys can come before the next frame, and the profile can change between any two. */
static bool is_ready(const struct screen *screen)
{
    return browser_update(&browser, screen) && browser.code->instruction_count;
}

static void open(struct screen *screen)
{
    browser_reset(&browser);
    browser_update(&browser, screen);
}

static void tick(struct screen *screen)
{
    if (browser.pending) {
        browser_update(&browser, screen);
        screen->dirty |= !browser.pending;
    }
}

static void click_row(struct screen *screen, int row)
{
    if (!is_ready(screen) || !browser.page.count)
        return;
    browser.moved = true;
    browser.in_machine = false;
    browser_go_to_row(&browser, row);
}

static void click_instruction(struct screen *screen, int instruction)
{
    if (!is_ready(screen))
        return;
    browser.moved = browser.in_machine = true;
    browser_go_to_instruction(&browser, instruction);
}

static void move(struct screen *screen, int lines)
{
    if (browser.in_machine)
        click_instruction(screen, browser.at.instruction + lines);
    else
        click_row(screen, browser.at.row + lines);
}

static void draw_absence(struct rect body)
{
    struct text_area pane = { .area = rect_inset(body, 1, 1) };
    const char *rebuild = profile_code_rebuild(browser.selected.function, browser.code);

    text_area_paragraph(&pane, STYLE_PLAIN,
                        browser.pending ? "Disassembling..." : profile_code_problem(browser.code));
    text_area_line(&pane);
    if (browser.code->has_facts)
        text_area_paragraph(&pane, STYLE_PLAIN, describe_local(&browser.code->facts).text);
    if (rebuild)
        text_area_paragraph(&pane, STYLE_PLAIN, rebuild);
}

static void draw(struct screen *screen, struct rect body)
{
    if (!browser_update(&browser, screen)) {
        text_area_paragraph(&(struct text_area){ .area = rect_inset(body, 1, 1) }, STYLE_PLAIN,
                            "No kernel is selected.");
        return;
    }
    panes_draw_title(&browser, &body);
    if (!browser.code->instruction_count) {
        draw_absence(body);
        return;
    }
    panes_draw_notes(&browser, rect_take_bottom(&body, MIN(7, body.height / 3)));

    struct rect source = { 0 };
    if (browser.page.count && !browser.machine)
        source = rect_take_top(&body, body.height);
    else if (browser.page.count && body.width >= SIDE_BY_SIDE_CELLS)
        source = rect_take_left(&body, body.width * 11 / 20);
    else if (browser.page.count)
        source = rect_take_top(&body, body.height / 2);

    if (source.height)
        panes_draw_source(screen, &browser, source, click_row);
    if (body.height)
        panes_draw_machine(screen, &browser, body, click_instruction);
    screen->page_lines = (browser.in_machine ? body : source).height - 2;
}

/* Whether a jump can start; if so, Backspace will undo it. */
static bool start_jump(const struct screen *screen)
{
    if (!is_ready(screen))
        return false;
    browser.before = browser.at;
    browser.moved = true;
    return true;
}

static void step_hot(struct screen *screen, int step)
{
    if (start_jump(screen) && !browser_step_hot(&browser, step))
        screen_say(screen, STYLE_ALERT, "Nothing here has samples or marks.");
}

static void go_to_cause(struct screen *screen, int argument)
{
    (void)argument;
    if (is_ready(screen) && browser_cause(&browser) == CODE_NONE)
        screen_say(screen, STYLE_ALERT, "This waits for no load or barrier.");
    else if (start_jump(screen))
        browser_go_to_instruction(&browser, browser_cause(&browser));
}

static void go_to_caller(struct screen *screen, int argument)
{
    int32_t instruction = is_ready(screen) ? browser_instruction(&browser) : CODE_NONE;
    const struct code_place *home =
        instruction == CODE_NONE ? NULL : code_home(browser.code, (size_t)instruction);

    (void)argument;
    if (!home || home->caller == CODE_NONE) {
        screen_say(screen, STYLE_ALERT, "This was not inlined.");
    } else if (start_jump(screen)) {
        browser.in_machine = false;
        browser_go_to_place(&browser, &browser.code->places[home->caller]);
    }
}

static void go_to_peak(struct screen *screen, int argument)
{
    (void)argument;
    if (start_jump(screen) && code_peak(browser.code) != CODE_NONE)
        browser_go_to_instruction(&browser, code_peak(browser.code));
}

static void go_back(struct screen *screen, int argument)
{
    (void)argument;
    if (!is_ready(screen))
        return;

    struct browser_spot spot = browser.before;
    start_jump(screen);
    browser.at = spot;
}

static void toggle_machine(struct screen *screen, int argument)
{
    (void)argument;
    browser.machine = !browser.machine;
    browser.in_machine = is_ready(screen) && !browser.page.count;
}

static bool has_both_panes(const struct screen *screen)
{
    (void)screen;
    return browser.machine && browser.page.count;
}

static void switch_pane(struct screen *screen, int argument)
{
    (void)screen;
    (void)argument;
    browser.moved = true;
    browser.in_machine = !browser.in_machine;
}

static void shift(struct screen *screen, int step)
{
    (void)screen;
    browser.shift = clamp(browser.shift + step * SHIFT_CELLS, 0, MOST_SHIFT_CELLS);
}

static void find_next(struct screen *screen, int step)
{
    if (!*browser.search)
        step_hot(screen, step);
    else if (start_jump(screen) && !browser_find(&browser, step))
        screen_say(screen, STYLE_ALERT, "'%s' is not here.", browser.search);
}

static void open_search(struct screen *screen)
{
    start_jump(screen);
    browser.search[0] = '\0';
}

static void type_search(struct screen *screen, int key)
{
    text_input_edit(browser.search, sizeof browser.search, key);
    if (!is_ready(screen))
        return;
    browser.at = browser.before;
    if (*browser.search)
        browser_find(&browser, 0);
}

static void end_search(struct screen *screen, int cancelled)
{
    if (cancelled)
        type_search(screen, KEY_CONTROL('U'));
    screen_close(screen, 0);
    if (*browser.search && is_ready(screen) && !browser_find(&browser, 0))
        screen_say(screen, STYLE_ALERT, "'%s' is not here.", browser.search);
}

static void prompt_search(struct screen *screen, struct line_writer out)
{
    (void)screen;
    text_input_draw(out, "Search", browser.search);
}

static const struct binding search_keys[] = {
    { { KEY_RETURN, KEY_FUNCTION(4) }, "Done", NULL, end_search, false },
    { { KEY_ESCAPE, KEY_CONTROL('C') }, "Cancel", NULL, end_search, true },
    { { 0 } },
};

static const struct view search_view = {
    .title = "Search",
    .keys = search_keys,
    .dialog = true,
    .open = open_search,
    .type = type_search,
    .prompt = prompt_search,
};

static const struct binding keys[] = {
    { { KEY_FUNCTION(2), 'm' }, "SASS", "Show or hide the machine code", toggle_machine },
    { { KEY_TAB },
      "Pane",
      "Move between the source and the machine code",
      switch_pane,
      .available = has_both_panes },
    { { KEY_FUNCTION(4), '/' }, "Search", "Search the pane as you type", .opens = &search_view },
    { { KEY_FUNCTION(6), ']' },
      "Hot",
      "Go to the next hottest line; without samples, the next marked one",
      step_hot,
      1 },
    { { '[' }, NULL, "Go to the one before", step_hot, -1 },
    { { 'n' }, NULL, "Go to the next match, or without a search the next hot line", find_next, 1 },
    { { 'N' }, NULL, "Go to the previous one", find_next, -1 },
    { { KEY_RETURN }, "Load", "Go to the load that this waits for", go_to_cause },
    { { 'P' }, "Peak", "Go to the peak of live registers", go_to_peak },
    { { 'c' }, "Caller", "Go to where this was inlined", go_to_caller },
    { { 'b', KEY_ERASE }, NULL, "Go back from the last jump", go_back },
    { { KEY_ARROW_LEFT, 'h' }, NULL, "Scroll left", shift, -1 },
    { { KEY_ARROW_RIGHT, 'l' }, NULL, "Scroll right", shift, 1 },
    { { 0 } },
};

static const struct term glossary[] = {
    { "42%", "Share of the kernel's samples. A stall counts for the instruction that waits, and "
             "is not time to be saved. In brackets: that of the code inlined at this line." },
    { "@", "The load that the selected line waits for." },
    { "LIVE", "Machine registers in use; * marks the peak. The allocation can be larger." },
    { "spread", "A warp's threads touch about twice the sectors that they need, or more." },
    { "stride", "Neighbouring threads are a run-time stride apart, as in a[i * n]." },
    { "gather", "The address depends on what each thread has loaded." },
    { "banks, const", "Bank conflicts in shared memory; threads that read different constants." },
    { "spill", "Saves or restores a register that did not fit. A + means further marks." },
    { "array", "Local memory that is no spill: an array indexed at run time, or a call." },
    { "local", "Either of those, in code from before CUDA 12.6." },
    { "fp64, cvt64", "Double-precision arithmetic, and conversion to or from it." },
    { "math", "Division, roots, sines, logarithms: the special-function unit or a routine." },
    { "atom, sync", "An atomic operation; a barrier." },
    { 0 },
};

const struct view source_view = {
    .title = "Source",
    .available = screen_has_function,
    .of_function = true,
    .keys = keys,
    .open = open,
    .draw = draw,
    .move = move,
    .tick = tick,
    .glossary = glossary,
};

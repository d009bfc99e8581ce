/* GPU time by the code that launched it, to show the kernels of one caller. */
#include <stdlib.h>

#include "analysis/model/callers.h"
#include "analysis/model/name.h"
#include "analysis/util/memory.h"
#include "tui/views/parts/cells.h"
#include "tui/views/parts/value.h"
#include "tui/views/state/screen.h"

#define FIGURES_CELLS 27  /* the share, the total, the launches and a gap */
#define KERNEL_CELLS  16  /* the least that is worth having */
#define BAR_COLUMNS   100 /* in less, names need the room */
#define OPEN_PCT      10  /* in the tree, a caller with this much starts unfolded */

enum fold {
    FOLD,
    UNFOLD,
    TOGGLE,
};

static struct table table; /* its first line stands for every launch */
static enum callers_order order;
static struct callers callers; /* of the latest frame or key */
static size_t *shown;          /* indexes of those that no fold hides */
static uint64_t all_ns, all_launches;
static uint64_t chosen; /* the cursor follows this caller as they change places */

/* Those that the user has folded or unfolded. */
static struct choice {
    uint64_t id;
    bool is_open;
} * choices;
static size_t choice_count;

static bool available(const struct screen *screen)
{
    return screen->narrowing.caller || callers_are_known(screen->profile);
}

static bool has_operators(const struct screen *screen)
{
    return callers_have_operators(screen->profile);
}

static bool has_inner(const struct caller *caller)
{
    return caller + 1 < callers.list + caller->end;
}

static bool is_open(const struct caller *caller)
{
    for (size_t i = choice_count; i-- > 0;) {
        if (choices[i].id == caller->id)
            return choices[i].is_open;
    }
    return order == CALLERS_TREE && caller->total_ns >= all_ns / 100 * OPEN_PCT;
}

static void tally(const struct screen *screen)
{
    size_t count = 0;

    callers_deinit(&callers);
    callers_init(&callers, screen->narrowing.unranged, order);
    all_ns = all_launches = 0;
    for (size_t i = 0; i < callers.count; i = callers.list[i].end) {
        all_ns += callers.list[i].total_ns;
        all_launches += callers.list[i].launches;
    }

    size_t at = callers_find(&callers, chosen);
    free(shown);
    shown = memory_array(callers.count, sizeof *shown);
    table.cursor = 0;
    for (size_t i = 0; i < callers.count;
         i = is_open(&callers.list[i]) ? i + 1 : callers.list[i].end) {
        shown[count++] = i;
        if (i <= at && at < callers.list[i].end)
            table.cursor = (int)count;
    }
    table.count = (int)count + 1;
}

/* NULL for the first line. */
static const struct caller *caller_at(int line)
{
    return line > 0 && line < table.count ? &callers.list[shown[line - 1]] : NULL;
}

static enum style style_of(const struct caller *caller)
{
    static const enum style styles[CALL_KIND_COUNT] = {
        [CALL_USER] = STYLE_STRONG,
        [CALL_LIBRARY] = STYLE_FAINT,
        [CALL_OPERATOR] = STYLE_LABEL,
        [CALL_BACKWARD] = STYLE_LABEL,
    };

    return styles[caller->frame->kind];
}

static void draw_name(struct line_writer out, const struct caller *caller, int indent)
{
    line_take(&out, MIN(indent * (int)caller->frame->depth, line_room(&out) / 2));

    struct line_writer mark = line_take(&out, line_cells(glyphs->folded));
    if (has_inner(caller))
        line_text(&mark, STYLE_LABEL, is_open(caller) ? glyphs->unfolded : glyphs->folded);

    char *name = name_fit(caller_name(caller).text, (size_t)line_room(&out));
    line_text(&out, style_of(caller), name);
    free(name);
    line_take(&out, 2);
    if (line_room(&out) > 3)
        line_text(&out, STYLE_FAINT, caller_detail(caller));
}

static void draw_line(struct table_row *row, const struct profile *profile, int bar_cells)
{
    const struct caller *caller = caller_at(row->index);
    uint64_t total_ns = caller ? caller->total_ns : all_ns;
    struct reading share = value_exact(100 * (double)total_ns / (double)MAX(profile->kernel_ns, 1));
    struct line_writer name = table_cell(row);

    value_bar(line_take_right(&name, bar_cells), STYLE_TIME, share, 100);
    line_take_right(&name, 1);
    if (caller)
        draw_name(name, caller, order == CALLERS_TREE ? 1 : 2);
    else
        line_text(&name, STYLE_STRONG, "Every launch");
    table_text(row, STYLE_STRONG, value_brief(share.value, METRIC_UNIT_PCT).text);
    table_text(row, STYLE_PLAIN, value_text((double)total_ns, METRIC_UNIT_NS).text);
    table_text(row, STYLE_PLAIN, text_count(caller ? caller->launches : all_launches).text);
    if (caller && line_room(&row->out) >= KERNEL_CELLS)
        cell_name(&row->out, STYLE_FAINT, profile, &profile->functions[caller->top->function]);
}

/* The chosen caller's whole path, which its line leaves out. */
static void draw_foot(struct line_writer out, const struct screen *screen)
{
    const struct caller *caller = caller_at(table.cursor);

    line_take(&out, 1);
    if (screen->window == FEED_RECENT)
        line_right(&out, STYLE_WARNING, " each row is shared out as in the whole run ");
    else if (screen->profile->untraced_kernel_ns)
        line_right(&out, STYLE_WARNING, " with estimates for untraced launches ");
    if (caller && caller->frame->file)
        line_printf(&out, STYLE_FAINT, "%s:%u  ", caller->frame->file, caller->frame->line);
    if (caller)
        line_text(&out, STYLE_FAINT, caller->frame->function);
}

static void draw(struct screen *screen, struct rect body)
{
    static const char *const titles[] = { "LINE", "OPERATOR", "CALLER" };
    int spare = body.width - 2 - FIGURES_CELLS;
    int bar_cells = body.width < BAR_COLUMNS ? 0 : MIN(spare / 8, 20);
    int name_cells = order != CALLERS_BY_LINE ? clamp(spare - bar_cells, 0, MAX(spare * 3 / 5, 64))
                                              : clamp((spare - bar_cells) * 3 / 5, 0, 64);
    const struct table_column columns[] = {
        { titles[order], name_cells + bar_cells },
        { "TIME", 6, .right = true },
        { "TOTAL", 9, .right = true },
        { "LAUNCHES", 10, 2, .right = true },
        { spare - bar_cells - name_cells >= KERNEL_CELLS ? "TOP KERNEL" : "", TABLE_REST },
        { 0 },
    };

    tally(screen);
    draw_foot(line_at(rect_take_bottom(&body, 1), 0), screen);

    struct table_row row = table_start(&table, body, columns, table.count);
    while (screen_next_row(screen, &row, screen_select))
        draw_line(&row, screen->narrowing.unranged, bar_cells);
}

static void choose(struct screen *screen, int line)
{
    (void)screen;
    chosen = caller_at(line) ? caller_at(line)->id : 0;
}

static void open(struct screen *screen)
{
    if (screen->narrowing.caller)
        order = screen->narrowing.caller_order;
    else if (order == CALLERS_BY_OPERATOR && !has_operators(screen))
        order = CALLERS_BY_LINE;
    chosen = screen->narrowing.caller;
    tally(screen);
}

static void show(struct screen *screen, int argument)
{
    (void)argument;
    tally(screen);
    narrowing_pick_caller(&screen->narrowing, order, caller_at(table.cursor));
    screen_load(screen);
    screen_close(screen, 0);
}

static void reorder(struct screen *screen, int wanted)
{
    order = (enum callers_order)wanted;
    tally(screen);
}

/* To fold what is folded goes to its caller. */
static void fold(struct screen *screen, int how)
{
    tally(screen);

    const struct caller *caller = caller_at(table.cursor), *outer = caller;
    if (!caller)
        return;
    if (how == FOLD && caller->frame->caller && !(has_inner(caller) && is_open(caller))) {
        while (outer->frame != caller->frame->caller)
            outer--;
        chosen = outer->id;
    } else {
        bool opens = how == TOGGLE ? !is_open(caller) : how == UNFOLD;

        APPEND(choices, choice_count, (struct choice){ caller->id, opens });
        chosen = caller->id;
    }
    tally(screen);
}

static const struct term glossary[] = {
    { "LINE", "The innermost line of the program's own code at the launch; for a graph's kernels, "
              "at their capture." },
    { "OPERATOR", "The innermost of PyTorch's operators at the launch." },
    { "TIME", "The GPU time of the kernels that it launched. Times are traced, but stacks are "
              "sampled: a launch without one counts under the latest that was like it." },
    { 0 },
};

static const struct binding keys[] = {
    { { KEY_RETURN }, "Show", "Show only this caller's launches, or all again", show },
    { { '1' }, "Lines", "List the program's own lines", reorder, CALLERS_BY_LINE },
    { { '2' },
      "Operators",
      "List PyTorch's operators",
      reorder,
      CALLERS_BY_OPERATOR,
      .available = has_operators },
    { { '3' }, "Tree", "Show whole stacks, as a tree", reorder, CALLERS_TREE },
    { { KEY_ARROW_RIGHT, 'l', '+' }, NULL, "Unfold the caller", fold, UNFOLD },
    { { KEY_ARROW_LEFT, 'h', '-' }, NULL, "Fold it, or go to the one above", fold, FOLD },
    { { ' ' }, NULL, "Fold or unfold it", fold, TOGGLE },
    { { 0 } },
};

const struct view callers_view = {
    .title = "Callers",
    .available = available,
    .keys = keys,
    .open = open,
    .draw = draw,
    .table = &table,
    .select = choose,
    .glossary = glossary,
};

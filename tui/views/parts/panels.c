#include "tui/views/parts/panels.h"

#include <string.h>

#include "analysis/code/describe.h"
#include "analysis/model/job.h"
#include "analysis/model/profile_code.h"
#include "analysis/output/text/details.h"
#include "tui/views/parts/cells.h"
#include "tui/views/parts/value.h"
#include "tui/widgets/render_screen.h"

#define LABEL_CELLS       12
#define FACT_LABEL_CELLS  8
#define VALUE_CELLS       11 /* " 1.23 TB/s" and its mark */
#define LIMIT_CELLS       14 /* " of 43.8% regs" */
#define SHARE_CELLS       7
#define STALL_TITLE_CELLS 40
#define MOST_BAR_CELLS    30
#define ROOMY_CELLS       56

/* Words may follow a blank mark at once, but not a visible one. */
static void clear_mark(struct line_writer *out, struct reading reading)
{
    line_take(out, *reading_mark(reading) != '\0');
}

static void draw_reading(struct line_writer *out, const struct row *row, enum metric_id id)
{
    struct reading reading = row->kernel->metrics[id];

    value_draw(out, reading, value_text(reading.value, metric_table[id].unit).text);
    clear_mark(out, reading);
}

static void draw_limit(struct text_area *pane, const struct row *row, enum metric_id id)
{
    const struct metric *metric = &metric_table[id];
    struct reading reading = row->kernel->metrics[id];
    struct line_writer out = text_area_labelled(pane, metric->title, LABEL_CELLS);
    bool rate = metric->unit != METRIC_UNIT_PCT;
    int figures = VALUE_CELLS + LIMIT_CELLS + (pane->area.width >= ROOMY_CELLS ? SHARE_CELLS : 0);
    struct line_writer bar = line_take(&out, MIN(line_room(&out) - figures, MOST_BAR_CELLS));
    struct line_writer value = line_take(&out, VALUE_CELLS);
    struct reading share = value_share(reading);
    struct line_writer limit = line_take(&out, rate ? LIMIT_CELLS : line_room(&out));
    struct line_writer percent = line_take(&out, SHARE_CELLS - 1);
    enum style style = rate ? STYLE_MEMORY : STYLE_COMPUTE;

    value_bar(bar, id == METRIC_OCCUPANCY_PCT ? STYLE_WARPS : style, rate ? share : reading, 100);
    value_draw_right(value, reading, value_text(reading.value, metric->unit).text);
    clear_mark(&limit, reading);
    if (!reading.has_limit || !line_whole(&limit, STYLE_FAINT, "of "))
        return;
    line_whole(&limit, STYLE_FAINT, "%s", value_text(reading.limit, metric->unit).text);
    line_take(&limit, 1);
    if (id == METRIC_OCCUPANCY_PCT &&
        !line_whole(&limit, STYLE_PLAIN, "%s", cell_limiter_words(row->kernel, false).text))
        line_text(&limit, STYLE_PLAIN, cell_limiter_words(row->kernel, true).text);
    if (share.source != READING_UNKNOWN)
        value_draw_right(percent, share, value_brief(share.value, METRIC_UNIT_PCT).text);
}

/* How many pipes come before this one when lines are short. */
static int busier_pipes(const struct reading *metrics, enum metric_id pipe)
{
    int count = 0;

    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        count += metric_table[id].group == METRIC_GROUP_PIPE &&
                 (metrics[id].value > metrics[pipe].value ||
                  (metrics[id].value == metrics[pipe].value && id < pipe));
    return count;
}

void panel_limits(struct text_area *pane, const struct row *row)
{
    const struct reading *metrics = row->kernel->metrics;
    /* L2's rate, beside its limit, shows its use too. */
    bool only_use = metrics[METRIC_L2_BYTES_PER_S].source == READING_UNKNOWN &&
                    metrics[METRIC_L2_PCT].source != READING_UNKNOWN;
    enum metric_id spare_l2 = only_use ? METRIC_L2_BYTES_PER_S : METRIC_L2_PCT;

    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        if (metric_table[id].limit && !metric_needs_capture(id) &&
            metric_table[id].group != METRIC_GROUP_PIPE && id != spare_l2)
            draw_limit(pane, row, id);
    }

    int pipe_lines = pane->fixed ? text_area_room(pane) : METRIC_COUNT;
    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        if (metric_table[id].group == METRIC_GROUP_PIPE && busier_pipes(metrics, id) < pipe_lines)
            draw_limit(pane, row, id);
    }
}

static void draw_stall(struct text_area *pane, const char *label, struct reading share,
                       enum style style)
{
    bool roomy = pane->area.width >= ROOMY_CELLS;
    struct line_writer out = text_area_line(pane);

    line_put(line_take(&out, roomy ? STALL_TITLE_CELLS : LABEL_CELLS), STYLE_PLAIN, label);
    value_bar(line_take(&out, MIN(line_room(&out) - SHARE_CELLS, MOST_BAR_CELLS)), style, share,
              100);
    value_draw_right(line_take(&out, SHARE_CELLS), share,
                     value_text(share.value, METRIC_UNIT_PCT).text);
}

static void draw_trust(struct line_writer out, const struct profile_stalls *stalls)
{
    if (stalls->source == READING_UNKNOWN) {
        line_text(&out, STYLE_FAINT, "n/a");
        return;
    }

    struct phrase count = phrase_printf("%s samples, ", text_count(stalls->samples).text);
    if (line_cells(count.text) + line_cells("too few") <= line_room(&out))
        line_text(&out, STYLE_FAINT, count.text);
    line_text(&out, stalls->thin ? STYLE_WARNING : STYLE_GOOD, stalls->thin ? "too few" : "enough");
    line_whole(&out, stalls->thin ? STYLE_WARNING : STYLE_GOOD, " to trust");
}

void panel_stalls(struct text_area *pane, const struct row *row)
{
    struct profile_stalls stalls = row_stalls(row);
    enum record_stall ranked[RECORD_STALL_COUNT];
    int count = (int)profile_rank_stalls(&stalls, ranked);

    draw_trust(text_area_labelled(pane, "Stalls", FACT_LABEL_CELLS), &stalls);
    if (stalls.source == READING_UNKNOWN)
        return;

    /* Warps that were not stalled come last, but where lines are short they must not give way to a
     * smaller reason. The top stall always stays. */
    int stalled = count;
    if (stalls.pct[RECORD_STALL_NOT_SELECTED] > 0)
        ranked[count++] = RECORD_STALL_NOT_SELECTED;
    if (stalls.pct[RECORD_STALL_SELECTED] > 0)
        ranked[count++] = RECORD_STALL_SELECTED;
    while (pane->fixed && count > MAX(text_area_room(pane), 1)) {
        int least = count - 1;

        for (int i = MAX(stalled - 1, 1); i < count; i++)
            least = stalls.pct[ranked[i]] < stalls.pct[ranked[least]] ? i : least;
        stalled -= least < stalled;
        memmove(&ranked[least], &ranked[least + 1], (size_t)(--count - least) * sizeof *ranked);
    }

    for (int i = 0; i < count; i++) {
        const struct metric_stall *words = &metric_stalls[ranked[i]];

        draw_stall(pane, pane->area.width >= ROOMY_CELLS ? words->title : words->label,
                   profile_stall(&stalls, ranked[i]), i >= stalled ? STYLE_GOOD : STYLE_STALL);
    }
}

/* A figure and the words after it, both or neither. */
static bool draw_fact(struct line_writer *out, const char *figure, const char *words)
{
    if (line_cells(figure) + line_cells(words) + 1 > line_room(out))
        return false;
    line_printf(out, STYLE_STRONG, "%s ", figure);
    line_text(out, STYLE_FAINT, words);
    line_take(out, 2);
    return true;
}

static void draw_time(struct line_writer out, const struct row *row)
{
    struct reading spread = row->kernel->metrics[METRIC_STDDEV_NS];

    draw_reading(&out, row, METRIC_MEAN_NS);
    if (spread.source != READING_UNKNOWN)
        line_whole(&out, STYLE_FAINT, "%s%s  ", glyphs->plus_minus,
                   value_text(spread.value, METRIC_UNIT_NS).text);

    struct phrase launches =
        phrase_printf("%s%s", text_count(row->kernel->launches).text,
                      job_launches_mark(job_undercount(row->profile, row->kernel),
                                        job_count_is_estimated(row->kernel)));
    if (!draw_fact(&out, launches.text, row->kernel->launches == 1 ? "launch" : "launches"))
        line_whole(&out, STYLE_PLAIN, "x%s", launches.text);
}

static void draw_local(struct line_writer out, const struct row *row)
{
    draw_reading(&out, row, METRIC_LOCAL_LOAD_BYTES);
    line_whole(&out, STYLE_FAINT, "ld  ");
    draw_reading(&out, row, METRIC_LOCAL_STORE_BYTES);
    line_whole(&out, STYLE_FAINT, "st");
    line_whole(&out, STYLE_FAINT, " per launch");
}

static void draw_resources(struct line_writer out, const struct row *row)
{
    struct reading stack = cell_stack(row);
    struct reading shared = cell_shared(row);

    draw_fact(&out, text_count(row->function->registers).text, "regs");
    if (stack.value > 0)
        draw_fact(&out, value_text(stack.value, METRIC_UNIT_BYTES).text, "stack");
    if (shared.source != READING_UNKNOWN)
        draw_fact(&out, value_text(shared.value, METRIC_UNIT_BYTES).text, "shared");
    if (stack.source != READING_UNKNOWN && stack.value == 0)
        draw_fact(&out, "no", "stack");
}

void panel_launch(struct text_area *pane, const struct row *row)
{
    const struct profile_kernel *kernel = row->kernel;

    draw_time(text_area_labelled(pane, "Time", FACT_LABEL_CELLS), row);
    draw_local(text_area_labelled(pane, "Local", FACT_LABEL_CELLS), row);
    draw_resources(text_area_labelled(pane, "Uses", FACT_LABEL_CELLS), row);

    struct line_writer out = text_area_labelled(pane, "Warp", FACT_LABEL_CELLS);
    draw_reading(&out, row, METRIC_CYCLES_PER_ISSUE);
    line_text(&out, STYLE_FAINT, "cycles per issue");

    out = text_area_labelled(pane, "Grid", FACT_LABEL_CELLS);
    draw_reading(&out, row, METRIC_WAVES);
    line_text(&out, STYLE_FAINT, kernel->metrics[METRIC_WAVES].value == 1 ? "wave  " : "waves  ");
    if (kernel->blocks_per_sm)
        draw_fact(&out, text_count(kernel->blocks_per_sm).text,
                  kernel->blocks_per_sm == 1 ? "block fits an SM" : "blocks fit an SM");
    if (kernel->untraced_launches) {
        out = text_area_labelled(pane, "Trace", FACT_LABEL_CELLS);
        draw_fact(&out, text_count(kernel->untraced_launches).text, "launches untraced");
    }
    if (kernel->graph_launches) {
        out = text_area_labelled(pane, "Graphs", FACT_LABEL_CELLS);
        draw_fact(&out, text_count(kernel->graph_launches).text, "of the launches");
    }
}

void panel_history(struct text_area *pane, const struct row *row, int lines)
{
    const struct profile_kernel *kernel = row->kernel;
    struct reading slots[RECORD_HISTORY_SLOTS];
    struct line_writer out = text_area_labelled(pane, "Trend", FACT_LABEL_CELLS);
    size_t cells = MIN(kernel->history_count, (size_t)line_room(&out));
    double longest = 0;

    if (cells == 0) {
        line_text(&out, STYLE_FAINT, "n/a");
        return;
    }

    /* Where cells are short, each shows the slowest of the slots that fall in it. */
    for (size_t i = 0; i < cells; i++)
        slots[i] = value_exact(0);
    for (size_t i = 0; i < kernel->history_count; i++) {
        struct reading *slot = &slots[i * cells / kernel->history_count];
        slot->value = MAX(slot->value, kernel->history_ns[i]);
        longest = MAX(longest, slot->value);
    }

    /* From zero, with a steady kernel at half height. */
    double full = MAX(longest, 2 * kernel->metrics[METRIC_MEAN_NS].value);
    if (lines > 1) {
        draw_fact(&out, value_text((double)kernel->min_ns, METRIC_UNIT_NS).text, "fastest");
        draw_fact(&out, value_text((double)kernel->max_ns, METRIC_UNIT_NS).text, "slowest");
    }
    for (int line = MAX(1, lines - 1), height = line; line-- > 0;) {
        if (lines > 1)
            out = text_area_labelled(pane, "", FACT_LABEL_CELLS);
        value_graph_line(out, STYLE_TIME, slots, (int)cells, full, line, height);
    }
}

void panel_notes(struct text_area *pane, const struct row *row)
{
    const struct code_facts *facts = &profile_code_get(row->profile, row->function)->facts;
    /* Beside the table, the GPU's problem is already among the notices. */
    const char *said = pane->fixed ? row->profile->devices[row->kernel->device].problem : NULL;
    struct profile_stalls stalls = row_stalls(row);
    enum record_stall ranked[RECORD_STALL_COUNT];
    struct doc doc = { 0 };

    if (row_is_group(row) && row->group->has_forms)
        doc_field(&doc, row_members(row).text,
                  "these figures are of form %u, the heaviest that was not dropped.",
                  row->function->form);
    else if (row_is_group(row))
        doc_field(&doc, row_members(row).text,
                  "stalls are of them all; the rest, of the one with most GPU time.");
    details_add_reasons(&doc, row->kernel, &stalls, true, said);
    /* Where no counter gives local traffic, the machine code still says what the stack is for. */
    if (row->kernel->metrics[METRIC_LOCAL_LOAD_BYTES].source == READING_UNKNOWN &&
        facts->local_instructions)
        doc_field(&doc, "Stack", "%s", describe_local(facts).text);
    if (stalls.source != READING_UNKNOWN && profile_rank_stalls(&stalls, ranked) > 0 &&
        !stalls.thin) {
        doc_begin(&doc, DOC_TERM, metric_stalls[ranked[0]].label);
        doc_add(&doc, "%s", metric_stalls[ranked[0]].meaning);
    }
    render_screen(&doc, pane, 0);
}

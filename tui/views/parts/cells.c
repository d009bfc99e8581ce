#include "tui/views/parts/cells.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/code/occupancy.h"
#include "analysis/model/call_sites.h"
#include "analysis/model/job.h"
#include "analysis/model/name.h"
#include "analysis/model/profile_code.h"
#include "analysis/output/text/diff_phrases.h"
#include "tui/views/parts/value.h"

#define MIN_BAR_CELLS 4
#define PCT_CELLS     5 /* "100%" and its mark */

struct reading cell_reading(const struct row *row, const struct column *column)
{
    struct reading reading =
        column->value ? column->value(row) : row->kernel->metrics[column->metric];

    return column->of_peak ? value_share(reading) : reading;
}

struct reading cell_time(const struct row *row)
{
    return row_totals(row).time_pct;
}

struct reading cell_total(const struct row *row)
{
    struct reading total = row->kernel->metrics[METRIC_MEAN_NS]; /* known whenever the mean is */

    total.value = (double)row_totals(row).total_ns;
    return total;
}

struct reading cell_launches(const struct row *row)
{
    return (struct reading){ .source = row_totals(row).count_is_estimated ? READING_SAMPLED
                                                                          : READING_EXACT,
                             .value = (double)row_totals(row).launches };
}

struct reading cell_registers(const struct row *row)
{
    return value_exact(row->function->registers);
}

struct reading cell_shared(const struct row *row)
{
    if (row->kernel->folded && !row->kernel->mean_blocks)
        return (struct reading){ 0 };
    return value_exact((double)row->function->static_shared_bytes +
                       row->kernel->shape.dynamic_shared_bytes);
}

struct reading cell_stack(const struct row *row)
{
    if (row->function->stack_bytes < 0)
        return (struct reading){ 0 };
    return value_exact((double)row->function->stack_bytes);
}

struct reading cell_threads(const struct row *row)
{
    double threads =
        profile_volume(row->kernel->shape.grid) * profile_volume(row->kernel->shape.block);

    return row->kernel->folded ? (struct reading){ 0 } : value_exact(threads);
}

static struct reading top_stall(const struct row *row, enum record_stall *reason)
{
    struct profile_stalls stalls = row_stalls(row);
    enum record_stall ranked[RECORD_STALL_COUNT];

    *reason = profile_rank_stalls(&stalls, ranked) ? ranked[0] : RECORD_STALL_SELECTED;
    if (stalls.source == READING_UNKNOWN && profile_captured_stall(row->kernel, reason))
        return *profile_captured_stall(row->kernel, reason);
    return profile_stall(&stalls, *reason);
}

struct reading cell_top_stall(const struct row *row)
{
    enum record_stall reason;

    return top_stall(row, &reason);
}

struct reading cell_local(const struct row *row)
{
    return profile_local_bytes(row->kernel);
}

struct reading cell_pid(const struct row *row)
{
    const struct profile *profile = row->profile;
    int32_t rank = profile->process_count ? profile->processes[row->kernel->process].rank : -1;

    return value_exact(rank >= 0 ? rank : row->kernel->pid);
}

struct reading cell_device(const struct row *row)
{
    int32_t index = row->profile->devices[row->kernel->device].smi_index;

    return index >= 0 ? value_exact(index) : (struct reading){ 0 };
}

void cell_draw_figure(struct line_writer out, const struct row *row, const struct column *column)
{
    struct reading reading = cell_reading(row, column);
    enum metric_unit unit = column->of_peak ? METRIC_UNIT_PCT : metric_table[column->metric].unit;

    value_draw_right(out, reading, value_brief(reading.value, unit).text);
    line_take_right(&out, PCT_CELLS + 1);
    line_take(&out, 1);
    if (column->wide.cells && line_room(&out) >= MIN_BAR_CELLS)
        value_bar(out, column->bar, reading, 100);
}

void cell_draw_count(struct line_writer out, const struct row *row, const struct column *column)
{
    struct reading reading = cell_reading(row, column);
    struct phrase count = text_count((uint64_t)MIN(reading.value, 0x1p63));

    if (line_cells(count.text) >= line_room(&out))
        snprintf(count.text, sizeof count.text, "%.0fM", reading.value / 1e6);
    value_draw_right(out, reading, count.text);
}

void cell_draw_id(struct line_writer out, const struct row *row, const struct column *column)
{
    struct reading reading = cell_reading(row, column);

    value_draw_right(out, reading, text_number(reading.value).text);
}

/* A shape cut in the middle of a number would be another shape. */
static void draw_shape(struct line_writer *out, struct phrase words)
{
    while (!line_whole(out, STYLE_PLAIN, "%s", words.text)) {
        char *comma = strrchr(words.text, ',');
        if (!comma)
            return;
        *comma = '\0';
        if (line_cells(words.text) + 1 + line_cells(glyphs->ellipsis) <= line_room(out)) {
            line_printf(out, STYLE_PLAIN, "%s,%s", words.text, glyphs->ellipsis);
            return;
        }
    }
}

struct phrase cell_limiter_words(const struct profile_kernel *kernel, bool brief)
{
    unsigned limiters = kernel->metrics[METRIC_OCCUPANCY_PCT].limit < 100 ? kernel->limiters : 0;
    unsigned first = limiters & -limiters;

    return occupancy_limiter_list(brief ? first : limiters, brief);
}

void cell_mark_debug(struct line_writer *out, const struct profile *profile,
                     const struct profile_function *function)
{
    if (profile_code_is_debug(profile, function))
        line_text(out, STYLE_WARNING, "-G ");
}

void cell_name(struct line_writer *out, enum style style, const struct profile *profile,
               const struct profile_function *function)
{
    cell_mark_debug(out, profile, function);

    char *name = name_fit_among(profile, function->label, (size_t)line_room(out));
    line_text(out, style, name);
    free(name);
}

static void draw_owner(struct line_writer *out, const struct row *row)
{
    if (row->profile->process_count > 1)
        line_text(out, STYLE_PLAIN, row->profile->processes[row->kernel->process].label);
    else
        line_text(out, STYLE_PLAIN, row->profile->devices[row->kernel->device].label);
    line_take(out, 1);
}

void cell_draw_process(struct line_writer out, const struct row *row, const struct column *column)
{
    line_take(&out, 1);
    if (!row->profile->process_count ||
        !line_whole(&out, STYLE_PLAIN, "%s", row->profile->processes[row->kernel->process].label))
        cell_draw_id(out, row, column);
}

void cell_draw_device(struct line_writer out, const struct row *row, const struct column *column)
{
    if (row->kind != ROW_UNFOLDED || !row->group->spread)
        cell_draw_id(out, row, column);
}

void cell_draw_launches(struct line_writer out, const struct row *row, const struct column *column)
{
    cell_draw_count(out, row, column);
    line_right(&out, STYLE_WARNING,
               job_launches_mark(row_totals(row).undercounted, row_totals(row).count_is_estimated));
}

void cell_draw_duration(struct line_writer out, const struct row *row, const struct column *column)
{
    cell_draw_figure(out, row, column);
    if (row_totals(row).estimated && cell_reading(row, column).source == READING_SAMPLED)
        line_right(&out, STYLE_WARNING, JOB_ESTIMATE_MARK);
}

static void draw_member(struct line_writer out, const struct row *row)
{
    line_printf(&out, STYLE_FAINT, " %s",
                row->kind == ROW_SHAPE ? glyphs->branch : glyphs->last_branch);
    line_take(&out, 1);
    if (row->group->spread)
        draw_owner(&out, row);
    if (row->group->has_forms)
        line_printf(&out, STYLE_PLAIN, "form %u ", row->function->form);
    if (row->kernel->dropped)
        line_right(&out, STYLE_FAINT, " dropped");
    if (!line_whole(&out, STYLE_PLAIN, "%s", phrase_shape(row->kernel).text))
        draw_shape(&out, phrase_bare_shape(row->kernel));
}

void cell_draw_name(struct line_writer out, const struct row *row, const struct column *column)
{
    bool folded = row->kind == ROW_FOLDED;

    (void)column;
    if (row_is_shape(row)) {
        draw_member(out, row);
        return;
    }
    if (row_is_group(row))
        line_text(&out, STYLE_LABEL, folded ? glyphs->folded : glyphs->unfolded);
    cell_name(&out, STYLE_PLAIN, row->profile, row->function);
    if (row_is_group(row))
        line_right(&out, STYLE_FAINT,
                   (folded ? phrase_printf(" 1 of %zu", row->group->row_count)
                           : phrase_printf(" %s", row_members(row).text))
                       .text);
}

void cell_draw_shape(struct line_writer out, const struct row *row, const struct column *column)
{
    (void)column;
    line_take(&out, 1);
    draw_shape(&out, phrase_bare_shape(row->kernel));
}

void cell_draw_occupancy(struct line_writer out, const struct row *row, const struct column *column)
{
    struct reading reading = cell_reading(row, column);

    line_take(&out, line_room(&out) > column->narrow.cells);
    if (line_room(&out) >= column->medium.cells)
        line_put(line_take_right(&out, (int)strlen("blocks")), STYLE_FAINT,
                 cell_limiter_words(row->kernel, true).text);

    struct line_writer number = line_take_right(&out, (int)sizeof "100/100");
    value_bar(out, column->bar, reading, 100);
    value_draw_right(number, reading, value_pair(reading, METRIC_UNIT_PCT).text);
}

void cell_draw_top_stall(struct line_writer out, const struct row *row, const struct column *column)
{
    enum record_stall reason;
    struct reading reading = top_stall(row, &reason);
    struct line_writer number = line_take_right(&out, PCT_CELLS);

    (void)column;
    line_take(&out, 1);
    if (reading.source == READING_UNKNOWN) {
        value_draw(&out, reading, "");
        return;
    }
    value_draw_right(number, reading, value_brief(reading.value, METRIC_UNIT_PCT).text);
    line_text(&out, value_looks[reading_quality(reading)].style, metric_stalls[reason].label);
}

enum style cell_change_style(const struct timing_change *time)
{
    return time->verdict == TIMING_FASTER   ? STYLE_GOOD
           : time->verdict == TIMING_SLOWER ? STYLE_BAD
           : time->verdict == TIMING_SAME   ? STYLE_FAINT
                                            : STYLE_WARNING;
}

static bool is_compared(const struct row *row)
{
    return row->change && row->change->time.verdict != TIMING_UNKNOWN;
}

struct reading cell_change(const struct row *row)
{
    return is_compared(row) ? value_exact(row->change->time.pct) : (struct reading){ 0 };
}

struct reading cell_was(const struct row *row)
{
    return is_compared(row) ? value_exact(row->change->time.old.mean_ns) : (struct reading){ 0 };
}

void cell_draw_change(struct line_writer out, const struct row *row, const struct column *column)
{
    const struct diff_row *change = row->change;

    (void)column;
    line_take_right(&out, 1);
    if (!change)
        return;
    if (change->time.verdict == TIMING_FASTER || change->time.verdict == TIMING_SLOWER)
        line_right(&out, cell_change_style(&change->time), diff_phrase_pct(change->time.pct).text);
    else
        line_right(&out, cell_change_style(&change->time),
                   change->old && change->time.verdict == TIMING_UNKNOWN ? "n/a"
                                                                         : diff_status(change));
}

/* The stack that stands for the row's heaviest line, or NULL. */
static const struct call_frame *heaviest_line(const struct row *row, size_t *ret_count)
{
    struct call_share *lines;

    *ret_count = call_sites_of(row->kernel, CALL_BY_LINE, &lines);

    const struct call_frame *stack = *ret_count ? lines->frame : NULL;
    free(lines);
    return stack && stack->user ? stack : NULL;
}

struct reading cell_line(const struct row *row)
{
    const struct call_frame *stack = heaviest_line(row, &(size_t){ 0 });

    return stack ? value_exact(MAX(stack->user->line, 1)) : (struct reading){ 0 };
}

/* A file's name gives way at its start, so that the line stays whole. */
void cell_draw_line(struct line_writer out, const struct row *row, const struct column *column)
{
    size_t count;
    const struct call_frame *stack = heaviest_line(row, &count);
    struct phrase place = phrase_printf("%s%s", call_site_place(stack).text, count > 1 ? "+" : "");
    const char *rest = place.text;

    (void)column;
    line_take(&out, 1);
    if (stack && stack->user->file && line_cells(rest) > line_room(&out)) {
        line_text(&out, STYLE_PLAIN, glyphs->ellipsis);
        while (*rest && line_cells(rest) > line_room(&out))
            rest += text_prefix_bytes(rest, 1);
    }
    line_text(&out, stack ? STYLE_PLAIN : STYLE_FAINT, stack ? rest : "n/a");
}

#include "analysis/output/text/roofline_print.h"

#include <math.h>
#include <string.h>

#include "analysis/output/text/columns.h"

enum {
    MOST_MARKS = 'z' - 'a' + 1,
    NAME_CHARS = 60,
    MOST_INTENSITY = 10000, /* beyond it there is too little DRAM traffic to measure */
};

/* The rows of one picture. */
struct marks {
    const struct profile *profile;
    const struct profile_kernel *kernels[MOST_MARKS];
    size_t count;
    size_t left_out;
};

static const struct roofline_point *point_of(const struct profile *profile,
                                             const struct profile_kernel *kernel)
{
    return &findings_of_kernel(profile, kernel)->roofline;
}

/* As on the screen, a capital is exact. */
static struct phrase letter_of(const struct roofline_point *point, size_t index)
{
    return phrase_printf("%c", (point->exact ? 'A' : 'a') + (int)index);
}

static void add_picture(struct doc *doc, const struct marks *marks, const char *model)
{
    double peaks[ROOFLINE_PRECISION_COUNT] = { 0 };
    double bytes_per_s = 0;

    for (size_t i = 0; i < marks->count; i++) {
        const struct roofline_point *point = point_of(marks->profile, marks->kernels[i]);

        peaks[point->precision] = fmax(peaks[point->precision], point->peak_flops_per_s);
        bytes_per_s = fmax(bytes_per_s, point->peak_bytes_per_s);
    }
    doc_block(doc, DOC_ROOFLINE,
              "%s. A solid dot's FLOPs were counted. A hollow one's come from the tensor pipe's "
              "use, or are "
              "estimated as if all 32 threads took part, so the truth may be lower. A kernel "
              "beyond the axes is drawn at their edge.",
              model);
    for (enum roofline_precision each = 0; each < ROOFLINE_PRECISION_COUNT; each++) {
        if (peaks[each] > 0)
            doc_plot(doc, DOC_ROOF, roofline_precision_names[each], peaks[each], bytes_per_s);
    }
    for (size_t i = 0; i < marks->count; i++) {
        const struct roofline_point *point = point_of(marks->profile, marks->kernels[i]);

        doc_plot(doc, point->exact ? DOC_POINT : DOC_ESTIMATED_POINT, letter_of(point, i).text,
                 point->flops_per_s, point->flops_per_s / point->flops_per_byte);
        columns_add_name(doc, marks->profile, marks->kernels[i], NAME_CHARS, COLUMNS_SHAPE);
    }
}

static void add_table(struct doc *doc, const struct marks *marks)
{
    static const struct doc_column columns[] = {
        { "", DOC_STRONG },     { "Kernel", DOC_NAME },       { "FLOP/byte", DOC_NUMBER },
        { "Rate", DOC_NUMBER }, { "Of its roof", DOC_PLAIN }, { 0 },
    };

    doc_table(doc, DOC_TABLE, columns);
    for (size_t i = 0; i < marks->count; i++) {
        const struct roofline_point *point = point_of(marks->profile, marks->kernels[i]);
        bool flat = point->ceiling_flops_per_s >= point->peak_flops_per_s;
        double pct = fmin(100 * point->flops_per_s / point->ceiling_flops_per_s, 100);

        doc_cell(doc, letter_of(point, i).text);
        doc_cell(doc, "");
        columns_add_name(doc, marks->profile, marks->kernels[i], NAME_CHARS, COLUMNS_SHAPE);
        doc_keyed_cell(doc,
                       point->flops_per_byte > MOST_INTENSITY
                           ? ">10000"
                           : text_figure(point->flops_per_byte, METRIC_UNIT_NUMBER).text,
                       point->flops_per_byte);
        doc_keyed_cell(doc, text_figure(point->flops_per_s, METRIC_UNIT_FLOPS_PER_S).text,
                       point->flops_per_s);
        doc_keyed_cell(doc, point->exact || roofline_is_tensor(point->precision) ? "" : "at most ",
                       pct);
        doc_add(doc, "%s of %s", text_figure(pct, METRIC_UNIT_PCT).text,
                flat ? roofline_precision_names[point->precision] : "DRAM");
        doc_bar(doc, pct, 100);
    }
    if (marks->left_out)
        doc_block(doc, DOC_ITEM, "and %s with less time",
                  phrase_counted(marks->left_out, "row", "rows").text);
}

static void add_model(struct doc *doc, const struct overview *overview, size_t lines,
                      const char *model)
{
    const struct profile *profile = overview->profile;
    struct marks marks = { .profile = profile };

    for (size_t i = 0; i < lines; i++) {
        const struct profile_kernel *kernel = overview->sums.lines[i].lead;

        if (strcmp(profile->devices[kernel->device].name, model) != 0 ||
            point_of(profile, kernel)->why)
            continue;
        if (marks.count < MOST_MARKS)
            marks.kernels[marks.count++] = kernel;
        else
            marks.left_out++;
    }
    if (!marks.count)
        return;
    add_picture(doc, &marks, model);
    add_table(doc, &marks);
}

/* Each reason once, with how many rows it covers. */
static void add_reasons(struct doc *doc, const struct overview *overview, size_t lines)
{
    static const struct doc_column columns[] = { { "Rows", DOC_NUMBER },
                                                 { "Why such a row has no place", DOC_PLAIN },
                                                 { 0 } };
    size_t listed = 0;

    for (size_t i = 0; i < lines; i++) {
        const char *why = point_of(overview->profile, overview->sums.lines[i].lead)->why;
        size_t count = 0;
        bool said = false;

        for (size_t k = 0; why && k < lines && !said; k++) {
            const char *other = point_of(overview->profile, overview->sums.lines[k].lead)->why;
            bool same = other && strcmp(other, why) == 0;

            said = same && k < i;
            count += same;
        }
        if (!why || said)
            continue;
        if (!listed++)
            doc_table(doc, DOC_LIST, columns);
        doc_cell(doc, text_count(count).text);
        doc_cell(doc, why);
    }
}

void roofline_add(struct doc *doc, const struct overview *overview, size_t lines)
{
    const struct profile *profile = overview->profile;

    if (!lines)
        return;
    doc_section(doc, "Roofline");
    for (size_t i = 0; i < profile->device_count; i++) {
        size_t first = 0;

        while (strcmp(profile->devices[first].name, profile->devices[i].name) != 0)
            first++;
        if (first == i)
            add_model(doc, overview, lines, profile->devices[i].name);
    }
    add_reasons(doc, overview, lines);
}

#include "analysis/output/prometheus.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/findings/findings.h"
#include "analysis/model/job.h"
#include "analysis/model/name.h"
#include "analysis/model/phrases.h"
#include "analysis/model/profile_code.h"
#include "analysis/model/ranks.h"
#include "analysis/util/memory.h"
#include "collectors/record/stall.h"

enum {
    MOST_ROWS = 50,
    MOST_DEVICES = 64,
    MOST_LEFT_OUT = 64,
    LABEL_CHARS = 120,
};

static const struct base_unit {
    const char *suffix;
    const char *renamed;
    double scale;
} base_units[] = {
    [METRIC_UNIT_NUMBER] = { "", "", 1 },
    [METRIC_UNIT_PCT] = { "_pct", "_ratio", 0.01 },
    [METRIC_UNIT_NS] = { "_ns", "_seconds", 1e-9 },
    [METRIC_UNIT_BYTES] = { "_bytes", "_bytes", 1 },
    [METRIC_UNIT_BYTES_PER_S] = { "_bytes_per_s", "_bytes_per_second", 1 },
    [METRIC_UNIT_FLOPS] = { "", "", 1 },
    [METRIC_UNIT_FLOPS_PER_S] = { "_per_s", "_per_second", 1 },
};

struct page {
    const struct profile *profile;
    FILE *out;
    size_t rows;
    struct strbuf labels[MOST_ROWS];
    struct phrase family; /* the last that was declared */
};

static void add_label(struct strbuf *labels, const char *name, const char *text)
{
    char *fitted = name_fit(text, LABEL_CHARS);

    strbuf_join(labels, ",", "%s=\"", name);
    for (const char *next = fitted; *next; next++)
        strbuf_printf(labels, "%s%c", *next == '\\' || *next == '"' ? "\\" : "", *next);
    strbuf_add(labels, "\"");
    free(fitted);
}

/* A GPU goes by its number, or by its UUID if that would not tell it from the others. */
static void add_gpu(struct strbuf *labels, const struct profile *profile, size_t index)
{
    const struct profile_device *device = &profile->devices[index];

    add_label(labels, "gpu",
              device->is_numbered ? text_number(device->smi_index).text : device->uuid);
    if (job_spans_hosts(profile))
        add_label(labels, "host", device->host ? device->host : "");
}

/* Rows that agree in name, GPU and shape, as those of two processes do, are numbered in the order
 * in which they appeared. A pid would start new series at every run. */
static void number_variants(struct strbuf *labels, const struct profile_kernel *const *rows,
                            size_t count)
{
    size_t variants[MOST_ROWS] = { 0 };

    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < count; j++)
            variants[i] += rows[j]->id < rows[i]->id && strcmp(labels[i].text, labels[j].text) == 0;
    }
    for (size_t i = 0; i < count; i++)
        strbuf_printf(&labels[i], ",variant=\"%zu\"", variants[i]);
}

static void label_rows(struct page *page)
{
    const struct profile_kernel *rows[MOST_ROWS];
    struct strbuf *labels = page->labels;

    for (size_t i = 0; i < page->rows; i++) {
        rows[i] = &page->profile->kernels[i];
        add_label(&labels[i], "kernel", page->profile->functions[rows[i]->function].short_name);
        add_gpu(&labels[i], page->profile, rows[i]->device);
        add_label(&labels[i], "grid", phrase_size(rows[i]->shape.grid).text);
        add_label(&labels[i], "block", phrase_size(rows[i]->shape.block).text);
    }
    number_variants(labels, rows, page->rows);
}

static void declare(struct page *page, const char *name, const char *help)
{
    const char *last = strrchr(name, '_');

    page->family = phrase_printf("warptop_%s", name);
    fprintf(page->out, "# HELP warptop_%s %s\n# TYPE warptop_%s %s\n", name, help, name,
            last && strcmp(last, "_total") == 0 ? "counter" : "gauge");
}

/* A sample of the last family. The format gives its labels. */
__attribute__((format(printf, 3, 4))) static void put(const struct page *page, struct phrase value,
                                                      const char *format, ...)
{
    va_list args;

    va_start(args, format);
    fprintf(page->out, "%s{", page->family.text);
    vfprintf(page->out, format, args);
    fprintf(page->out, "} %s\n", value.text);
    va_end(args);
}

static struct phrase whole(uint64_t count)
{
    return phrase_printf("%" PRIu64, count);
}

static void write_single(struct page *page, const char *name, const char *help, double value)
{
    declare(page, name, help);
    fprintf(page->out, "warptop_%s %s\n", name, text_number(value).text);
}

static void write_run(struct page *page)
{
    const struct profile *profile = page->profile;
    size_t running = 0;

    for (size_t i = 0; i < profile->process_count; i++)
        running += profile->processes[i].state == PROFILE_RUNNING;
    write_single(page, "running_processes", "Recorded processes that are still running.",
                 (double)running);
    write_single(page, "recorded_seconds_total", "Wall time recorded.",
                 (double)profile->elapsed_ns / 1e9);
    write_single(page, "gpu_seconds_total", "GPU time of all kernels.",
                 (double)profile->kernel_ns / 1e9);
    write_single(page, "held_seconds_total", "Time for which warptop held the program.",
                 (double)profile->held_ns / 1e9);
    write_single(page, "lost_records_total", "Launches and copies that no figure counts.",
                 (double)profile->lost_records);
    write_single(page, "dropped_samples_total", "Stall samples that were dropped.",
                 (double)profile->dropped_samples);
    write_single(page, "omitted_kernels", "Rows that have no series of their own.",
                 (double)(profile->kernel_count - page->rows + profile->hidden_kernels));

    declare(page, "gpu_info", "The GPUs that the gpu label refers to.");
    for (size_t i = 0; i < profile->device_count && i < MOST_DEVICES; i++) {
        struct strbuf labels = { 0 };

        add_gpu(&labels, profile, i);
        add_label(&labels, "name", profile->devices[i].name);
        add_label(&labels, "uuid", profile->devices[i].uuid);
        put(page, whole(1), "%s", labels.text);
        free(labels.text);
    }
}

/* Sums over processes and GPUs, so that there is one series of each. */
static void write_job(struct page *page)
{
    const struct profile *profile = page->profile;
    double refused = 0, copy_only_ns = 0, idle_ns = 0;

    for (size_t i = 0; i < profile->failure_count; i++)
        refused += (double)profile->failures[i].count;
    write_single(page, "refused_launches_total", "Launches that the driver refused.", refused);
    if (job_tracing(profile).is_measured)
        write_single(page, "tracing_ratio",
                     "The largest share of a process's time that tracing was measured to take.",
                     job_tracing(profile).time_pct / 100);
    if (job_is_partly_traced(profile))
        write_single(page, "traced_ratio", "The least share of a process's time that was traced.",
                     job_traced_pct(profile) / 100);
    if (!profile->activity_count)
        return;
    for (size_t i = 0; i < profile->activity_count; i++) {
        struct job_activity activity = job_activity_extrapolated(profile, &profile->activities[i]);

        copy_only_ns += (double)activity.copy_only_ns;
        idle_ns += (double)activity.short_gap_ns + (double)activity.long_gap_ns;
    }
    write_single(page, "copy_only_seconds_total", "Time with a copy running and no kernel.",
                 copy_only_ns / 1e9);
    write_single(page, "idle_seconds_total", "Time between kernels with nothing running.",
                 idle_ns / 1e9);
    declare(page, "copied_bytes_total", "Bytes copied or set.");
    for (size_t kind = 0; kind < RECORD_COPY_KIND_COUNT; kind++) {
        uint64_t bytes = 0;

        for (size_t i = 0; i < profile->activity_count; i++)
            bytes += profile->activities[i].copies[kind].bytes;
        put(page, whole(bytes), "kind=\"%s\"", job_kind_names[kind]);
    }
}

static void write_left_out(struct page *page)
{
    const struct profile *profile = page->profile;

    write_single(page, "left_out_files",
                 "Files and sub-folders of the recording that gave nothing.",
                 (double)profile->left_out_count);
    declare(page, "left_out_info", "Each of those, by its path within the recording.");
    for (size_t i = 0; i < profile->left_out_count && i < MOST_LEFT_OUT; i++) {
        struct strbuf labels = { 0 };

        add_label(&labels, "name", profile->left_out[i].name);
        put(page, whole(1), "%s", labels.text);
        free(labels.text);
    }
}

static void write_totals(struct page *page)
{
    const struct profile_kernel *kernels = page->profile->kernels;

    declare(page, "kernel_launches_total", "Launches of the kernel.");
    for (size_t i = 0; i < page->rows; i++)
        put(page, whole(kernels[i].launches), "%s", page->labels[i].text);
    declare(page, "kernel_gpu_seconds_total", "GPU time of the kernel.");
    for (size_t i = 0; i < page->rows; i++)
        put(page, text_number((double)kernels[i].total_ns / 1e9), "%s", page->labels[i].text);
    if (!job_is_partly_traced(page->profile))
        return;
    declare(page, "kernel_untraced_launches_total",
            "Launches of the kernel whose GPU time is an estimate.");
    for (size_t i = 0; i < page->rows; i++)
        put(page, whole(kernels[i].untraced_launches), "%s", page->labels[i].text);
}

static void write_debug_builds(struct page *page)
{
    const struct profile *profile = page->profile;

    declare(page, "kernel_debug_build",
            "1 if it was built with -G, so that its figures say nothing about speed.");
    for (size_t i = 0; i < page->rows; i++) {
        const struct code *code =
            profile_code_get(profile, &profile->functions[profile->kernels[i].function]);

        if (code->has_facts)
            put(page, whole(code->facts.debug), "%s", page->labels[i].text);
    }
}

static void write_metric(struct page *page, enum metric_id id)
{
    const struct metric *metric = &metric_table[id];
    const struct base_unit *unit = &base_units[metric->unit];
    int stem = (int)(strlen(metric->name) - strlen(unit->suffix));
    struct phrase name = phrase_printf("kernel_%.*s%s", stem, metric->name, unit->renamed);
    struct phrase limit = phrase_printf("kernel_%.*s_limit%s", stem, metric->name, unit->renamed);

    declare(page, name.text, metric->meaning);
    for (size_t i = 0; i < page->rows; i++) {
        const struct reading *reading = &page->profile->kernels[i].metrics[id];

        if (reading->source != READING_UNKNOWN)
            put(page, text_number(reading->value * unit->scale), "%s,source=\"%s\"",
                page->labels[i].text, reading_source_names[reading->source]);
    }

    /* Other shares of peak always have the limit 1. */
    if (!metric->limit ||
        (metric->unit == METRIC_UNIT_PCT && id != METRIC_OCCUPANCY_PCT && id != METRIC_TENSOR_PCT))
        return;
    declare(page, limit.text, metric->limit);
    for (size_t i = 0; i < page->rows; i++) {
        const struct reading *reading = &page->profile->kernels[i].metrics[id];

        if (reading->has_limit)
            put(page, text_number(reading->limit * unit->scale), "%s", page->labels[i].text);
    }
}

static void write_stalls(struct page *page)
{
    declare(page, "kernel_stall_ratio", "The share of stall samples that had this reason.");
    for (size_t i = 0; i < page->rows; i++) {
        struct profile_stalls stalls =
            profile_kernel_stalls(page->profile, &page->profile->kernels[i]);

        for (enum record_stall reason = 0; reason < RECORD_STALL_COUNT; reason++) {
            if (stalls.source != READING_UNKNOWN && stalls.pct[reason] > 0)
                put(page, text_number(stalls.pct[reason] / 100), "%s,source=\"%s\",reason=\"%s\"",
                    page->labels[i].text, reading_source_names[stalls.source], stall_name(reason));
        }
    }
}

static void write_stakes(const struct page *page, const char *labels,
                         const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->list[i];

        put(page, text_number((double)finding->stake_ns / 1e9),
            "%s%sfinding=\"%s\",suspected=\"%s\"", labels, *labels ? "," : "", finding->id,
            finding->suspected ? "true" : "false");
    }
}

static void write_findings(struct page *page)
{
    declare(page, "kernel_finding_seconds", "GPU time at stake in a finding about the kernel.");
    for (size_t i = 0; i < page->rows; i++)
        write_stakes(page, page->labels[i].text,
                     findings_of_kernel(page->profile, &page->profile->kernels[i]));
    declare(page, "finding_seconds", "Time at stake in a finding about the whole program.");
    write_stakes(page, "", findings_of_program(page->profile));
}

static void put_spread(const struct page *page, const char *labels, struct ranks_spread spread)
{
    const char *const names[] = { "least", "median", "most" };
    const uint64_t times_ns[] = { spread.least_ns, spread.median_ns, spread.most_ns };

    for (size_t i = 0; i < COUNT(names); i++)
        put(page, text_number((double)times_ns[i] / 1e9), "%s%sstat=\"%s\"", labels,
            *labels ? "," : "", names[i]);
}

/* The rows of a large job's first kernel would take every series. These have no gpu label. */
static void write_sums(struct page *page, const struct kernel_sums *sums)
{
    const struct profile *profile = page->profile;
    size_t count = MIN(sums->line_count, page->rows);
    const struct profile_kernel *leads[MOST_ROWS] = { 0 };
    struct strbuf labels[MOST_ROWS] = { 0 };

    for (size_t i = 0; i < count; i++) {
        const struct kernel_sum *sum = &sums->lines[i];

        leads[i] = sum->lead;
        add_label(&labels[i], "kernel", profile->functions[sum->lead->function].short_name);
        add_label(&labels[i], "grid",
                  sum->shape_count > 1 ? "" : phrase_size(sum->lead->shape.grid).text);
        add_label(&labels[i], "block",
                  sum->shape_count > 1 ? "" : phrase_size(sum->lead->shape.block).text);
    }
    number_variants(labels, leads, count);
    declare(page, "job_kernel_launches_total", "Launches of the kernel in all ranks.");
    for (size_t i = 0; i < count; i++)
        put(page, whole(sums->lines[i].launches), "%s", labels[i].text);
    declare(page, "job_kernel_gpu_seconds_total", "GPU time of the kernel in all ranks.");
    for (size_t i = 0; i < count; i++)
        put(page, text_number((double)sums->lines[i].total_ns / 1e9), "%s", labels[i].text);
    declare(page, "job_kernel_rank_seconds", "GPU time of the kernel in one rank.");
    for (size_t i = 0; i < count; i++) {
        put_spread(page, labels[i].text,
                   ranks_spread_of(profile, sums->lines[i].rows, sums->lines[i].row_count));
        free(labels[i].text);
    }
}

static void write_ranks(struct page *page)
{
    struct kernel_sums sums;

    kernel_sums_init(&sums, page->profile);

    struct ranks ranks = ranks_compare(page->profile, &sums);
    if (ranks.work.count > 1) {
        write_single(page, "job_ranks",
                     "Processes that launched kernels, once for each of their GPUs.",
                     (double)ranks.work.count);
        declare(page, "job_rank_seconds", "GPU time of one rank's kernels, without communication.");
        put_spread(page, "", ranks.work);
        write_sums(page, &sums);
    }
    if (ranks.straggler) {
        struct strbuf labels = { 0 };

        add_label(&labels, "rank", ranks_label(page->profile, ranks.straggler));
        declare(page, "job_straggler_seconds", "How far the straggler is behind the median rank.");
        put(page, text_number((double)MAX(ranks.more_work_ns, ranks.less_wait_ns) / 1e9), "%s",
            labels.text);
        free(labels.text);
    }
    kernel_sums_deinit(&sums);
}

void report_prometheus(const struct profile *profile, size_t top, FILE *out)
{
    size_t most_rows = top ? MIN(top, MOST_ROWS) : MOST_ROWS;
    struct page page = { profile, out, .rows = MIN(profile->kernel_count, most_rows) };

    label_rows(&page);
    write_run(&page);
    write_job(&page);
    write_left_out(&page);
    write_totals(&page);
    write_debug_builds(&page);
    for (enum metric_id id = 0; id < METRIC_COUNT; id++)
        write_metric(&page, id);
    write_stalls(&page);
    write_findings(&page);
    write_ranks(&page);
    for (size_t i = 0; i < page.rows; i++)
        free(page.labels[i].text);
}

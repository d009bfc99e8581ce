/* report_csv.c: a profile as CSV, with a line for each kernel. */
#include <stdlib.h>

#include "analysis/model/call_sites.h"
#include "analysis/model/job.h"
#include "analysis/model/profile_code.h"
#include "analysis/model/ranks.h"
#include "analysis/output/csv/csv.h"
#include "analysis/output/csv/writers.h"
#include "analysis/output/json/callers_json.h"
#include "analysis/output/text/findings_print.h"
#include "analysis/output/text/job_phrases.h"
#include "analysis/util/memory.h"
#include "collectors/record/stall.h"

static void put_state(struct csv *line, const char *title, const struct reading *state)
{
    struct phrase source = phrase_printf("%s%s%s", reading_source_names[state->source],
                                         state->thin ? " thin" : "", state->stale ? " stale" : "");

    csv_word(line, title, "_source", source.text);
    csv_text(line, title, "_why", state->why);
}

static void put_launch(struct csv *line, const struct profile_function *function,
                       const struct profile_kernel *kernel)
{
    static const char *const titles[][3] = { { "grid_x", "grid_y", "grid_z" },
                                             { "block_x", "block_y", "block_z" },
                                             { "cluster_x", "cluster_y", "cluster_z" } };
    const uint32_t *sizes[] = { kernel->shape.grid, kernel->shape.block, kernel->shape.cluster };
    struct phrase limiters = { "" };

    for (size_t i = 0; i < 3; i++) {
        for (size_t axis = 0; axis < 3; axis++)
            csv_count(line, titles[i][axis], sizes[i][axis] > 0, sizes[i][axis]);
    }
    csv_count(line, "registers", true, function->registers);
    csv_count(line, "static_shared_bytes", true, function->static_shared_bytes);
    csv_count(line, "dynamic_shared_bytes", !kernel->folded || kernel->mean_blocks,
              kernel->shape.dynamic_shared_bytes);
    csv_count(line, "stack_bytes", function->stack_bytes >= 0, (uint64_t)function->stack_bytes);
    csv_count(line, "blocks_per_sm", kernel->blocks_per_sm > 0, kernel->blocks_per_sm);
    for (size_t bit = 0; bit < OCCUPANCY_LIMITER_COUNT; bit++) {
        if (kernel->limiters >> bit & 1)
            phrase_join(&limiters, " ", occupancy_limiters[bit].name);
    }
    csv_word(line, "limiters", "", limiters.text);
}

static void put_figures(struct csv *line, const struct profile_kernel *kernel,
                        const struct profile_stalls *stalls)
{
    for (size_t id = 0; id < METRIC_COUNT; id++) {
        const struct reading *reading = &kernel->metrics[id];
        const char *name = metric_table[id].name;

        csv_number(line, name, "", reading->source != READING_UNKNOWN, reading->value);
        if (metric_table[id].limit)
            csv_number(line, name, "_limit", reading->has_limit, reading->limit);
        put_state(line, name, reading);
    }

    const struct reading state = profile_stall(stalls, RECORD_STALL_SELECTED);
    csv_count(line, "stall_samples", true, stalls->samples);
    put_state(line, "stall", &state);
    for (enum record_stall reason = 0; reason < RECORD_STALL_COUNT; reason++)
        csv_number(line, phrase_printf("stall_%s", stall_name(reason)).text, "_pct",
                   stalls->source != READING_UNKNOWN, stalls->pct[reason]);
}

/* The ids of all, and the place and text of the first. */
static void put_findings(struct csv *line, const struct profile *profile,
                         const struct profile_kernel *kernel)
{
    const struct findings *findings = &(struct findings){ 0 };
    struct phrase ids = { "" };

    if (!line->is_header)
        findings = findings_of_kernel(profile, kernel);
    for (size_t i = 0; i < findings->count; i++)
        phrase_join(&ids, " ", findings->list[i].id);

    const struct finding *first = findings->count ? findings->list : &(struct finding){ 0 };
    char *text = findings->count ? findings_text(first) : NULL;
    const struct code *code =
        line->is_header ? &(struct code){ 0 }
                        : profile_code_get(profile, &profile->functions[kernel->function]);
    csv_count(line, "debug_build", code->has_facts, code->facts.debug);
    csv_word(line, "bound", "", findings_bound_names[findings->verdict.bound]);
    csv_text(line, "bound_by", "", findings_label(&findings->verdict).text);
    csv_word(line, "findings", "", ids.text);
    csv_text(line, "finding_file", "", first->file);
    csv_count(line, "finding_line", first->file != NULL, first->line);
    csv_text(line, "finding_text", "", text);
    free(text);
}

/* What a row shares with the others of its line in the text report's table. */
struct shared {
    size_t number; /* from 1 */
    const struct kernel_sum *sum;
    struct ranks_spread spread;
    const char *most_in;
    const char *straggler;
};

static void put_shared(struct csv *line, const struct shared *shared)
{
    csv_count(line, "sum_line", true, shared->number);
    csv_count(line, "sum_launches", true, shared->sum->launches);
    csv_count(line, "sum_total_ns", true, shared->sum->total_ns);
    csv_count(line, "ranks_count", true, shared->spread.count);
    csv_count(line, "ranks_least_ns", true, shared->spread.least_ns);
    csv_count(line, "ranks_median_ns", true, shared->spread.median_ns);
    csv_count(line, "ranks_most_ns", true, shared->spread.most_ns);
    csv_text(line, "ranks_most_in", "", shared->most_in);
    csv_text(line, "run_straggler", "", shared->straggler);
}

static void put_call_site(struct csv *line, const struct profile_kernel *kernel)
{
    static const char *const keys[] = { "file", "line", "function", "operator" };
    json_t *site = callers_json_site(call_sites_heaviest(kernel, NULL).frame);

    for (size_t i = 0; i < COUNT(keys); i++)
        csv_member(line, "caller_", site, keys[i]);
    json_decref(site);
}

/* Without a kernel, the header. */
static void write_row(const struct profile *profile, const struct profile_kernel *kernel,
                      const struct shared *shared, FILE *out)
{
    static const struct profile_kernel no_kernel;
    static const struct profile_function no_function;
    static const struct profile_process no_process = { .rank = -1 };
    static const struct profile_device no_device;
    const struct profile_device *device = &no_device;
    const struct profile_function *function = &no_function;
    struct csv line = { out, .is_header = !kernel };
    struct profile_stalls stalls = { 0 };

    if (kernel) {
        function = &profile->functions[kernel->function];
        device = &profile->devices[kernel->device];
        stalls = profile_kernel_stalls(profile, kernel);
    } else {
        kernel = &no_kernel;
    }

    const struct profile_process *process =
        profile->process_count ? &profile->processes[kernel->process] : &no_process;
    csv_text(&line, "name", "", function->name);
    csv_count(&line, "device", device->smi_index >= 0, (uint32_t)device->smi_index);
    csv_count(&line, "pid", true, (uint32_t)kernel->pid);
    csv_text(&line, "host", "", process->host);
    csv_count(&line, "rank", process->rank >= 0, (uint32_t)process->rank);
    csv_count(&line, "launches", true, kernel->launches);
    csv_text(&line, "launches", "_too_low_why", job_undercount(profile, kernel));
    csv_count(&line, "timed_launches", true, kernel->timed_launches);
    csv_count(&line, "untraced_launches", true, kernel->untraced_launches);
    csv_count(&line, "graph_launches", true, kernel->graph_launches);
    csv_count(&line, "total_ns", true, kernel->total_ns);
    csv_count(&line, "min_ns", kernel->timed_launches > 0, kernel->min_ns);
    csv_count(&line, "max_ns", kernel->timed_launches > 0, kernel->max_ns);
    put_launch(&line, function, kernel);
    put_figures(&line, kernel, &stalls);
    put_findings(&line, profile, kernel);
    csv_count(&line, "run_held_ns", true, profile->held_ns);
    csv_count(&line, "run_lost_records", true, profile->lost_records);
    csv_text(&line, "arch", "", function->arch);
    csv_text(&line, "mangled", "", function->mangled);
    csv_text(&line, "device_uuid", "", device->uuid);

    char *left_out = job_phrase_left_out(profile);
    csv_text(&line, "run_left_out", "", left_out);
    free(left_out);
    put_shared(&line, shared);
    put_call_site(&line, kernel);
    fputc('\n', out);
}

void report_csv(const struct profile *profile, size_t top, FILE *out)
{
    struct shared *by_row = memory_array(profile->kernel_count, sizeof *by_row);
    struct kernel_sums sums;

    profile_code_load(profile);
    kernel_sums_init(&sums, profile);

    struct ranks ranks = ranks_compare(profile, &sums);
    for (size_t i = 0; i < sums.line_count && (!top || i < top); i++) {
        const struct kernel_sum *sum = &sums.lines[i];
        struct ranks_spread spread = ranks_spread_of(profile, sum->rows, sum->row_count);
        const struct shared shared = {
            i + 1,
            sum,
            spread,
            .most_in = spread.count > 1 ? ranks_label(profile, spread.most_in) : NULL,
            .straggler = ranks.straggler ? ranks_label(profile, ranks.straggler) : NULL,
        };

        for (size_t k = 0; k < sum->row_count; k++)
            by_row[sum->rows[k]] = shared;
    }
    write_row(profile, NULL, &(struct shared){ .sum = &(struct kernel_sum){ 0 } }, out);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        if (by_row[i].sum)
            write_row(profile, &profile->kernels[i], &by_row[i], out);
    }
    kernel_sums_deinit(&sums);
    free(by_row);
}

#include "analysis/output/json/brief.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/diff/totals.h"
#include "analysis/findings/overview.h"
#include "analysis/model/call_sites.h"
#include "analysis/model/job.h"
#include "analysis/model/name.h"
#include "analysis/model/phrases.h"
#include "analysis/model/profile_code.h"
#include "analysis/output/json/host_json.h"
#include "analysis/output/json/ranks_json.h"
#include "analysis/output/text/notices.h"
#include "collectors/record/stall.h"

enum {
    /* Escapes can double these. What is not in a list then still takes under half of the room. */
    TEXT_BYTES = 480,
    LABEL_BYTES = 160,
    NAME_CHARS = 100,
    MOST_ITEMS = 40, /* more than ever fit */
    MOST_BOUNDS = 6,
};

enum list_id {
    LIST_NOTES,
    LIST_FINDINGS,
    LIST_KERNELS,
    LIST_COUNT,
};

static const struct {
    const char *key;
    size_t weight; /* when room is short, each list keeps items in this proportion */
} lists[LIST_COUNT] = { { "notes", 4 }, { "findings", 3 }, { "kernels", 5 } };

/* Makes each string within a value printable, and cuts it to so many bytes. Returns the value. */
static json_t *clip(json_t *value, size_t most_bytes)
{
    const char *key;
    json_t *member;

    json_object_foreach(value, key, member)
        clip(member, most_bytes);
    if (!json_is_string(value))
        return value;

    char *text = text_printable(json_string_value(value));
    if (strlen(text) > most_bytes) {
        size_t end = most_bytes - strlen("..");

        while ((text[end] & 0xc0) == 0x80)
            end--;
        memcpy(text + end, "..", sizeof "..");
    }
    json_string_set(value, text);
    free(text);
    return value;
}

static json_t *percent(bool known, double pct)
{
    return to_json_number(known, round(10 * pct + 1e-6) / 10);
}

static json_t *name_of(const struct profile *profile, const struct profile_kernel *kernel)
{
    char *name =
        name_fit_among(profile, profile->functions[kernel->function].short_name, NAME_CHARS);
    json_t *value = to_json_text(name);

    free(name);
    return value;
}

static json_t *run_to_json(const struct profile *profile)
{
    char *flaw = totals_flaw(profile);
    uint64_t launches = 0;

    for (size_t i = 0; i < profile->kernel_count; i++)
        launches += profile->kernels[i].launches;

    const struct json_member members[] = {
        { "command", to_json_text(profile->process_count ? profile->processes[0].command : NULL) },
        { "gpu", to_json_text(profile->device_count ? profile->devices[0].name : NULL) },
        { "processes", to_json_count(true, profile->process_count) },
        { "gpus", to_json_count(true, profile->device_count) },
        { "flaw", to_json_text(flaw) },
        { "elapsed_ns", to_json_count(true, profile->elapsed_ns) },
        { "kernel_ns", to_json_count(true, profile->kernel_ns) },
        { "launches", to_json_count(true, launches) },
        { "held_ns", to_json_count(true, profile->held_ns) },
        { "lost_records", to_json_count(true, profile->lost_records) },
        { "left_out", to_json_count(true, profile->left_out_count) },
    };
    free(flaw);
    return to_json_object(members);
}

static json_t *time_to_json(const struct overview *overview)
{
    const struct job_activity *activity = &overview->activity;
    double to_pct = 100 / (double)MAX(activity->span_ns, 1);
    bool tells_held = activity->held_ns >= 0 || !overview->profile->held_ns;

    if (!activity->span_ns)
        return json_null();

    const struct json_member members[] = {
        { "span_ns", to_json_count(true, activity->span_ns / overview->span_count) },
        { "kernel_pct", percent(true, to_pct * (double)activity->kernel_ns) },
        { "copy_only_pct", percent(true, to_pct * (double)activity->copy_only_ns) },
        { "short_gap_pct", percent(true, to_pct * (double)activity->short_gap_ns) },
        { "long_gap_pct", percent(true, to_pct * (double)activity->long_gap_ns) },
        { "held_pct", percent(tells_held, to_pct * (double)MAX(activity->held_ns, 0)) },
        { "idle_pct", host_json_brief(overview->profile) },
        { "untraced_pct", percent(true, to_pct * (double)overview->untraced_ns) },
    };
    return to_json_object(members);
}

static json_t *bounds_to_json(const struct overview *overview)
{
    json_t *object = json_object();

    for (size_t i = 0; i < MIN(overview->bound_count, MOST_BOUNDS); i++)
        json_object_set_new(object, findings_label(overview->bounds[i].verdict).text,
                            percent(true, overview->bounds[i].time_pct));
    return object;
}

static json_t *finding_to_json(const struct profile *profile, const struct finding *finding)
{
    const struct profile_kernel *kernel = finding->kernel;
    bool has_shape = kernel && !finding->across_shapes;
    bool has_rank = kernel && !finding->across_ranks;
    const struct json_member members[] = {
        { "id", json_string(finding->id) },
        { "kernel", kernel ? name_of(profile, kernel) : json_null() },
        { "shape", has_shape ? json_string(phrase_bare_shape(kernel).text) : NULL },
        { "process", has_rank && profile->process_count > 1
                         ? to_json_text(profile->processes[kernel->process].label)
                         : NULL },
        { "gpu", has_rank && profile->device_count > 1
                     ? to_json_text(profile->devices[kernel->device].label)
                     : NULL },
        { "file", to_json_text(finding->file) },
        { "line", to_json_count(finding->file, finding->line) },
        { "suspected", json_boolean(finding->suspected) },
        { "stake_ns", to_json_count(true, finding->stake_ns) },
        { "speedup", to_json_number(finding->speedup > 0, finding->speedup) },
        { "saved_ns", to_json_count(finding->speedup > 0, finding->saved_ns) },
        { "title", to_json_text(finding->title) },
        { "evidence", to_json_text(finding->evidence) },
        { "advice", to_json_text(finding->advice) },
        { "check", to_json_text(finding->check) },
    };

    return to_json_object(members);
}

/* The reading's value, times the scale. One that the text report would mark is listed as rough. */
static json_t *figure(json_t *rough, const char *key, struct reading reading, double scale)
{
    if (reading.source != READING_UNKNOWN && !reading_is_sound(reading))
        json_array_append_new(rough, json_string(key));
    return percent(reading.source != READING_UNKNOWN, scale * reading.value);
}

static void add_figures(json_t *object, const struct profile *profile, const struct kernel_sum *sum)
{
    const struct reading *metrics = sum->lead->metrics;
    struct reading dram = metrics[METRIC_DRAM_BYTES_PER_S];
    struct profile_stalls stalls = profile_kernel_stalls(profile, sum->lead);
    enum record_stall ranked[RECORD_STALL_COUNT] = { 0 };
    bool stalled = profile_rank_stalls(&stalls, ranked) > 0;
    json_t *rough = json_array();

    if (sum->undercounted || sum->count_is_estimated)
        json_array_append_new(rough, json_string("launches"));
    if (sum->estimated && reading_is_sound(sum->mean_ns))
        json_array_append_new(rough, json_string("mean_ns"));
    json_object_set_new(object, "mean_ns", figure(rough, "mean_ns", sum->mean_ns, 1));
    json_object_set_new(object, "occupancy_pct",
                        figure(rough, "occupancy_pct", metrics[METRIC_OCCUPANCY_PCT], 1));
    json_object_set_new(
        object, "occupancy_limit_pct",
        percent(metrics[METRIC_OCCUPANCY_PCT].has_limit, metrics[METRIC_OCCUPANCY_PCT].limit));
    json_object_set_new(object, "dram_pct",
                        dram.has_limit ? figure(rough, "dram_pct", dram, 100 / dram.limit)
                                       : json_null());
    json_object_set_new(object, "issue_pct",
                        figure(rough, "issue_pct", metrics[METRIC_ISSUE_PCT], 1));
    json_object_set_new(object, "top_stall", to_json_text(stalled ? stall_name(ranked[0]) : NULL));
    json_object_set_new(object, "top_stall_pct",
                        stalled
                            ? figure(rough, "top_stall_pct", profile_stall(&stalls, ranked[0]), 1)
                            : json_null());
    if (json_array_size(rough))
        json_object_set(object, "rough", rough);
    json_decref(rough);
}

static json_t *kernel_to_json(const struct profile *profile, const struct kernel_sum *sum)
{
    const struct findings_verdict *verdict = &findings_of_kernel(profile, sum->lead)->verdict;
    const struct findings_headroom *headroom = &findings_of_kernel(profile, sum->lead)->headroom;
    const struct profile_function *function = &profile->functions[sum->lead->function];
    struct phrase from = call_site_text(call_sites_heaviest(sum->lead, NULL).frame);
    const struct json_member members[] = {
        { "name", name_of(profile, sum->lead) },
        { "label",
          strcmp(function->label, function->short_name) ? to_json_text(function->label) : NULL },
        { "form", function->form ? json_integer(function->form) : NULL },
        { "dropped", sum->lead->dropped ? json_true() : NULL },
        { "forms", sum->dropped_forms > 1 ? to_json_count(true, sum->dropped_forms) : NULL },
        { "shape", json_string(phrase_bare_shape(sum->lead).text) },
        { "shapes", sum->shape_count > 1 ? to_json_count(true, sum->shape_count) : NULL },
        { "time_pct", percent(sum->time_pct.source != READING_UNKNOWN, sum->time_pct.value) },
        { "launches", to_json_count(true, sum->launches) },
        { "ranks",
          ranks_json_spread(profile, ranks_spread_of(profile, sum->rows, sum->row_count)) },
        { "bound", json_string(findings_bound_names[verdict->bound]) },
        { "bound_by", json_string(findings_label(verdict).text) },
        { "from", *from.text ? to_json_text(from.text) : NULL },
        { "headroom", to_json_number(headroom->times > 0, headroom->times) },
        { "registers", json_integer(function->registers) },
    };
    json_t *object = to_json_object(members);

    add_figures(object, profile, sum);
    return object;
}

/* Returns how many there are. */
static size_t add_notes(json_t *notes, const struct profile *profile)
{
    struct doc doc = { 0 };

    notices_add_all(&doc, profile);

    size_t count = doc.count;
    for (const struct doc_block *block = doc.blocks; block < doc.blocks + MIN(count, MOST_ITEMS);
         block++) {
        struct strbuf text = { 0 };

        strbuf_printf(&text, "%s%s", block->label, *block->label ? ": " : "");
        for (size_t i = 0; i < block->count; i++)
            strbuf_add(&text, block->spans[i].content.text);
        json_array_append_new(notes, clip(to_json_text(text.text), TEXT_BYTES));
        free(text.text);
    }
    doc_clear(&doc);
    return count;
}

struct brief {
    json_t *head;
    json_t *items[LIST_COUNT];
    size_t totals[LIST_COUNT]; /* those that are left out too */
};

static void put(const struct brief *brief, FILE *out)
{
    struct envelope envelope = envelope_begin("warptop-brief", 1, out);
    json_t *omitted = json_object();
    const char *key;
    json_t *value;

    json_object_foreach(brief->head, key, value)
        envelope_add(&envelope, key, json_incref(value));
    for (enum list_id id = 0; id < LIST_COUNT; id++) {
        size_t count = json_array_size(brief->items[id]);

        envelope_begin_list(&envelope, lists[id].key);
        for (size_t i = 0; i < count; i++)
            envelope_add_item(&envelope, json_incref(json_array_get(brief->items[id], i)));
        json_object_set_new(omitted, lists[id].key, to_json_count(true, brief->totals[id] - count));
    }
    envelope_add(&envelope, "omitted", omitted);
    envelope_end(&envelope);
}

static bool fits(const struct brief *brief)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *trial = memory_check(open_memstream(&text, &bytes));

    put(brief, trial);
    fclose(trial);
    free(text);
    return bytes <= BRIEF_MOST_BYTES;
}

/* Drops the last item of the list that has most for its weight. False if all are empty. */
static bool shorten(struct brief *brief)
{
    enum list_id longest = 0;

    for (enum list_id id = 1; id < LIST_COUNT; id++) {
        if (json_array_size(brief->items[id]) * lists[longest].weight >=
            json_array_size(brief->items[longest]) * lists[id].weight)
            longest = id;
    }
    return json_array_remove(brief->items[longest], json_array_size(brief->items[longest]) - 1) ==
           0;
}

void brief_write(const struct profile *profile, size_t top, FILE *out)
{
    struct overview overview;

    profile_code_load(profile);
    overview_init(&overview, profile);

    const struct findings *findings = findings_of_all(profile);
    size_t most = top ? MIN(top, MOST_ITEMS) : MOST_ITEMS;
    const struct json_member head[] = {
        { "run", run_to_json(profile) },
        { "time", time_to_json(&overview) },
        { "ranks", ranks_json_write(profile, &overview.ranks) },
        { "bound_by", bounds_to_json(&overview) },
        { "judged_pct", percent(true, overview.judged_pct) },
    };
    struct brief brief = {
        .head = clip(to_json_object(head), LABEL_BYTES),
        .items = { json_array(), json_array(), json_array() },
        .totals = { [LIST_FINDINGS] = findings->count, [LIST_KERNELS] = overview.sums.line_count },
    };

    brief.totals[LIST_NOTES] = add_notes(brief.items[LIST_NOTES], profile);
    for (size_t i = 0; i < MIN(findings->count, most); i++)
        json_array_append_new(brief.items[LIST_FINDINGS],
                              clip(finding_to_json(profile, &findings->list[i]), TEXT_BYTES));
    for (size_t i = 0; i < MIN(overview.sums.line_count, most); i++)
        json_array_append_new(brief.items[LIST_KERNELS],
                              clip(kernel_to_json(profile, &overview.sums.lines[i]), LABEL_BYTES));
    while (!fits(&brief) && shorten(&brief))
        continue;
    put(&brief, out);
    json_decref(brief.head);
    for (enum list_id id = 0; id < LIST_COUNT; id++)
        json_decref(brief.items[id]);
    overview_deinit(&overview);
}

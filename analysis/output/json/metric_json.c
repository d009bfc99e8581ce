#include "analysis/output/json/metric_json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/function_groups.h"
#include "analysis/output/json/ranks_json.h"
#include "collectors/record/stall.h"

static const struct schema_field reading_state[] = {
    { FIELD(struct reading, source, schema_enum), NAMES(reading_source_names) },
    { FIELD(struct reading, why, schema_text) },
    { FIELD(struct reading, stale, schema_flag) },
    { FIELD(struct reading, thin, schema_flag) },
    { 0 },
};

static json_t *write_reading(struct schema_slot slot)
{
    const struct reading *reading = slot.member;
    json_t *object = json_pack("{so so}", "value",
                               to_json_number(reading->source != READING_UNKNOWN, reading->value),
                               "limit", to_json_number(reading->has_limit, reading->limit));

    return schema_write_into(object, NULL, reading_state, reading);
}

static bool read_amount(struct schema_reader *reader, const json_t *value, double *ret)
{
    if (!json_is_number(value) || json_number_value(value) < 0)
        return schema_fail(reader, "should be a number, 0 or more");
    *ret = fabs(json_number_value(value)); /* -0 */
    return true;
}

static bool read_reading(struct schema_slot slot, json_t *value)
{
    struct reading *reading = slot.member;
    const json_t *limit = json_object_get(value, "limit");

    *reading = (struct reading){ .has_limit = limit && !json_is_null(limit) };
    if (!schema_read(slot.reader, reading_state, value, reading))
        return false;
    if (reading->has_limit && !read_amount(slot.reader, limit, &reading->limit))
        return schema_within(slot.reader, "limit");
    if (reading->source != READING_UNKNOWN &&
        !read_amount(slot.reader, json_object_get(value, "value"), &reading->value))
        return schema_within(slot.reader, "value");
    if (!reading->why && (reading->source == READING_UNKNOWN || reading->source == READING_MIXED))
        reading->why = SCHEMA_NOT_STORED;
    return true;
}

const struct schema_codec schema_reading = { write_reading, .read = read_reading };

static json_t *write_metrics(struct schema_slot slot)
{
    struct profile_kernel *kernel = slot.owner;
    json_t *object = json_object();

    for (enum metric_id id = 0; id < METRIC_COUNT; id++) {
        slot.member = &kernel->metrics[id];
        if (kernel->capture.state != PROFILE_CAPTURE_NONE || !metric_needs_capture(id) ||
            kernel->metrics[id].source != READING_UNKNOWN)
            json_object_set_new(object, metric_table[id].name, write_reading(slot));
    }
    return object;
}

static bool read_metrics(struct schema_slot slot, json_t *value)
{
    struct reading *metrics = slot.member;

    if (!json_is_object(value))
        return schema_fail(slot.reader, "should be an object");
    for (size_t id = 0; id < METRIC_COUNT; id++) {
        json_t *reading = json_object_get(value, metric_table[id].name);

        slot.member = &metrics[id];
        if (!reading)
            metrics[id].why = metric_needs_capture(id) ? METRIC_NOT_CAPTURED : SCHEMA_NOT_STORED;
        else if (!read_reading(slot, reading))
            return schema_within(slot.reader, metric_table[id].name);
    }
    return true;
}

const struct schema_codec schema_metrics = { write_metrics, .read = read_metrics };

/* Sampled stalls list every reason, so that a script need not tell a missing key from 0. */
static json_t *write_stall_pct(struct schema_slot slot)
{
    const struct profile_stalls *stalls = slot.owner;
    json_t *object = json_object();

    for (enum record_stall reason = 0;
         stalls->source != READING_UNKNOWN && reason < RECORD_STALL_COUNT; reason++)
        json_object_set_new(object, stall_name(reason), json_real(stalls->pct[reason]));
    return object;
}

static bool read_stall_pct(struct schema_slot slot, json_t *value)
{
    double *shares = slot.member;
    const char *name;
    json_t *share;

    if (!json_is_object(value))
        return schema_fail(slot.reader, "should be an object");
    json_object_foreach(value, name, share) {
        double pct = 0;

        if (!read_amount(slot.reader, share, &pct) || pct > 100)
            return schema_fail(slot.reader, "should hold numbers from 0 to 100");
        shares[stall_by_name(name)] = fmin(shares[stall_by_name(name)] + pct, 100);
    }
    return true;
}

const struct schema_codec schema_stall_pct = { write_stall_pct, .read = read_stall_pct };

/* Samples by instruction are more than half of a snapshot, so they bypass jansson both ways. */
static json_t *write_pcs(struct schema_slot slot)
{
    size_t count, longest = 0;
    struct record_pc *pcs = pc_samples_unpack(slot.member, &count);

    for (enum record_stall reason = 0; reason < RECORD_STALL_COUNT; reason++)
        longest = MAX(longest, strlen(stall_name(reason)));

    char *text = memory_array(count + 1, longest + sizeof "],[4294967295,\"\",9223372036854775807");
    char *next = text;
    for (size_t i = 0; i < count; i++) {
        next = raw_put_count(stpcpy(next, i ? "],[" : "[["), pcs[i].offset);
        next = stpcpy(stpcpy(next, ",\""), stall_name(pcs[i].reason));
        next = raw_put_count(stpcpy(next, "\","), MIN(pcs[i].samples, INT64_MAX));
    }
    next = stpcpy(next, count ? "]]" : "[]");

    json_t *value = raw_copy(text, (size_t)(next - text));
    free(text);
    free(pcs);
    return value;
}

/* Frees them. False unless they are sound and their offsets rise. */
static bool keep_pcs(struct schema_slot slot, struct record_pc *pcs, size_t count, bool sound)
{
    struct pc_samples *samples = slot.member;

    for (size_t i = 1; i < count; i++)
        sound &= pcs[i - 1].offset <= pcs[i].offset;
    if (sound) {
        pc_samples_add(samples, pcs, count);
        profile_take_pcs(slot.reader->profile, *samples);
    }
    free(pcs);
    return sound;
}

static bool read_pcs(struct schema_slot slot, json_t *value)
{
    if (!json_is_array(value))
        return schema_fail(slot.reader, "should be a list");

    size_t count = json_array_size(value);
    struct record_pc *pcs = memory_array(count, sizeof *pcs);
    bool sound = true;

    for (size_t i = 0; sound && i < count; i++) {
        const json_t *item = json_array_get(value, i);
        const char *reason = json_string_value(json_array_get(item, 1));
        uint64_t offset = 0;

        sound = reason &&
                schema_read_whole(slot.reader, json_array_get(item, 0), UINT32_MAX, &offset) &&
                schema_read_whole(slot.reader, json_array_get(item, 2), INT64_MAX, &pcs[i].samples);
        pcs[i].offset = (uint32_t)offset;
        pcs[i].reason = sound ? stall_by_name(reason) : 0;
    }
    return keep_pcs(slot, pcs, count, sound) ||
           schema_fail(slot.reader, "should hold [offset, reason, samples], by rising offset");
}

static bool scan_reason(struct raw_span *text, uint32_t *ret)
{
    if (!raw_take(text, ',') || !raw_take(text, '"'))
        return false;
    for (*ret = 0; *ret < RECORD_STALL_COUNT; ++*ret) {
        const char *name = stall_name(*ret);
        const char *at = text->start;

        while (*name && at < text->end && *at == *name) {
            at++;
            name++;
        }
        if (!*name && at < text->end && *at == '"') {
            text->start = at + 1;
            return true;
        }
    }
    return false;
}

/* Takes what write_pcs makes. */
static bool scan_pcs(struct schema_slot slot, struct raw_span text)
{
    struct record_pc *pcs = NULL;
    size_t count = 0;
    bool sound = raw_take(&text, '[');

    do {
        struct record_pc pc = { 0 };
        uint64_t offset = 0;

        sound = sound && raw_take(&text, '[') && raw_take_count(&text, &offset) &&
                offset <= UINT32_MAX && scan_reason(&text, &pc.reason) && raw_take(&text, ',') &&
                raw_take_count(&text, &pc.samples) && raw_take(&text, ']');
        pc.offset = (uint32_t)offset;
        APPEND(pcs, count, pc);
    } while (sound && raw_take(&text, ','));
    return keep_pcs(slot, pcs, count, sound && raw_take(&text, ']') && text.start == text.end);
}

const struct schema_codec schema_pcs = { write_pcs, read_pcs, scan_pcs };

json_t *schema_write_limiters(unsigned limiters)
{
    json_t *array = json_array();

    for (size_t bit = 0; bit < OCCUPANCY_LIMITER_COUNT; bit++) {
        if (limiters >> bit & 1)
            json_array_append_new(array, json_string(occupancy_limiters[bit].name));
    }
    return array;
}

static json_t *write_limiters(struct schema_slot slot)
{
    return schema_write_limiters(*(unsigned *)slot.member);
}

static bool read_limiters(struct schema_slot slot, json_t *value)
{
    unsigned *limiters = slot.member;
    size_t index;
    json_t *item;

    if (!json_is_array(value))
        return schema_fail(slot.reader, "should be a list");
    json_array_foreach(value, index, item) {
        if (!json_is_string(item))
            return schema_fail(slot.reader, "should hold strings");
        for (size_t bit = 0; bit < OCCUPANCY_LIMITER_COUNT; bit++) {
            if (strcmp(json_string_value(item), occupancy_limiters[bit].name) == 0)
                *limiters |= 1U << bit;
        }
    }
    return true;
}

const struct schema_codec schema_limiters = { write_limiters, .read = read_limiters };

static json_t *write_durations(struct schema_slot slot)
{
    const struct profile_kernel *kernel = slot.owner;
    json_t *array = json_array();

    for (size_t i = 0; i < kernel->history_count; i++)
        json_array_append_new(array, json_integer(llroundf(fminf(kernel->history_ns[i], 0x1p62F))));
    return array;
}

static bool read_durations(struct schema_slot slot, json_t *value)
{
    struct profile_kernel *kernel = slot.owner;

    if (!json_is_array(value) || json_array_size(value) > RECORD_HISTORY_SLOTS)
        return schema_fail(slot.reader, "should be a list of at most 32 numbers");
    kernel->history_count = json_array_size(value);
    for (size_t i = 0; i < kernel->history_count; i++) {
        uint64_t duration_ns = 0;

        if (!schema_read_whole(slot.reader, json_array_get(value, i), INT64_MAX, &duration_ns))
            return false;
        kernel->history_ns[i] = (float)duration_ns;
    }
    return true;
}

const struct schema_codec schema_durations = { write_durations, .read = read_durations };

json_t *schema_kernel_name(struct schema_slot slot)
{
    const struct profile_kernel *kernel = slot.owner;

    return json_string(slot.profile->functions[kernel->function].name);
}

static json_t *group_to_json(const struct profile *profile, const struct function_group *group)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < group->row_count; i++)
        json_array_append_new(rows, to_json_count(true, group->rows[i]));

    const struct json_member members[] = {
        { "name", json_string(profile->functions[profile->kernels[group->rows[0]].function].name) },
        { "kernels", rows },
        { "launches", to_json_count(true, group->launches) },
        { "total_ns", to_json_count(true, group->total_ns) },
        /* Rounded, since a loaded snapshot's shares have ten digits and would add up to another. */
        { "time_pct", to_json_number(group->time_pct.source != READING_UNKNOWN,
                                     round(group->time_pct.value * 1e3 + 1e-4) / 1e3) },
        { "estimated", json_boolean(group->estimated) },
        { "undercounted", json_boolean(group->undercounted) },
        { "ranks",
          ranks_json_spread(profile, ranks_spread_of(profile, group->rows, group->row_count)) },
    };
    return to_json_object(members);
}

json_t *schema_function_totals(struct schema_slot slot)
{
    json_t *array = json_array();
    struct function_groups groups;

    function_groups_init(&groups, slot.profile);
    for (size_t i = 0; i < groups.count; i++)
        json_array_append_new(array, group_to_json(slot.profile, &groups.list[i]));
    function_groups_deinit(&groups);
    return array;
}

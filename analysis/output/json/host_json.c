#include "analysis/output/json/host_json.h"

#include <math.h>

#include "analysis/model/idle.h"

#define PLACE(type)                                                                                \
    { MEMBER(type, "file", place.file, schema_text) },                                             \
        { MEMBER(type, "line", place.line, schema_nonzero) },                                      \
    {                                                                                              \
        MEMBER(type, "function", place.function, schema_text)                                      \
    }
#define REACH(type)                                                                                \
    { MEMBER(type, "first_kernel_ns", reach.first_kernel_ns, schema_nonzero) },                    \
    {                                                                                              \
        MEMBER(type, "last_kernel_ns", reach.last_kernel_ns, schema_nonzero)                       \
    }

static const struct schema_field site[] = {
    PLACE(struct host_site),
    { FIELD(struct host_site, cause, schema_enum), NAMES(host_cause_names), .required = true },
    { FIELD(struct host_site, calls, schema_unsigned) },
    { FIELD(struct host_site, total_ns, schema_unsigned) },
    { FIELD(struct host_site, idle_ns, schema_unsigned) },
    { FIELD(struct host_site, host_ns, schema_nonzero) },
    { FIELD(struct host_site, host_gaps, schema_nonzero) },
    { FIELD(struct host_site, queued_ns, schema_nonzero) },
    { FIELD(struct host_site, exposed_ns, schema_nonzero) },
    { FIELD(struct host_site, copy_ns, schema_nonzero) },
    REACH(struct host_site),
    { 0 },
};

const struct schema_field host_json_function[] = {
    { FIELD(struct host_function, name, schema_text), .required = true },
    { INDEX(struct host_function, process), .required = true },
    { FIELD(struct host_function, frees, schema_flag) },
    { FIELD(struct host_function, calls, schema_unsigned) },
    { FIELD(struct host_function, total_ns, schema_unsigned) },
    { FIELD(struct host_function, idle_ns, schema_unsigned) },
    { NAMED_LIST(struct host_function, "call_sites", sites, site_count, site) },
    { 0 },
};

static const struct schema_field gap_end[] = {
    { FIELD(struct host_gap_end, call, schema_text) },
    PLACE(struct host_gap_end),
    { 0 },
};

const struct schema_field host_json_gap[] = {
    { INDEX(struct host_gap, process), .required = true },
    { FIELD(struct host_gap, before, schema_object), .members = gap_end },
    { FIELD(struct host_gap, after, schema_object), .members = gap_end },
    { FIELD(struct host_gap, ends_in_load, schema_flag) },
    { FIELD(struct host_gap, range, schema_text) },
    { FIELD(struct host_gap, count, schema_unsigned) },
    { FIELD(struct host_gap, idle_ns, schema_unsigned) },
    { FIELD(struct host_gap, longest_ns, schema_unsigned) },
    REACH(struct host_gap),
    { 0 },
};

static void add_cause(json_t *list, const char *name, uint64_t idle_ns, json_t *count)
{
    json_array_append_new(list, json_pack("{ss so so}", "cause", name, "idle_ns",
                                          to_json_count(true, idle_ns), "count", count));
}

json_t *host_json_causes(struct schema_slot slot)
{
    struct idle_causes idle;

    if (!idle_causes_init(&idle, slot.profile))
        return NULL;

    json_t *list = json_array();
    for (const struct idle_cause *each = idle.causes; each < idle.causes + RECORD_CAUSE_COUNT;
         each++)
        add_cause(list, host_cause_names[each->cause], each->idle_ns,
                  to_json_count(each->cause != RECORD_CAUSE_QUEUED, each->count));
    add_cause(list, "unknown", idle.unexplained_ns, json_null());
    add_cause(list, "held", idle.held_ns, json_null());
    idle_causes_deinit(&idle);
    return list;
}

static void add_share(json_t *object, const struct idle_causes *idle, const char *name, uint64_t ns)
{
    double tenths = round(1000 * (double)ns / (double)MAX(idle->span_ns, 1));

    if (tenths > 0)
        json_object_set_new(object, name, to_json_number(true, tenths / 10));
}

json_t *host_json_brief(const struct profile *profile)
{
    struct idle_causes idle;

    if (!idle_causes_init(&idle, profile))
        return json_null();

    json_t *object = json_object();
    for (const struct idle_cause *each = idle.causes; each < idle.causes + RECORD_CAUSE_COUNT;
         each++)
        add_share(object, &idle, host_cause_names[each->cause], each->idle_ns);
    add_share(object, &idle, "unknown", idle.unexplained_ns);
    idle_causes_deinit(&idle);
    return object;
}

#include "analysis/output/json/pattern_json.h"

#include "analysis/emulation/pattern_phrases.h"
#include "analysis/output/json/schema.h"
#include "analysis/util/util.h"

const char *const pattern_json_names[ACCESS_PATTERN_COUNT] = {
    "none",     "one_thread", "strided", "irregular", "run_time_stride",
    "run_time", "unknown",    "walk",    "loaded",
};
const char *const pattern_json_doubts[ACCESS_UNSURE + 1] = { "known", "guarded", "data" };

static json_t *add_cost(json_t *object, const struct access *access, enum code_space space)
{
    static const char *const keys[CODE_SPACE_COUNT][3] = {
        [CODE_GLOBAL] = { "sectors_per_request", "most_sectors_per_request",
                          "ideal_sectors_per_request" },
        [CODE_SHARED] = { "bank_conflict_ways", "most_bank_conflict_ways" },
        [CODE_CONSTANT] = { "constant_addresses", "most_constant_addresses" },
    };
    bool is_known = access_is_resolved(access->pattern) && access->cost > 0;
    double unit = space == CODE_SHARED ? access->ideal_cost : 1;
    const double figures[] = { access->cost / unit, access->most_cost / unit, access->ideal_cost };

    for (size_t i = 0; access->requests > 0 && i < COUNT(figures) && keys[space][i]; i++)
        json_object_set_new(object, keys[space][i], to_json_number(is_known, figures[i]));
    return object;
}

static json_t *site_to_json(const struct pattern_site *site)
{
    const struct access *access = &site->access;
    bool is_strided = access->pattern == ACCESS_STRIDED;
    const struct json_member members[] = {
        { "offset", json_integer((json_int_t)site->instruction * CODE_INSTRUCTION_BYTES) },
        { "kind", json_string(code_kind_names[site->kind]) },
        { "space", json_string(code_space_names[site->space]) },
        { "width_bytes", json_integer(access->width_bytes) },
        { "pattern", json_string(pattern_json_names[access->pattern]) },
        { "stride_bytes", is_strided ? json_integer(access->least_stride_bytes) : NULL },
        { "most_stride_bytes", is_strided ? json_integer(access->most_stride_bytes) : NULL },
        { "active_lanes", to_json_number(true, access->lanes) },
        { "lanes", json_string(pattern_json_doubts[access->doubt]) },
        { "exact", json_boolean(access->is_exact) },
        { "first_trips", access->is_partial ? json_true() : NULL },
        { "text", json_string(pattern_describe(site).text) },
    };

    return add_cost(to_json_object(members), access, site->space);
}

json_t *pattern_json_add(json_t *line, struct pattern_sites sites)
{
    if (sites.first == sites.end)
        return line;

    struct access all = patterns_mean(sites, CODE_NO_SPACE);
    json_t *list = json_array();

    for (enum code_space space = CODE_GLOBAL; space < CODE_SPACE_COUNT; space++) {
        struct access mean = patterns_mean(sites, space);

        add_cost(line, &mean, space);
    }
    for (const struct pattern_site *site = sites.first; site < sites.end; site++)
        json_array_append_new(list, site_to_json(site));
    json_object_set_new(line, "active_lanes", to_json_number(true, all.lanes));
    json_object_set_new(line, "accesses_exact", json_boolean(all.is_exact));
    json_object_set_new(line, "accesses", list);
    return line;
}

#include "analysis/output/json/emulation_json.h"

#include <string.h>

#include "analysis/model/library.h"
#include "analysis/model/profile_code.h"
#include "analysis/output/json/pattern_json.h"

#define MOST_FIGURE 1e12

/* Consecutive instructions with the same results. */
struct run {
    uint32_t instructions;
    struct access access;
};

struct launch {
    uint32_t block[3], grid[3];
    struct run *runs;
    size_t run_count;
};

static json_t *write_figure(struct schema_slot slot)
{
    double figure = *(const double *)slot.member;

    return figure == 0 ? NULL : to_json_number(true, figure);
}

static bool read_figure(struct schema_slot slot, json_t *value)
{
    double figure = *(double *)slot.member = json_number_value(value);

    return (json_is_number(value) &&
            (figure == 0 || (figure >= 1 / MOST_FIGURE && figure <= MOST_FIGURE))) ||
           schema_fail(slot.reader, "should be a number, 0 or more");
}

static const struct schema_codec figure_codec = { write_figure, .read = read_figure };
static const struct run plain_run;

#define RESULT(key, member, codec) MEMBER(struct run, key, access.member, codec)

static const struct schema_field run_table[] = {
    { FIELD(struct run, instructions, schema_unsigned), .required = true },
    { RESULT("pattern", pattern, schema_enum), NAMES(pattern_json_names), .usual = &plain_run },
    { RESULT("lanes", doubt, schema_enum), NAMES(pattern_json_doubts), .usual = &plain_run },
    { RESULT("exact", is_exact, schema_flag) },
    { RESULT("exact_lanes", has_exact_lanes, schema_flag) },
    { RESULT("repeated", is_repeated, schema_flag) },
    { RESULT("first_trips", is_partial, schema_flag) },
    { RESULT("optional", is_optional, schema_flag) },
    { RESULT("width_bytes", width_bytes, schema_nonzero) },
    { RESULT("stride_bytes", least_stride_bytes, schema_nonzero) },
    { RESULT("most_stride_bytes", most_stride_bytes, schema_nonzero) },
    { RESULT("requests", requests, figure_codec) },
    { RESULT("active_lanes", lanes, figure_codec) },
    { RESULT("cost", cost, figure_codec) },
    { RESULT("most_cost", most_cost, figure_codec) },
    { RESULT("ideal_cost", ideal_cost, figure_codec) },
    { RESULT("reloaded", reloaded, figure_codec) },
    { RESULT("sure_excess", sure_excess, figure_codec) },
    { 0 },
};

static const struct schema_field launch_table[] = {
    { FIELD(struct launch, block, schema_triple), .required = true },
    { FIELD(struct launch, grid, schema_triple), .required = true },
    { LIST(struct launch, runs, run_count, run_table), .required = true },
    { 0 },
};

static json_t *write_launch(const struct patterns *patterns, size_t instruction_count)
{
    struct launch launch = { 0 };

    memcpy(launch.block, patterns->block, sizeof launch.block);
    memcpy(launch.grid, patterns->grid, sizeof launch.grid);
    for (size_t i = 0; i < instruction_count; i++) {
        const struct access *access = &patterns->by_instruction[i];
        struct run *last = i ? &launch.runs[launch.run_count - 1] : NULL;

        if (last && patterns_are_equal(&last->access, access))
            last->instructions++;
        else
            APPEND(launch.runs, launch.run_count, (struct run){ 1, *access });
    }

    json_t *object = schema_write(NULL, launch_table, &launch);
    free(launch.runs);
    return object;
}

json_t *emulation_json_write(const struct profile *profile, size_t function)
{
    const struct code *code = profile_code_get(profile, &profile->functions[function]);
    const struct patterns *written[PROFILE_CODE_MOST_GRIDS];
    size_t first = profile_code_first(profile, function), count = 0;
    json_t *list = NULL;

    /* Neither findings nor lines would use them. */
    if (library_owns(profile->functions[function].name, code->facts.has_line_info))
        return NULL;
    for (size_t i = 0; i < profile->kernel_count && count < COUNT(written); i++) {
        const struct profile_kernel *row = &profile->kernels[i];
        const struct patterns *patterns = profile_code_first(profile, row->function) == first
                                              ? profile_code_launched_patterns(profile, row)
                                              : NULL;
        size_t at = 0;

        while (at < count && written[at] != patterns)
            at++;
        if (!patterns || at < count)
            continue;
        written[count++] = patterns;
        list = list ? list : json_array();
        json_array_append_new(list, write_launch(patterns, code->instruction_count));
    }
    return list;
}

/* What other figures are divided by must be there. */
static bool is_sound(const struct access *access)
{
    return (access->cost > 0) == (access->ideal_cost > 0) &&
           (access->pattern == ACCESS_NONE ||
            (access->requests > 0 && access->lanes > 0 && access->width_bytes));
}

static bool keep_launch(struct store *store, struct store_key key, const struct launch *launch)
{
    size_t count = store_get(store, key)->instruction_count, filled = 0, i = 0;
    struct access *accesses = memory_array(count, sizeof *accesses);

    for (; i < launch->run_count; i++) {
        const struct run *run = &launch->runs[i];

        if (run->instructions > count - filled || !is_sound(&run->access))
            break;
        for (uint32_t n = 0; n < run->instructions; n++)
            accesses[filled++] = run->access;
    }

    bool fits = i == launch->run_count && filled == count;
    if (fits)
        patterns_put(store, key, launch->block, launch->grid, accesses);
    free(accesses);
    return fits;
}

bool emulation_json_read(struct schema_reader *reader, const struct profile_function *function,
                         json_t *code)
{
    struct launches {
        struct launch *launches;
        size_t count;
    } read = { 0 };
    static const struct schema_field table[] = {
        { LIST(struct launches, launches, count, launch_table) },
        { 0 },
    };

    if (!schema_read(reader, table, code, &read))
        return false;
    for (size_t i = 0; i < read.count; i++) {
        if (i == PROFILE_CODE_MOST_GRIDS ||
            !keep_launch(reader->profile->store, profile_code_key(function), &read.launches[i]))
            return schema_fail(reader, "has launches that do not fit its instructions");
    }
    return true;
}

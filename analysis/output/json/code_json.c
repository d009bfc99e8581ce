#include "analysis/output/json/code_json.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/profile_code.h"
#include "analysis/output/json/emulation_json.h"
#include "analysis/output/json/pattern_json.h"
#include "collectors/record/stall.h"

/* NULL for none. */
static json_t *marks_to_json(unsigned marks)
{
    json_t *names = marks ? json_array() : NULL;

    for (size_t bit = 0; bit < CODE_MARK_COUNT; bit++) {
        if (marks >> bit & 1)
            json_array_append_new(names, json_string(code_mark_names[bit]));
    }
    return names;
}

static json_t *write_marks(struct schema_slot slot)
{
    return marks_to_json(*(const unsigned *)slot.member);
}

static bool read_marks(struct schema_slot slot, json_t *value)
{
    for (size_t i = 0, bit = 0; i < json_array_size(value); i++) {
        if (!schema_read_name(slot.reader, json_array_get(value, i), code_mark_names,
                              CODE_MARK_COUNT, &bit))
            return false;
        *(unsigned *)slot.member |= 1U << bit;
    }
    return json_is_array(value) || schema_fail(slot.reader, "should be a list");
}

static const struct schema_codec marks_codec = { write_marks, .read = read_marks };

static json_t *write_arch(struct schema_slot slot)
{
    return json_string(slot.member);
}

static bool read_arch(struct schema_slot slot, json_t *value)
{
    if (!json_is_string(value) || json_string_length(value) >= slot.field->bytes)
        return schema_fail(slot.reader, "should be an architecture, such as \"sm_90\"");
    memcpy(slot.member, json_string_value(value), json_string_length(value));
    return true;
}

static const struct schema_codec arch_codec = { write_arch, .read = read_arch };

static const struct schema_field facts_table[] = {
    { FIELD(struct code_facts, arch, arch_codec) },
    { FIELD(struct code_facts, kernel, schema_bool) },
    { FIELD(struct code_facts, registers, schema_unsigned) },
    { FIELD(struct code_facts, static_shared_bytes, schema_unsigned) },
    { FIELD(struct code_facts, stack_bytes, schema_unsigned) },
    { FIELD(struct code_facts, unbounded_stack, schema_bool) },
    { FIELD(struct code_facts, spill_instructions, schema_optional) },
    { FIELD(struct code_facts, array_instructions, schema_optional) },
    { FIELD(struct code_facts, local_instructions, schema_unsigned) },
    { MEMBER(struct code_facts, "instruction_count", instructions, schema_unsigned) },
    { FIELD(struct code_facts, barriers, schema_unsigned) },
    { FIELD(struct code_facts, register_cap, schema_unsigned) },
    { FIELD(struct code_facts, launch_bound_threads, schema_unsigned) },
    { FIELD(struct code_facts, required_threads, schema_unsigned) },
    { FIELD(struct code_facts, debug, schema_bool) },
    { FIELD(struct code_facts, has_line_info, schema_bool) },
    { FIELD(struct code_facts, unlinked, schema_bool) },
    { 0 },
};

static const struct schema_field file_table[] = {
    { FIELD(struct code_file, path, schema_text), .required = true },
    { FIELD(struct code_file, built_mtime_s, schema_unsigned) },
    { FIELD(struct code_file, built_bytes, schema_unsigned) },
    { 0 },
};

static const struct code_place initial_place = { .caller = CODE_NONE };

static const struct schema_field place_table[] = {
    { FIELD(struct code_place, file, schema_unsigned), .required = true },
    { FIELD(struct code_place, line, schema_unsigned), .required = true },
    { FIELD(struct code_place, caller, schema_optional), .usual = &initial_place },
    { 0 },
};

static const struct code_instruction initial_instruction = {
    .place = CODE_NONE,
    .live_registers = CODE_NONE,
    .waits_for = { CODE_NONE, CODE_NONE, CODE_NONE, CODE_NONE },
};

/* A listing has many instructions, so a member that says nothing is left out. */
#define SPARSE(key, member, codec)                                                                 \
    MEMBER(struct code_instruction, key, member, codec), .usual = &initial_instruction

static const struct schema_field instruction_table[] = {
    { FIELD(struct code_instruction, text, schema_text), .required = true },
    { SPARSE("place", place, schema_optional) },
    { SPARSE("kind", kind, schema_enum), NAMES(code_kind_names) },
    { SPARSE("space", space, schema_enum), NAMES(code_space_names) },
    { FIELD(struct code_instruction, marks, marks_codec) },
    { SPARSE("live_registers", live_registers, schema_optional) },
    { SPARSE("peak_registers", peak_registers, schema_optional) },
    { SPARSE("long_wait", waits_for[CODE_WAIT_LONG], schema_optional) },
    { SPARSE("short_wait", waits_for[CODE_WAIT_SHORT], schema_optional) },
    { SPARSE("barrier_wait", waits_for[CODE_WAIT_BARRIER], schema_optional) },
    { SPARSE("operand_wait", waits_for[CODE_WAIT_OPERAND], schema_optional) },
    { SPARSE("callee", callee, schema_unsigned) },
    { 0 },
};

static const struct schema_field listing_table[] = {
    { LIST(struct code, files, file_count, file_table) },
    { LIST(struct code, places, place_count, place_table), .initial = &initial_place },
    { LIST(struct code, instructions, instruction_count, instruction_table),
      .initial = &initial_instruction },
    { 0 },
};

static json_t *if_any(uint64_t count)
{
    return count ? to_json_count(true, count) : NULL;
}

json_t *code_json_write_facts(json_t *object, const struct code_facts *facts)
{
    return schema_write_into(object, NULL, facts_table, facts);
}

json_t *code_json_write_listing(const struct code *code, const struct record_pc *pcs,
                                size_t pc_count)
{
    json_t *listing = schema_write(NULL, listing_table, code);
    const json_t *instructions = json_object_get(listing, "instructions");
    struct lines lines;

    lines_init(&lines, code, pcs, pc_count);
    for (size_t i = 0; i < code->instruction_count; i++)
        json_object_set_new(json_array_get(instructions, i), "samples",
                            if_any(lines.by_instruction[i].count));
    lines_deinit(&lines);
    return listing;
}

static json_t *place_to_json(const struct code *code, const struct code_place *place)
{
    return place ? json_pack("{sssI}", "file", code->files[place->file].path, "line",
                             (json_int_t)place->line)
                 : json_object();
}

/* The call sites above an instruction's home; NULL if it is not inlined. */
static json_t *inlining_to_json(const struct code *code, size_t instruction)
{
    const struct code_place *place = code_home(code, instruction);
    json_t *sites = place && place->caller != CODE_NONE ? json_array() : NULL;

    while (sites && place->caller != CODE_NONE) {
        place = &code->places[place->caller];
        json_array_append_new(sites, place_to_json(code, place));
    }
    return sites;
}

static json_t *cause_to_json(const struct code *code, const struct line *line)
{
    const struct code_instruction *cause = &code->instructions[line->waits_for];
    const struct json_member members[] = {
        { "offset", json_integer((json_int_t)line->waits_for * CODE_INSTRUCTION_BYTES) },
        { "kind", json_string(code_kind_names[cause->kind]) },
        { "space", json_string(code_space_names[cause->space]) },
        { "samples", if_any(line->wait_samples) },
    };

    return to_json_members(place_to_json(code, code_home(code, (size_t)line->waits_for)), members,
                           COUNT(members));
}

static json_t *line_to_json(const struct code *code, bool sampled, const struct line *line)
{
    json_t *stalls = line->own.count ? json_object() : NULL;
    const struct json_member members[] = {
        { "file", json_string(code->files[line->file].path) },
        { "line", json_integer(line->number) },
        { "samples", sampled ? to_json_count(true, line->own.count) : NULL },
        { "live_registers",
          to_json_count(line->live_registers >= 0, (uint64_t)line->live_registers) },
        { "instructions", json_integer(line->instructions) },
        { "stalls", stalls },
        { "inlined_samples", if_any(line->inlined.count) },
        { "caused_samples", if_any(line->caused_samples) },
        { "peak", line->peak ? json_true() : NULL },
        { "peak_registers", if_any(line->peak_registers) },
        { "marks", marks_to_json(line->marks) },
        { "waits_for", line->waits_for == CODE_NONE ? NULL : cause_to_json(code, line) },
        { "inlined_at",
          line->hottest == CODE_NONE ? NULL : inlining_to_json(code, (size_t)line->hottest) },
    };

    for (enum record_stall reason = 0; stalls && reason < RECORD_STALL_COUNT; reason++)
        json_object_set_new(stalls, stall_name(reason), if_any(line->own.by_reason[reason]));
    return to_json_object(members);
}

json_t *code_json_write_lines(const struct code *code, const struct patterns *patterns,
                              const struct record_pc *pcs, size_t pc_count)
{
    json_t *array = json_array();
    struct lines lines;

    lines_init(&lines, code, pcs, pc_count);
    for (const struct line *line = lines.lines; line < lines.lines + lines.count; line++)
        json_array_append_new(
            array, pattern_json_add(line_to_json(code, lines.samples > 0, line),
                                    patterns_of_line(patterns, line->file, line->number)));
    lines_deinit(&lines);
    return array;
}

json_t *code_json_spills(struct schema_slot slot)
{
    const struct code *code = profile_code_get(slot.profile, slot.owner);

    return to_json_count(code->has_facts && code->facts.spill_instructions != CODE_NONE,
                         (uint64_t)code->facts.spill_instructions);
}

/* Those of the function's heaviest row, if it has lines to show them on. */
static const struct patterns *patterns_of(const struct profile *profile,
                                          const struct profile_function *function)
{
    const struct profile_kernel *row =
        profile_code_heaviest_row(profile, (size_t)(function - profile->functions));

    return row && profile_code_get(profile, function)->place_count
               ? profile_code_patterns(profile, row)
               : NULL;
}

json_t *code_json_emulated_block(struct schema_slot slot)
{
    const struct patterns *patterns = patterns_of(slot.profile, slot.owner);

    return patterns ? json_pack("[III]", (json_int_t)patterns->block[0],
                                (json_int_t)patterns->block[1], (json_int_t)patterns->block[2])
                    : NULL;
}

json_t *code_json_lines(struct schema_slot slot)
{
    const struct profile_function *function = slot.owner;
    const struct code *code = profile_code_get(slot.profile, function);

    if (!code->place_count)
        return json_array();

    size_t count;
    struct record_pc *pcs = pc_samples_unpack(&function->pcs, &count);
    json_t *lines = code_json_write_lines(code, patterns_of(slot.profile, function), pcs, count);

    free(pcs);
    return lines;
}

static json_t *write_sampled_listing(const struct code *code,
                                     const struct profile_function *function)
{
    size_t count;
    struct record_pc *pcs = pc_samples_unpack(&function->pcs, &count);
    json_t *listing = code_json_write_listing(code, pcs, count);

    free(pcs);
    return listing;
}

static json_t *write_code(struct schema_slot slot)
{
    const struct profile_function *function = slot.owner;
    const struct code *code = profile_code_get(slot.profile, function);
    size_t index = (size_t)(function - slot.profile->functions);
    size_t first = function->was_listed ? index : profile_code_first(slot.profile, index);
    json_t *object = code->instruction_count && first == index
                         ? write_sampled_listing(code, function)
                         : json_object();

    if (code->instruction_count && first == index)
        json_object_set_new(object, "launches", emulation_json_write(slot.profile, index));
    if (code->instruction_count && first != index)
        json_object_set_new(object, "listed_in", to_json_count(true, first));
    if (code->has_facts)
        json_object_set_new(object, "facts", code_json_write_facts(json_object(), &code->facts));
    if (profile_code_problem(code))
        json_object_set_new(object, "problem", json_string(profile_code_problem(code)));
    return object;
}

static bool indexes_hold(const struct code *code)
{
    for (size_t i = 0; i < code->place_count; i++) {
        if (code->places[i].file >= code->file_count || code->places[i].caller >= (int32_t)i)
            return false;
    }
    for (size_t i = 0; i < code->instruction_count; i++) {
        const struct code_instruction *instruction = &code->instructions[i];

        if (instruction->place >= (int32_t)code->place_count)
            return false;
        for (size_t kind = 0; kind < CODE_WAIT_COUNT; kind++) {
            if (instruction->waits_for[kind] >= (int32_t)code->instruction_count)
                return false;
        }
    }
    return true;
}

static bool read_code(struct schema_slot slot, json_t *value)
{
    static const struct schema_field rest_table[] = {
        { FIELD(struct code, facts, schema_object), .members = facts_table },
        { FIELD(struct code, problem, schema_text) },
        { 0 },
    };
    struct code *code = profile_array(slot.reader->profile, 1, sizeof *code);

    code->has_facts = json_is_object(json_object_get(value, "facts"));
    code->facts.spill_instructions = code->facts.array_instructions = CODE_NONE;
    if (!schema_read(slot.reader, listing_table, value, code) ||
        !schema_read(slot.reader, rest_table, value, code))
        return false;
    if (!indexes_hold(code))
        return schema_fail(slot.reader, "names a file, place or instruction that it does not have");

    struct profile_function *function = slot.owner;
    struct store *store = slot.reader->profile->store;
    struct store_key key = profile_code_key(function);
    function->was_listed = code->instruction_count > 0;
    /* The function that it names has the same key, so its listing is there already. */
    if (!json_object_get(value, "listed_in") || !store_get(store, key)->instruction_count)
        store_put(store, key, code);
    return emulation_json_read(slot.reader, function, value);
}

const struct schema_codec code_json_code = { write_code, .read = read_code };

struct embedded {
    struct code_file file;
    bool changed;
    const char *text;
};

struct embedded_list {
    struct embedded *items;
    size_t count;
};

static const struct schema_field embedded_table[] = {
    { MEMBER(struct embedded, "path", file.path, schema_text), .required = true },
    { MEMBER(struct embedded, "built_mtime_s", file.built_mtime_s, schema_unsigned) },
    { MEMBER(struct embedded, "built_bytes", file.built_bytes, schema_unsigned) },
    { FIELD(struct embedded, changed, schema_flag) },
    { FIELD(struct embedded, text, schema_text), .required = true },
    { 0 },
};

/* Only files that the function's own lines are in: never the toolkit's headers. */
static void add_sources(json_t *array, json_t *seen, const struct code *code,
                        struct sources *sources)
{
    struct lines lines;

    lines_init(&lines, code, NULL, 0);
    for (size_t i = 0; i < lines.count; i++) {
        if (i && lines.lines[i].file == lines.lines[i - 1].file)
            continue;

        const struct source *source = sources_get(sources, &code->files[lines.lines[i].file]);
        struct phrase identity = phrase_printf("%p", (const void *)source);
        if (!source->text || !(sources->embed || source->embedded) ||
            json_object_get(seen, identity.text))
            continue;

        const struct embedded item = { source->file, source->changed, source->text };
        json_object_set_new(seen, identity.text, json_true());
        json_array_append_new(array, schema_write(NULL, embedded_table, &item));
    }
    lines_deinit(&lines);
}

static json_t *write_sources(struct schema_slot slot)
{
    struct sources *sources = store_sources(slot.profile->store);
    bool wanted = sources->embed;

    for (const struct source *source = sources->first; source; source = source->next)
        wanted |= source->embedded;
    if (!wanted)
        return NULL;

    json_t *array = json_array();
    json_t *seen = json_object();
    for (size_t i = 0; i < slot.profile->function_count; i++)
        add_sources(array, seen, profile_code_get(slot.profile, &slot.profile->functions[i]),
                    sources);
    json_decref(seen);
    return array;
}

static bool read_sources(struct schema_slot slot, json_t *value)
{
    static const struct schema_field list = { LIST(struct embedded_list, items, count,
                                                   embedded_table) };
    struct embedded_list embedded = { 0 };

    if (!schema_list.read(
            (struct schema_slot){ NULL, slot.reader, &list, &embedded, &embedded.items }, value))
        return false;
    for (const struct embedded *item = embedded.items; item < embedded.items + embedded.count;
         item++)
        sources_embed(store_sources(slot.reader->profile->store), &item->file, item->text,
                      item->changed);
    return true;
}

const struct schema_codec code_json_sources = { write_sources, .read = read_sources };

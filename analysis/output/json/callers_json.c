#include "analysis/output/json/callers_json.h"

#include <stdlib.h>

#include "analysis/model/call_sites.h"

static json_t *write_frame(struct schema_slot slot)
{
    const struct call_frame *frame = *(const struct call_frame **)slot.member;

    return frame ? to_json_count(true, frame->id) : NULL;
}

/* Only those that have been read count, so a frame cannot be its own caller. */
static bool read_frame(struct schema_slot slot, json_t *value)
{
    const struct profile *profile = slot.reader->profile;
    uint64_t id = 0;

    if (!schema_read_whole(slot.reader, value, INT64_MAX, &id))
        return false;
    if (id >= profile->frame_count)
        return schema_fail(slot.reader, SCHEMA_NO_SUCH);
    *(const struct call_frame **)slot.member = profile->frames[id];
    return true;
}

const struct schema_codec schema_frame = { write_frame, .read = read_frame };

/* NOLINTBEGIN(bugprone-sizeof-expression): the members are pointers */
static const struct schema_field frame_fields[] = {
    { FIELD(struct call_frame, caller, schema_frame) },
    { FIELD(struct call_frame, kind, schema_enum), NAMES(call_kind_names), .required = true },
    { FIELD(struct call_frame, function, schema_text), .required = true },
    { FIELD(struct call_frame, file, schema_text) },
    { FIELD(struct call_frame, line, schema_nonzero) },
    { 0 },
};

static const struct schema_field share_fields[] = {
    { FIELD(struct call_share, frame, schema_frame) },
    { FIELD(struct call_share, launches, schema_unsigned), .required = true },
    { FIELD(struct call_share, total_ns, schema_unsigned), .required = true },
    { FIELD(struct call_share, sampled_launches, schema_unsigned) },
    { 0 },
};
/* NOLINTEND(bugprone-sizeof-expression) */

static json_t *write_frames(struct schema_slot slot)
{
    json_t *list = slot.profile->frame_count ? json_array() : NULL;

    for (size_t i = 0; i < slot.profile->frame_count; i++)
        json_array_append_new(list,
                              schema_write(slot.profile, frame_fields, slot.profile->frames[i]));
    return list;
}

static bool read_frames(struct schema_slot slot, json_t *value)
{
    struct profile *profile = slot.reader->profile;
    size_t count = json_array_size(value);

    if (!json_is_array(value))
        return schema_fail(slot.reader, "should be a list");
    if (count > CALL_TREE_MOST_FRAMES)
        return schema_fail(slot.reader, "has more than the 100,000 items that warptop reads");

    struct call_frame *frames = profile_array(profile, count, sizeof *frames);
    profile->frames = profile_array(profile, count, sizeof(void *));
    for (uint32_t id = 0; id < count; id++) {
        bool ok = schema_read(slot.reader, frame_fields, json_array_get(value, id), &frames[id]);

        call_frame_link(&frames[id], id);
        if (ok && frames[id].depth >= CALL_TREE_MOST_DEPTH)
            ok = schema_fail(slot.reader, "has more callers than warptop reads");
        if (!ok)
            return schema_within(slot.reader, phrase_printf("[%u]", id).text);
        profile->frames[profile->frame_count++] = &frames[id];
    }
    return true;
}

const struct schema_codec schema_frames = { write_frames, .read = read_frames };

static const struct schema_field stacks_field = { LIST(struct profile_kernel, stacks, stack_count,
                                                       share_fields) };

static struct schema_slot as_list(struct schema_slot slot)
{
    slot.field = &stacks_field;
    slot.member = &((struct profile_kernel *)slot.owner)->stacks;
    return slot;
}

static json_t *write_stacks(struct schema_slot slot)
{
    const struct profile_kernel *kernel = slot.owner;

    return kernel->stack_count ? schema_list.write(as_list(slot)) : NULL;
}

static bool read_stacks(struct schema_slot slot, json_t *value)
{
    return schema_list.read(as_list(slot), value);
}

const struct schema_codec schema_stacks = { write_stacks, .read = read_stacks };

static json_t *place_to_json(const struct call_frame *frame)
{
    return json_pack("{ss? so ss?}", "file", frame->file, "line",
                     to_json_count(frame->line != 0, frame->line), "function", frame->function);
}

json_t *callers_json_site(const struct call_frame *stack)
{
    const struct call_frame none = { 0 }, *user = stack && stack->user ? stack->user : &none;

    stack = stack ? stack : &none;

    json_t *site = place_to_json(user);
    if (stack->package)
        json_object_set_new(site, "package", place_to_json(stack->package));
    json_object_set_new(site, "operator", to_json_text(stack->operator_name));
    if (stack->backward)
        json_object_set_new(site, "backward", to_json_text(stack->backward));
    return site;
}

json_t *callers_json_sites(struct schema_slot slot)
{
    const struct profile_kernel *kernel = slot.owner;
    struct call_share *sites;

    if (!kernel->stack_count)
        return NULL;

    json_t *list = json_array();
    size_t count = call_sites_of(kernel, CALL_BY_SITE, &sites);
    for (size_t i = 0; i < count; i++) {
        json_t *site = callers_json_site(sites[i].frame);

        json_object_set_new(site, "launches", to_json_count(true, sites[i].launches));
        json_object_set_new(site, "total_ns", to_json_count(true, sites[i].total_ns));
        json_array_append_new(list, site);
    }
    free(sites);
    return list;
}

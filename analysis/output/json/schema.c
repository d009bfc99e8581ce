#include "analysis/output/json/schema.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool schema_fail(struct schema_reader *reader, const char *problem)
{
    *reader = (struct schema_reader){ reader->profile, .problem = problem };
    return false;
}

bool schema_within(struct schema_reader *reader, const char *key)
{
    const char *inner = reader->where.text;

    reader->where = phrase_printf("%s%s%s", key, *inner && *inner != '[' ? "." : "", inner);
    return false;
}

static json_t *write_field(const struct profile *profile, const struct schema_field *field,
                           const void *owner)
{
    char *member = (char *)owner + field->offset;

    if (field->usual &&
        memcmp(member, (const char *)field->usual + field->offset, field->bytes) == 0)
        return NULL;
    return field->codec->write((struct schema_slot){ profile, NULL, field, (void *)owner, member });
}

json_t *schema_write_into(json_t *object, const struct profile *profile,
                          const struct schema_field *table, const void *owner)
{
    for (const struct schema_field *field = table; field->key; field++)
        json_object_set_new_nocheck(object, field->key, write_field(profile, field, owner));
    return object;
}

static bool read_member(struct schema_slot slot, json_t *value)
{
    const struct schema_codec *codec = slot.field->codec;
    struct raw_span text;

    if (!raw_get(value, &text))
        return codec->read(slot, value);
    if (codec->scan && codec->scan(slot, text))
        return true;
    value = raw_parse(text);

    bool ok = value ? codec->read(slot, value) : schema_fail(slot.reader, "is not JSON");
    json_decref(value);
    return ok;
}

bool schema_read(struct schema_reader *reader, const struct schema_field *table, json_t *object,
                 void *owner)
{
    struct raw_span text;

    object = raw_get(object, &text) ? raw_open(text, 1) : json_incref(object);

    bool ok = json_is_object(object) || schema_fail(reader, "should be an object");
    for (const struct schema_field *field = table; ok && field->key; field++) {
        json_t *value = json_object_get(object, field->key);

        if (!value || json_is_null(value))
            ok = !field->required || schema_fail(reader, "is missing");
        else if (field->codec->read)
            ok = read_member(
                (struct schema_slot){ NULL, reader, field, owner, (char *)owner + field->offset },
                value);
        ok = ok || schema_within(reader, field->key);
    }
    json_decref(object);
    return ok;
}

static json_t *write_object(struct schema_slot slot)
{
    return schema_write(slot.profile, slot.field->members, slot.member);
}

static bool read_object(struct schema_slot slot, json_t *value)
{
    return schema_read(slot.reader, slot.field->members, value, slot.member);
}

const struct schema_codec schema_object = { write_object, .read = read_object };

static size_t count_of(const struct schema_field *field, const void *owner)
{
    return *(const size_t *)((const char *)owner + field->count_offset);
}

static json_t *write_item(const struct profile *profile, const struct schema_field *list,
                          const void *owner, size_t index)
{
    const char *items;

    memcpy(&items, (const char *)owner + list->offset, sizeof items);
    return schema_write(profile, list->members, items + index * list->bytes);
}

static json_t *write_list(struct schema_slot slot)
{
    json_t *array = json_array();

    for (size_t i = 0; i < count_of(slot.field, slot.owner); i++)
        json_array_append_new(array, write_item(slot.profile, slot.field, slot.owner, i));
    return array;
}

json_t *schema_write_long_list(struct schema_slot slot)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = memory_check(open_memstream(&text, &size));

    fputc('[', out);
    for (size_t i = 0; i < count_of(slot.field, slot.owner); i++) {
        fputs(i ? "," : "", out);
        schema_dump(write_item(slot.profile, slot.field, slot.owner, i), out);
    }
    fputc(']', out);
    fclose(out);

    json_t *list = raw_copy(memory_check(text), size);
    free(text);
    return list;
}

void schema_stream(struct envelope *envelope, const struct profile *profile,
                   const struct schema_field *table)
{
    for (const struct schema_field *field = table; field->key; field++) {
        json_t *value;

        if (field->codec == &schema_list) {
            envelope_begin_list(envelope, field->key);
            for (size_t i = 0; i < count_of(field, profile); i++)
                envelope_add_item(envelope, write_item(profile, field, profile, i));
        } else if ((value = write_field(profile, field, profile))) {
            envelope_add(envelope, field->key, value);
        }
    }
}

static bool read_list(struct schema_slot slot, json_t *value)
{
    size_t count = json_array_size(value);

    if (!json_is_array(value))
        return schema_fail(slot.reader, "should be a list");
    if (count > PROFILE_MAX_ROWS)
        return schema_fail(slot.reader, "has more than the 100,000 items that warptop reads");

    char *items = profile_array(slot.reader->profile, count, slot.field->bytes);
    for (size_t i = 0; i < count; i++) {
        char *item = items + i * slot.field->bytes;

        if (slot.field->initial)
            memcpy(item, slot.field->initial, slot.field->bytes);
        if (!schema_read(slot.reader, slot.field->members, json_array_get(value, i), item))
            return schema_within(slot.reader, phrase_printf("[%zu]", i).text);
    }
    memcpy(slot.member, &items, sizeof items);
    memcpy((char *)slot.owner + slot.field->count_offset, &count, sizeof count);
    return true;
}

const struct schema_codec schema_list = { write_list, .read = read_list };

static uint64_t get_unsigned(struct schema_slot slot)
{
    return slot.field->bytes == sizeof(uint32_t) ? *(uint32_t *)slot.member
                                                 : *(uint64_t *)slot.member;
}

static void set_unsigned(struct schema_slot slot, uint64_t value)
{
    if (slot.field->bytes == sizeof(uint32_t))
        *(uint32_t *)slot.member = (uint32_t)value;
    else
        *(uint64_t *)slot.member = value;
}

static uint64_t most_signed(const struct schema_field *field)
{
    return field->bytes == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
}

bool schema_read_whole(struct schema_reader *reader, const json_t *value, uint64_t most,
                       uint64_t *ret)
{
    double number = json_number_value(value);

    if (!json_is_number(value) || number < 0 || number != floor(number) || number > 0x1p63)
        return schema_fail(reader, "should be a whole number, 0 or more");

    uint64_t whole =
        json_is_integer(value) ? (uint64_t)json_integer_value(value) : (uint64_t)number;
    if (whole > most)
        return schema_fail(reader, "is too large");
    *ret = whole;
    return true;
}

static json_t *write_unsigned(struct schema_slot slot)
{
    return to_json_count(true, get_unsigned(slot));
}

static bool read_at_most(struct schema_slot slot, const json_t *value, uint64_t most)
{
    uint64_t whole = 0;

    if (!schema_read_whole(slot.reader, value, most, &whole))
        return false;
    set_unsigned(slot, whole);
    return true;
}

bool schema_read_unsigned(struct schema_slot slot, json_t *value)
{
    return read_at_most(slot, value,
                        slot.field->bytes == sizeof(uint32_t) ? UINT32_MAX : INT64_MAX);
}

const struct schema_codec schema_unsigned = { write_unsigned, .read = schema_read_unsigned };

static bool read_index(struct schema_slot slot, json_t *value)
{
    size_t count = count_of(slot.field, slot.reader->profile);

    return schema_read_unsigned(slot, value) &&
           (get_unsigned(slot) < count || (!count && !slot.field->required) ||
            schema_fail(slot.reader, SCHEMA_NO_SUCH));
}

const struct schema_codec schema_index = { write_unsigned, .read = read_index };

static json_t *write_optional(struct schema_slot slot)
{
    return to_json_count(get_unsigned(slot) <= most_signed(slot.field), get_unsigned(slot));
}

static bool read_optional(struct schema_slot slot, json_t *value)
{
    return read_at_most(slot, value, most_signed(slot.field));
}

const struct schema_codec schema_optional = { write_optional, .read = read_optional };

static json_t *write_hex(struct schema_slot slot)
{
    uint64_t value = get_unsigned(slot);

    return value ? json_sprintf("%016" PRIx64, value) : json_null();
}

static bool read_hex(struct schema_slot slot, json_t *value)
{
    const size_t digits = 2 * sizeof(uint64_t);
    const char *text = json_string_value(value);

    if (!text || strlen(text) != digits || strspn(text, "0123456789abcdef") != digits)
        return schema_fail(slot.reader, "should be 16 hexadecimal digits");
    set_unsigned(slot, strtoull(text, NULL, 16));
    return true;
}

const struct schema_codec schema_hex = { write_hex, .read = read_hex };

static json_t *write_flag(struct schema_slot slot)
{
    return *(const bool *)slot.member ? json_true() : NULL;
}

static bool read_flag(struct schema_slot slot, json_t *value)
{
    *(bool *)slot.member = json_is_true(value);
    return json_is_boolean(value) || schema_fail(slot.reader, "should be true or false");
}

static json_t *write_bool(struct schema_slot slot)
{
    return json_boolean(*(const bool *)slot.member);
}

const struct schema_codec schema_flag = { write_flag, .read = read_flag };
const struct schema_codec schema_bool = { write_bool, .read = read_flag };

static json_t *write_text(struct schema_slot slot)
{
    const char *text = *(const char **)slot.member;

    return text ? json_string(text) : NULL;
}

static bool read_text(struct schema_slot slot, json_t *value)
{
    *(const char **)slot.member = profile_text(slot.reader->profile, json_string_value(value));
    return json_is_string(value) || schema_fail(slot.reader, "should be a string");
}

const struct schema_codec schema_text = { write_text, .read = read_text };

bool schema_read_name(struct schema_reader *reader, const json_t *value, const char *const *names,
                      size_t count, size_t *ret)
{
    for (size_t i = 0; json_is_string(value) && i < count; i++) {
        if (strcmp(json_string_value(value), names[i]) == 0) {
            *ret = i;
            return true;
        }
    }
    return schema_fail(reader, "is not one of the values that it can have");
}

static json_t *write_enum(struct schema_slot slot)
{
    return json_string(slot.field->names[get_unsigned(slot)]);
}

static bool read_enum(struct schema_slot slot, json_t *value)
{
    size_t index = 0;

    if (!schema_read_name(slot.reader, value, slot.field->names, slot.field->name_count, &index))
        return false;
    set_unsigned(slot, index);
    return true;
}

const struct schema_codec schema_enum = { write_enum, .read = read_enum };

static json_t *write_triple(struct schema_slot slot)
{
    const uint32_t *size = slot.member;

    return json_pack("[III]", (json_int_t)size[0], (json_int_t)size[1], (json_int_t)size[2]);
}

static bool read_triple(struct schema_slot slot, json_t *value)
{
    uint32_t *size = slot.member;

    if (json_array_size(value) != 3)
        return schema_fail(slot.reader, "should be a list of three numbers");
    for (size_t axis = 0; axis < 3; axis++) {
        uint64_t whole = 0;

        if (!schema_read_whole(slot.reader, json_array_get(value, axis), UINT32_MAX, &whole))
            return false;
        size[axis] = (uint32_t)whole;
    }
    return true;
}

const struct schema_codec schema_triple = { write_triple, .read = read_triple };

static json_t *write_nonzero(struct schema_slot slot)
{
    return get_unsigned(slot) ? write_unsigned(slot) : NULL;
}

const struct schema_codec schema_nonzero = { write_nonzero, .read = schema_read_unsigned };

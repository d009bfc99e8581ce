/* schema.h: tables that map the members of a struct to JSON keys. Writing and loading both walk
 * them. A new kind of value takes a codec. */
#pragma once

#include "analysis/model/profile.h"
#include "analysis/output/json/envelope.h"
#include "analysis/output/json/raw.h"
#include "analysis/util/memory.h"

/* The reason for a figure that is unknown or mixed, where the file gives none. */
#define SCHEMA_NOT_STORED "the snapshot does not say"
#define SCHEMA_NO_SUCH    "names one that the snapshot does not have"

/* Where loading has got to, and what was wrong there. */
struct schema_reader {
    struct profile *profile; /* owns what is loaded */
    struct phrase where;     /* "kernels[3].grid" */
    const char *problem;     /* "is missing" */
};

/* One field of one struct, as a codec sees it. */
struct schema_slot {
    const struct profile *profile; /* when writing */
    struct schema_reader *reader;  /* when reading */
    const struct schema_field *field;
    void *owner;
    void *member;
};

struct schema_codec {
    /* Returns a new value, or NULL to leave the key out. */
    json_t *(*write)(struct schema_slot slot);
    /* Not called for a key that is missing or null; NULL for a value that is only written. */
    bool (*read)(struct schema_slot slot, json_t *value);
    /* Optional: a fast way to read a long value. False leaves it to read, which says what is wrong.
     */
    bool (*scan)(struct schema_slot slot, struct raw_span text);
};

struct schema_field {
    const char *key; /* NULL ends a table */
    const struct schema_codec *codec;
    size_t offset;
    size_t bytes; /* of the member; of one item for a list */
    bool required;
    size_t count_offset;                /* of a list's size_t count; for an index, in the profile */
    const struct schema_field *members; /* of an object, or of each item of a list */
    const void *initial;                /* a list item before any key is read; NULL for zeroed */
    const void *usual;        /* an owner; the key is left out where the member is as it is there */
    const char *const *names; /* of an enum's values */
    size_t name_count;
};

/* For writing the rows of a table. */
#define MEMBER(type, key_, member, codec_)                                                         \
    .key = (key_), .codec = &(codec_), .offset = offsetof(type, member),                           \
    .bytes = sizeof(((type *)0)->member)
#define FIELD(type, member, codec)       MEMBER(type, #member, member, codec)
#define LIST(type, member, count, table) NAMED_LIST(type, #member, member, count, table)
#define NAMED_LIST(type, key_, member, count, table)                                               \
    .key = (key_), .codec = &schema_list, .offset = offsetof(type, member),                        \
    .bytes = sizeof(*((type *)0)->member), .count_offset = offsetof(type, count),                  \
    .members = (table)
#define INDEX(type, member)                                                                        \
    FIELD(type, member, schema_index), .count_offset = offsetof(struct profile, member##_count)
#define DERIVED(key_, write)                                                                       \
    .key = (key_), .codec = &(const struct schema_codec)                                           \
    {                                                                                              \
        write, NULL, NULL                                                                          \
    }
#define NAMES(array) .names = (array), .name_count = COUNT(array)

extern const struct schema_codec schema_unsigned; /* 32 or 64 bits, or an int that is never < 0 */
extern const struct schema_codec schema_nonzero;  /* the same, left out when 0 */
extern const struct schema_codec schema_optional; /* 32 or 64 bits, with -1 as null */
extern const struct schema_codec schema_hex;      /* a uint64_t as 16 digits, with 0 as null */
extern const struct schema_codec schema_flag;     /* a bool, left out when false */
extern const struct schema_codec schema_bool;     /* the same, always written */
extern const struct schema_codec schema_text;     /* a string, left out when NULL */
extern const struct schema_codec schema_enum;     /* by name */
extern const struct schema_codec schema_triple;   /* uint32_t[3] */

/* Into a list of the profile that was read before. Unless required, it means nothing without one.
 */
extern const struct schema_codec schema_index;
extern const struct schema_codec schema_object;
extern const struct schema_codec schema_list; /* a pointer to items, and their count */

/* Returns the object, with the table's keys added. */
json_t *schema_write_into(json_t *object, const struct profile *profile,
                          const struct schema_field *table, const void *owner);
#define schema_write(...) schema_write_into(memory_check(json_object()), __VA_ARGS__)

/* The object, its members and the items of its lists may be raw.h's. */
bool schema_read(struct schema_reader *reader, const struct schema_field *table, json_t *object,
                 void *owner);

/* The same into an envelope, with one item of a list in memory at a time. */
void schema_stream(struct envelope *envelope, const struct profile *profile,
                   const struct schema_field *table);

/* The write of schema_list, as raw text: a tree of thousands of items takes far longer to make. */
json_t *schema_write_long_list(struct schema_slot slot);

/* The read of schema_unsigned. */
bool schema_read_unsigned(struct schema_slot slot, json_t *value);

/* Both return false. schema_within puts a key in front of the place of a failure further in. */
bool schema_fail(struct schema_reader *reader, const char *problem);
bool schema_within(struct schema_reader *reader, const char *key);

/* A whole number from 0 to most. Tools that rewrite JSON may spell it as 1e9 or 72.0. */
bool schema_read_whole(struct schema_reader *reader, const json_t *value, uint64_t most,
                       uint64_t *ret);

/* The index of a string among names. */
bool schema_read_name(struct schema_reader *reader, const json_t *value, const char *const *names,
                      size_t count, size_t *ret);

#include "collectors/hooks/nvtx_names.h"

#include <stdatomic.h>

#include "collectors/record/table.h"

#define MAX_STRINGS           65536
#define MAX_OPERATOR_CHILDREN 256

struct range {
    struct nvtx_range public;
    struct range_key {
        uint64_t parent;
        const char *domain, *name;
    } key;
    uint32_t children;
    UT_hash_handle hh;
};

struct string {
    UT_hash_handle hh;
    char text[];
};

/* Not in the collector's state: NVTX's calls are handed no pointer, and may come before that. */
static struct range ranges[RECORD_MAX_RANGES], *by_key;
static _Atomic uint32_t count;
static uint32_t outermost;
static struct string *strings;

static const char folded[] = "";

uint32_t nvtx_count(void)
{
    return count;
}

const struct nvtx_range *nvtx_at(uint32_t id)
{
    return &ranges[id].public;
}

static const char *find_string(const char *text)
{
    size_t length = strnlen(text, NVTX_MAX_NAME_BYTES);
    struct string *string;

    HASH_FIND(hh, strings, text, length, string);
    return string ? string->text : NULL;
}

const char *nvtx_names_keep(const char *text)
{
    const char *kept = find_string(text);
    size_t length = strnlen(text, NVTX_MAX_NAME_BYTES);
    struct string *string = NULL;

    if (!kept && HASH_COUNT(strings) < MAX_STRINGS)
        TABLE_NEW_TEXT(strings, text, length, string);
    return string ? string->text : kept;
}

static struct range *add(uint32_t parent, struct nvtx_label label)
{
    if (count == RECORD_MAX_RANGES || !label.name)
        return NULL;
    ranges[count].public = (struct nvtx_range){
        .record = { .id = count,
                    .parent = parent,
                    .folded = label.name == folded,
                    .domain_bytes = label.domain ? (uint32_t)strlen(label.domain) : 0 },
        .label = label,
    };
    return &ranges[count++];
}

uint32_t nvtx_names_add_own(const char *name)
{
    const struct range *range = add(RECORD_NO_RANGE, (struct nvtx_label){ .name = name });

    return range ? range->public.record.id : RECORD_NO_RANGE;
}

uint32_t nvtx_names_child(uint32_t parent, struct nvtx_label label)
{
    struct range_key key = { parent, label.domain, *label.name ? find_string(label.name) : folded };
    uint32_t *children = parent == RECORD_NO_RANGE ? &outermost : &ranges[parent].children;
    uint32_t most = label.is_operator ? MAX_OPERATOR_CHILDREN : RECORD_MAX_RANGE_CHILDREN;
    struct range *range;

    TABLE_FIND(by_key, &key, range);
    if (range)
        return range->public.record.id;
    if (*label.name && *children >= most)
        return nvtx_names_child(parent, (struct nvtx_label){ .name = folded });
    if (count == RECORD_MAX_RANGES)
        return parent;
    key.name = label.name = *label.name ? nvtx_names_keep(label.name) : folded;
    if (!(range = add(parent, label)))
        return parent;
    range->key = key;
    HASH_ADD(hh, by_key, key, sizeof key, range);
    ++*children;
    return range->public.record.id;
}

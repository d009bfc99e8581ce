/* nvtx_names.h: the tree of NVTX ranges, in which a range is a name within another range. It only
 * grows. nvtx.c makes every change, under its mutex. */
#pragma once

#include <stdbool.h>

#include "collectors/record/format.h"

#define NVTX_MAX_NAME_BYTES 256

struct nvtx_label {
    const char *domain; /* from nvtx_names_keep; NULL for the default one */
    const char *name;   /* empty for a folded range */
    bool is_operator;   /* PyTorch named it, so it may have many siblings */
};

struct nvtx_range {
    struct record_range record;
    struct nvtx_label label;
};

/* Ranges never change, and any thread may read those below the count. */
uint32_t nvtx_count(void);
const struct nvtx_range *nvtx_at(uint32_t id);

/* A copy that lasts, and is the same for the same text. NULL if there is no room. */
const char *nvtx_names_keep(const char *text);

/* Finds or adds the range. Once the table is full, a new one is its parent. */
uint32_t nvtx_names_child(uint32_t parent, struct nvtx_label label);

/* Adds an outermost range that never folds. RECORD_NO_RANGE if there is no room. */
uint32_t nvtx_names_add_own(const char *name);

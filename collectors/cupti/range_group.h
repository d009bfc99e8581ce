/* range_group.h: exact values that the range profiler counts in one session, with NVIDIA's name for
 * each. It needs a chip's name but no GPU. */
#pragma once

#include "collectors/cupti/config.h"
#include "collectors/record/exact.h"

/* Sets of values: bit n is enum record_exact_value n. */
#define RANGE_VALUE(name)         (UINT64_C(1) << RECORD_EXACT_##name)
#define RANGE_VALUES(first, last) (2 * RANGE_VALUE(last) - RANGE_VALUE(first))

/* Zeroed is empty. config_deinit frees it. */
struct range_group {
    size_t count;
    const char *names[RECORD_EXACT_VALUE_COUNT];
    int values[RECORD_EXACT_VALUE_COUNT];
    struct config config;
};

/* Adds those of the values that the chip has and that fit, and returns the others. */
uint64_t range_group_fill(struct range_group *group, const char *chip, uint64_t values,
                          size_t most_passes, struct fault *fault);

/* What CUPTI calls a counter data image. */
struct range_image {
    uint8_t *bytes;
    size_t size;
};

struct range_values {
    uint64_t known; /* 0 if the group was not read whole */
    double values[RECORD_EXACT_VALUE_COUNT];
};

bool range_group_evaluate(struct range_group *group, const struct range_image *image, size_t range,
                          struct fault *fault, struct range_values *ret);

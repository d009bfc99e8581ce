/* range_group.h: exact values that the range profiler counts in one session, with NVIDIA's name for
 * each. It needs a chip's name but no GPU. */
#pragma once

#include "collectors/cupti/config.h"
#include "collectors/record/exact.h"

/* Sets of values: bit n is enum record_exact_value n. */
#define RANGE_VALUE(name)         (UINT64_C(1) << RECORD_EXACT_##name)
#define RANGE_VALUES(first, last) (2 * RANGE_VALUE(last) - RANGE_VALUE(first))

/* After a counter's name, this gives the use of its unit. */
#define RANGE_OF_PEAK ".avg.pct_of_peak_sustained_elapsed"

/* Zeroed is empty. config_deinit frees it. */
struct range_group {
    size_t count;
    const char *names[RECORD_EXACT_VALUE_COUNT];
    int values[RECORD_EXACT_VALUE_COUNT];
    uint64_t optional; /* values that the others do not need to be read */
    struct config config;
};

/* Adds those of the values that the chip has and that fit, and returns the others. */
uint64_t range_group_fill(struct range_group *group, const char *chip, uint64_t values,
                          size_t most_passes, struct fault *fault);

/* Adds a value under another name, which must outlast the group, if that takes no further pass. */
bool range_group_add_optional(struct range_group *group, const char *chip,
                              enum record_exact_value value, const char *name);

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

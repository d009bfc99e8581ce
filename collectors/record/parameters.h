/* parameters.h: the stored form of what a row's launches passed to their kernel. It can hold
 * anything of the program's, so it never leaves the recording. */
#pragma once

#include <assert.h>
#include <stdint.h>

#define RECORD_MAX_PARAMETER_BYTES 1024
/* All of a shape's first so many launches are compared, and of the rest only some. */
#define RECORD_COMPARED_LAUNCHES 64

/* Key: row. Tail: the first bytes of a launch's parameters, as the kernel gets them, and then as
 * many again with the bits set that have differed in others. An empty tail withdraws them. */
struct record_parameters {
    uint32_t row;
    uint32_t reserved;
};

static_assert(sizeof(struct record_parameters) == 8, "stored layout");

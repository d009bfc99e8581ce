/* request.h: what a viewer may ask of a running collector. */
#pragma once

#include <stdint.h>

/* Requests go in a file named as the collector's own, with this suffix in place of
 * RECORD_FILE_SUFFIX. The viewer makes it, for its owner alone, and appends one struct to a write.
 */
#define RECORD_REQUEST_SUFFIX ".requests"

enum record_request_kind {
    RECORD_REQUEST_EXACT = 1, /* capture this row exactly, afresh */
    RECORD_REQUEST_FOCUS,     /* the user is looking at this row: sample it more often */
    RECORD_REQUEST_ZERO,      /* all so far was warm-up: leave it out. It names no row */
};

/* A viewer repeats RECORD_REQUEST_FOCUS this often while its selection stays. */
#define RECORD_REQUEST_REPEAT_S 20

struct record_request {
    uint32_t kind;
    uint32_t row;
};

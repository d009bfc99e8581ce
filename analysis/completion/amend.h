/* amend.h: appends records to the file of a process that has ended. That is how the figures of
 * later runs join the first's, so that every reader sees one ordinary recording. */
#pragma once

#include "analysis/recording/tail.h"

/* False, with errno, if it is not written whole. The tail's next poll reads it. */
bool amend_add(const struct tail *file, enum record_type type, const void *fixed,
               size_t fixed_bytes, const void *tail, size_t tail_bytes);

#define AMEND(file, type, record, text)                                                            \
    amend_add(file, type, record, sizeof *(record), text, strlen(text))

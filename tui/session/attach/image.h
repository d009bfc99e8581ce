/* image.h: the ELF objects that a running process has loaded. They are read from its memory, since
 * their files may have been replaced. */
#pragma once

#include "tui/session/attach/target.h"

/* Each takes a pattern for the objects' names, as target_mapping_is does. */

size_t image_count(const struct target *target, const char *pattern);

/* The address of a function that one of them exports; or 0. */
uint64_t image_find_function(const struct target *target, const char *pattern, const char *name);

/* So many executable bytes that nothing uses, between the end of an object's code and the end of
 * that page; or 0. The same process always gives the same place. */
uint64_t image_find_padding(const struct target *target, const char *pattern, size_t size);

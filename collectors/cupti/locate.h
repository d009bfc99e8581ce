/* locate.h: finds the copies of CUPTI that a program can reach, and picks the one that gives most.
 * It only reads files: a library that has been loaded cannot safely be put back. */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "collectors/record/format.h"

/* A library, or a folder that holds one, to use in place of any search. */
#define LOCATE_ENV_PIN RECORD_ENV_CUPTI

struct locate_copy {
    int release; /* as the driver's is written: 12080 for 12.8; 0 if there is no copy */
    char path[PATH_MAX];
};

struct locate_result {
    struct locate_copy best;
    struct locate_copy too_new; /* of a later major version than the driver */
};

/* files are a program and its libraries, ending in NULL; or NULL for this process. */
void locate_cupti(int driver_version, const char *const *files, struct locate_result *ret);

/* As if LOCATE_ENV_PIN named pin. */
void locate_cupti_at(int driver_version, const char *pin, struct locate_result *ret);

/* The path of a file in that library's own folder, if it is there. */
bool locate_beside(const char *cupti, const char *name, char ret[PATH_MAX]);

/* recording.h: the process files under a path, found as they appear and followed as they grow. */
#pragma once

#include <limits.h>

#include "analysis/model/profile.h"
#include "analysis/recording/tail.h"

struct recording {
    char *path;
    bool is_folder;
    struct tail **files; /* as found; one whose process has not started has nothing in it yet */
    size_t count;
    struct tail *by_path;
    struct process_name *names;
    struct stack_names *stack_names;

    /* The sub-folders that the last scan could take nothing from. */
    struct recording_skipped {
        char name[NAME_MAX + 1];
        const char *why;
    } * skipped;
    size_t skipped_count;
    size_t left_out_count; /* of those and of files, at the last poll */
};

/* path is a recording's folder, a folder of recordings, or one process's file. This reads what is
 * there now. A folder's bad files and sub-folders are left out, unless nothing else is in it. The
 * caller owns *ret. */
bool recording_open(const char *path, struct error *err, struct recording **ret);
void recording_destroy(struct recording *recording);

/* Sets *changed if any process's state changed, which it can have after a failure too. */
bool recording_poll(struct recording *recording, struct error *err, bool *changed);

/* Fills in the profile's left_out. */
void recording_list_left_out(const struct recording *recording, struct profile *profile);

/* run_folder.h: a recording's folder, from making it to removing it. What is in it is the feed's
 * business. Every warptop that uses one holds a shared flock on it, so that no other removes it. */
#pragma once

#include <limits.h>
#include <stddef.h>
#include <time.h>

#include "analysis/util/error.h"

/* The program's output, or a symbolic link to it, if it was started under the dashboard. */
#define RUN_FOLDER_LOG "output.log"

struct run_folder {
    char path[PATH_MAX];
    int fd; /* -1 when there is none */
};

bool run_folder_create(struct run_folder *recording, struct error *err);

/* Takes up a recording that is directly under folder_root. For any other path, fd is -1. */
void run_folder_join(struct run_folder *recording, const char *path);
void run_folder_deinit(struct run_folder *recording);

/* Whether a process that writes to it, or may yet, is alive. */
bool run_folder_running(const struct run_folder *recording);

/* Whether a process's file is there to be read. A draft of it makes it running already. */
bool run_folder_has_process(const struct run_folder *recording);

/* Does nothing if it is running, or if another warptop is using it. Call it only when what the
 * recording holds is saved, or is nothing. */
void run_folder_remove(struct run_folder *recording);

struct run_folder_entry {
    char *path;
    bool running;
    time_t changed;
};

/* The user's recordings: running ones first, then the newest. With a pid other than 0, only those
 * of that program or of the warptop that started it. Free them with run_folder_list_destroy. */
bool run_folder_list(int pid, struct error *err, struct run_folder_entry **ret, size_t *count);
void run_folder_list_destroy(struct run_folder_entry *entries, size_t count);

/* Whether that list has a running one. */
bool run_folder_is_running_for(int pid);

/* recorder.h: this process's file in the recording, and the cubins beside it. Only the worker
 * writes, so a full disk or a size limit never reaches one of the program's threads. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "collectors/record/format.h"
#include "collectors/record/launch_counts.h"
#include "collectors/record/request.h"

struct recorder {
    int folder, file;
    char stem[32];  /* of its files' names */
    char draft[48]; /* where a file is written before it gets its name */
    size_t file_bytes;
    size_t whole_bytes; /* at the last rewrite */
    bool must_rewrite;  /* set it to make the next batch a whole one, however small the file is */
    bool rewriting;
    int error; /* the errno that keeps the recording from growing, or 0 */
    char *batch;
    size_t batch_bytes, written_bytes;
    FILE *stream;
    off_t requests_bytes; /* how much of their file has been read */
};

/* Joins the folder, or with NULL makes a new one and names it on stderr. A failure goes to stderr,
 * there being no other channel. */
bool recorder_open(struct recorder *recorder, const char *folder);

/* Whether its file has been removed. */
bool recorder_is_removed(const struct recorder *recorder);

/* Has the next batch begin a new file, in another folder. The cubins stay behind. */
bool recorder_move(struct recorder *recorder, const char *folder);

/* Begins a batch; false while an earlier one is still waiting for room on the disk. With rewriting
 * set, the batch is to hold every key, and will replace the file. */
bool recorder_begin(struct recorder *recorder);
void recorder_add(struct recorder *recorder, enum record_type type, const void *fixed,
                  size_t fixed_bytes, const void *tail, size_t tail_bytes);
void recorder_commit(struct recorder *recorder);

/* Adds a whole file to the folder, or fails with errno set. */
bool recorder_store(struct recorder *recorder, const char *name, const void *bytes, size_t size);

/* For modules_store. */
bool recorder_store_cubin(void *recorder, uint64_t crc, const uint8_t *bytes, size_t size);

/* What viewers have asked since the last call. Returns how many. */
size_t recorder_take_requests(struct recorder *recorder, struct record_request *ret, size_t most);

/* Whether a viewer has the recording open; true if that cannot be told. */
bool recorder_has_viewer(const struct recorder *recorder);

/* NULL where the program's threads could not store to the file without risk. */
struct record_launch_counts *recorder_map_launch_counts(struct recorder *recorder);
void recorder_remove_launch_counts(struct recorder *recorder);

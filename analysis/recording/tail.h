/* tail.h: follows one process's file as it grows and is compacted, and keeps its state current. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "analysis/recording/process_state.h"
#include "analysis/util/error.h"
#include "analysis/util/strbuf.h"

struct tail {
    char *path;
    int fd;                /* open only while the process lives */
    off_t offset;          /* where the next record starts */
    off_t whole_bytes;     /* the offset after the last poll that read any, even if it is closed */
    struct stat seen;      /* the file as it was at the last poll */
    struct phrase refusal; /* why the last poll could not read it, as a clause; or empty */
    struct process_state state;
    UT_hash_handle hh; /* for its recording */
};

/* It adds to the table of names, which outlasts it. */
struct tail *tail_create(const char *path, struct process_name **names);
void tail_destroy(struct tail *tail);

/* The path of the process's file with another suffix. The caller frees it. */
char *tail_sibling(const struct tail *tail, const char *suffix);

/* Sets *changed if the state changed. Damage past the first record is not a failure: the state
 * keeps what came before it, and says so. */
bool tail_poll(struct tail *tail, struct error *err, bool *changed);

/* Why a file has given no record, as a clause; NULL if it has, or if its process lives and may yet.
 * It holds until the next poll. */
const char *tail_why_empty(const struct tail *tail);

/* Whether a regular file starts as a process's file does. */
bool tail_recognises(const char *path);

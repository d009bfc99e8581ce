/* feed.h: a snapshot or a recording, perhaps still growing, as a source of profiles. */
#pragma once

#include <stdbool.h>

#include "analysis/code/source.h"
#include "analysis/model/profile.h"
#include "analysis/util/error.h"
#include "collectors/record/request.h"

struct feed;
struct recording;

enum feed_window {
    FEED_WHOLE_RUN,
    FEED_RECENT, /* the last few seconds; only recordings have it */
};

/* path is a snapshot, a recording's folder (which may still be empty), a folder of recordings, or
 * one process's file; NULL is a snapshot on standard input. kernel_pattern is --kernel, or NULL.
 * The caller owns *ret. */
bool feed_open(const char *path, const char *kernel_pattern, struct error *err, struct feed **ret);

/* Opens a feed and reads what it has so far. sources may be NULL. Returns NULL on failure. */
struct feed *feed_load(const char *path, const char *kernel_pattern,
                       const struct source_settings *sources, struct error *err);
void feed_destroy(struct feed *feed);

/* Applies --source-map and --embed-source. */
bool feed_set_sources(struct feed *feed, const struct source_settings *settings, struct error *err);

bool feed_is_recording(const struct feed *feed);

/* NULL for a snapshot. */
const struct recording *feed_recording(const struct feed *feed);

/* Reads what collectors have added, without blocking. After a failure the feed keeps what it had.
 */
bool feed_poll(struct feed *feed, struct error *err);

/* Puts how the recorded command ended, as waitpid gives it, into the recording's profiles. */
void feed_set_exit(struct feed *feed, int status);

/* How many polls have brought something new. While it stays the same, so do the profiles. */
uint64_t feed_changes(const struct feed *feed);

/* The feed owns the result, which holds until the next call for the same window after a poll. */
const struct profile *feed_profile(struct feed *feed, enum feed_window window);

/* Asks the collector that records a kernel of this feed's profiles to do something with it. */
bool feed_request(struct feed *feed, const struct profile_kernel *kernel,
                  enum record_request_kind kind, struct error *err);

/* Asks every running collector to leave all so far out, as warm-up. */
bool feed_zero(struct feed *feed, struct error *err);

/* collector.h: the whole state of libwarptop.so. entry.c has the one instance. It starts zeroed, so
 * its large tables take no memory until they are used: never assign or clear it as a whole. */
#pragma once

#include <semaphore.h>

#include "collectors/inject/recorder.h"
#include "collectors/inject/serialize_stacks.h"
#include "collectors/sampling/single.h"

/* One of the worker's last jobs, for which a thread of the program waits. */
struct last_job {
    atomic_bool is_wanted;
    sem_t done;
};

struct collector {
    /* entry.c */
    atomic_bool is_claimed; /* it has started, or is starting */

    struct settings settings;
    struct log log;
    struct recorder recorder;

    /* worker.c */
    struct worker {
        /* Held by whoever is using the totals and the multiplexer: the worker, except while a
         * context is destroyed. */
        pthread_mutex_t mutex;
        atomic_bool is_collecting;
        atomic_int contexts_ending;
        struct last_job finish, make_way;
        pid_t pid;
        unsigned exit_registrations;
        uint64_t registered_for; /* a digest of the instruments' use by then */
        uint64_t tick_due_ns, write_due_ns, viewers_due_ns;
        uint64_t logged_held_ms;
    } worker;

    /* quiet.c */
    struct quiet {
        uint64_t since_ns; /* wall clock; 0 unless it is quiet */
        uint64_t retry_ns; /* steady clock */
        unsigned failures;
        bool has_stopped_trace;
        uint64_t earlier_held_ns, earlier_lost; /* before the present viewers came */
    } quiet;

    /* serialize.c: what the recording has already. */
    struct serializer {
        struct record_process process;
        char command[4096];
        size_t command_bytes;
        uint32_t ranges;
        struct written_stacks stacks;
        uint32_t parameter_versions[ROWS_MAX]; /* by row */
        uint64_t bulk_due_ns;
        bool has_reported_error;
        struct written_gpu {
            struct record_device device;
            struct record_activity activity;
            uint64_t events;
            uint64_t oldest_ns; /* the start of the oldest of those, or of its history */
        } gpus[RECORD_MAX_DEVICES];
        struct record_event events[RECORD_RECENT_KEPT]; /* scratch */
        struct history history;                         /* likewise */
        uint64_t host_intervals;
    } serializer;

    /* segments.c */
    struct segments {
        uint64_t written, read; /* the viewer removes those that it has read */
        size_t unread_bytes, bytes[RECORD_MOST_UNREAD_SEGMENTS];
        uint32_t names; /* that have been written */
        int error;
    } segments;

    struct mux mux;
    struct single single;
    struct totals totals;
    struct hooks hooks;
};

/* contexts.h: the program's live CUDA contexts. Any thread may call these. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "collectors/cupti/api.h"

#define CONTEXTS_MAX 256

struct context {
    CUcontext handle;
    uint32_t device;
    CUevent event;         /* the worker's, once it has needed one; it dies with the context */
    bool may_hide_capture; /* one that began before a late start may be open in it */
};

struct contexts {
    atomic_bool
        is_incomplete; /* one was missed, or had no room, so no device is known to be idle */
    /* Those that were seen being made; and earlier ones that have since launched or ended. */
    atomic_uint made, met;
    pthread_mutex_t mutex; /* guards the rest */
    bool had_no_captures;  /* the process had made none before a late start */
    size_t count;
    struct context live[CONTEXTS_MAX];
};

void contexts_add(struct contexts *contexts, CUcontext handle, uint32_t device);

/* One that was made before a late start, unless it is known. */
void contexts_add_earlier(struct contexts *contexts, CUcontext handle, uint32_t device);

/* False if it is not known. */
bool contexts_rule_out_capture(struct contexts *contexts, CUcontext handle);

/* In those that are still to be found, too. */
void contexts_rule_out_all_captures(struct contexts *contexts);
bool contexts_may_hide_capture(struct contexts *contexts);

/* As it ends, before it is removed. */
void contexts_meet_if_unknown(struct contexts *contexts, CUcontext handle);

void contexts_remove(struct contexts *contexts, CUcontext handle);
void contexts_set_event(struct contexts *contexts, CUcontext handle, CUevent event);

bool contexts_find(struct contexts *contexts, CUcontext handle, struct context *ret);

/* Oldest first. */
size_t contexts_list(struct contexts *contexts, uint32_t device, struct context ret[CONTEXTS_MAX]);

/* Bit n: device n has one. */
uint64_t contexts_devices(struct contexts *contexts);

#include "collectors/hooks/contexts.h"

#include <string.h>

#include "collectors/record/format.h"

/* With the mutex held; count if it is not there. */
static size_t index_of(struct contexts *contexts, CUcontext handle)
{
    size_t i = 0;

    while (i < contexts->count && contexts->live[i].handle != handle)
        i++;
    return i;
}

static void add(struct contexts *contexts, CUcontext handle, uint32_t device, bool is_earlier)
{
    pthread_mutex_lock(&contexts->mutex);
    size_t i = index_of(contexts, handle);
    if (i == CONTEXTS_MAX) {
        contexts->is_incomplete = true;
    } else if (device < RECORD_MAX_DEVICES && (!is_earlier || i == contexts->count)) {
        contexts->live[i] = (struct context){
            .handle = handle,
            .device = device,
            .may_hide_capture = is_earlier && !contexts->had_no_captures,
        };
        contexts->count += i == contexts->count;
        (*(is_earlier ? &contexts->met : &contexts->made))++;
    }
    pthread_mutex_unlock(&contexts->mutex);
}

void contexts_add(struct contexts *contexts, CUcontext handle, uint32_t device)
{
    add(contexts, handle, device, false);
}

void contexts_add_earlier(struct contexts *contexts, CUcontext handle, uint32_t device)
{
    add(contexts, handle, device, true);
}

bool contexts_rule_out_capture(struct contexts *contexts, CUcontext handle)
{
    pthread_mutex_lock(&contexts->mutex);
    size_t i = index_of(contexts, handle);
    bool found = i < contexts->count;
    if (found)
        contexts->live[i].may_hide_capture = false;
    pthread_mutex_unlock(&contexts->mutex);
    return found;
}

void contexts_rule_out_all_captures(struct contexts *contexts)
{
    pthread_mutex_lock(&contexts->mutex);
    contexts->had_no_captures = true;
    for (size_t i = 0; i < contexts->count; i++)
        contexts->live[i].may_hide_capture = false;
    pthread_mutex_unlock(&contexts->mutex);
}

bool contexts_may_hide_capture(struct contexts *contexts)
{
    bool may = false;

    pthread_mutex_lock(&contexts->mutex);
    for (size_t i = 0; i < contexts->count; i++)
        may |= contexts->live[i].may_hide_capture;
    pthread_mutex_unlock(&contexts->mutex);
    return may;
}

void contexts_meet_if_unknown(struct contexts *contexts, CUcontext handle)
{
    if (!contexts_find(contexts, handle, &(struct context){ 0 }))
        contexts->met++;
}

void contexts_remove(struct contexts *contexts, CUcontext handle)
{
    pthread_mutex_lock(&contexts->mutex);
    size_t i = index_of(contexts, handle);
    if (i < contexts->count)
        memmove(&contexts->live[i], &contexts->live[i + 1],
                (--contexts->count - i) * sizeof *contexts->live);
    pthread_mutex_unlock(&contexts->mutex);
}

void contexts_set_event(struct contexts *contexts, CUcontext handle, CUevent event)
{
    pthread_mutex_lock(&contexts->mutex);
    size_t i = index_of(contexts, handle);
    if (i < contexts->count)
        contexts->live[i].event = event;
    pthread_mutex_unlock(&contexts->mutex);
}

bool contexts_find(struct contexts *contexts, CUcontext handle, struct context *ret)
{
    pthread_mutex_lock(&contexts->mutex);
    size_t i = index_of(contexts, handle);
    bool found = i < contexts->count;
    if (found)
        *ret = contexts->live[i];
    pthread_mutex_unlock(&contexts->mutex);
    return found;
}

size_t contexts_list(struct contexts *contexts, uint32_t device, struct context ret[CONTEXTS_MAX])
{
    size_t listed = 0;

    pthread_mutex_lock(&contexts->mutex);
    for (size_t i = 0; i < contexts->count; i++)
        if (contexts->live[i].device == device)
            ret[listed++] = contexts->live[i];
    pthread_mutex_unlock(&contexts->mutex);
    return listed;
}

uint64_t contexts_devices(struct contexts *contexts)
{
    uint64_t devices = 0;

    pthread_mutex_lock(&contexts->mutex);
    for (size_t i = 0; i < contexts->count; i++)
        devices |= UINT64_C(1) << contexts->live[i].device;
    pthread_mutex_unlock(&contexts->mutex);
    return devices;
}

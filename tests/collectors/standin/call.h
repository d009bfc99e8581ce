/* call.h: the entry and exit of a stand-in driver call, with CUPTI's callbacks around it. */
#pragma once

#include "tests/collectors/standin/standin.h"

struct call {
    CUpti_CallbackId id;
    CUpti_CallbackData data;
    bool is_watched; /* there was a subscriber as it began */
};

extern _Thread_local CUcontext call_context;

/* Takes the lock. It returns the result to fail with, or 0; call_leave must follow either way. */
CUresult call_enter(struct call *call, const char *name);
CUresult call_leave(struct call *call, CUresult result);

/* Between the two; the lock is let go for the callback. */
void call_announce(CUpti_CallbackId id, CUcontext context, void *descriptor);

/* cuda.h renames some calls to their _v2: the id has that name, and a fault the plain one. */
#define CALL_ID(name) CUPTI_DRIVER_TRACE_CBID_##name
#define CALL_BEGIN(name, text, params, symbol)                                                     \
    struct call call = { .id = CALL_ID(name),                                                      \
                         .data = { .functionParams = (params), .symbolName = (symbol) } };         \
    CUresult injected = call_enter(&call, text);                                                   \
    if (injected)                                                                                  \
    return call_leave(&call, injected)
#define DRIVER_CALL(name)                  CALL_BEGIN(name, #name, NULL, NULL)
#define DRIVER_LAUNCH(name, params, label) CALL_BEGIN(name, #name, params, label)
#define DONE                               call_leave(&call, CUDA_SUCCESS)

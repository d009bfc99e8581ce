/* callbacks.c: the stand-in CUPTI's subscriber, and its small queries. */
#include <stdatomic.h>
#include <string.h>

#include "tests/collectors/standin/standin.h"

static CUpti_CallbackFunc subscriber;
static void *subscriber_data;
static atomic_uint domains, resources; /* a bit for each that is enabled */
static atomic_bool refused, detached;

CUptiResult standin_enter_cupti(const char *call)
{
    standin_require(standin_is_alive(), "a CUPTI call in a forked child, or after CUDA's exit");
    /* It only looks a name up, and NVIDIA's samples call it after any failure. */
    standin_require(!refused || strcmp(call, "cuptiGetResultString") == 0,
                    "a CUPTI call after a failed subscribe");
    return (CUptiResult)standin_fault(call);
}

static void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    CUptiResult fatal = (CUptiResult)standin_fault("fatal");

    if (fatal && !atomic_exchange(&detached, true) && domains >> CUPTI_CB_DOMAIN_STATE & 1)
        subscriber(subscriber_data, CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR,
                   &(CUpti_StateData){ .notification = { fatal, "asked of the stand-in" } });
    if (!detached &&
        (domains >> domain & 1 || (domain == CUPTI_CB_DOMAIN_RESOURCE && resources >> id & 1)))
        subscriber(subscriber_data, domain, id, data);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    CUptiResult result = standin_enter_cupti(__func__);

    refused = result != CUPTI_SUCCESS;
    if (refused || standin.callback)
        return refused ? result : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    subscriber = callback;
    subscriber_data = data;
    standin.callback = call_back;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    CUPTI_CALL;
    standin.callback = NULL;
    domains = resources = 0;
    return CUPTI_SUCCESS;
}

static CUptiResult set_bit(atomic_uint *bits, unsigned bit, uint32_t on)
{
    *bits = (*bits & ~(1U << bit)) | (unsigned)(on != 0) << bit;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t on, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain)
{
    CUPTI_CALL;
    return set_bit(&domains, domain, on);
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id)
{
    CUPTI_CALL;
    return domain == CUPTI_CB_DOMAIN_RESOURCE ? set_bit(&resources, id, on)
                                              : CUPTI_ERROR_API_NOT_IMPLEMENTED;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
    CUPTI_CALL;
    *name = domain == CUPTI_CB_DOMAIN_DRIVER_API ? standin_callback_name(id) : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams *params)
{
    params->cubinCrc = standin_own_crc(params->cubinSize);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiRegisterComputeCrcCallback(CUpti_ComputeCrcCallbackFunc callback)
{
    CUPTI_CALL;
    standin.compute_crc = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device)
{
    CUPTI_CALL;
    *device = context->device;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetGraphNodeId(CUgraphNode node, uint64_t *id)
{
    CUPTI_CALL;
    *id = *(const uint64_t *)node;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetVersion(uint32_t *version)
{
    CUPTI_CALL;
    *version = (uint32_t)STANDIN_VERSION;
    return CUPTI_SUCCESS;
}

#define NAMED(result) [CUPTI_##result] = "CUPTI_" #result

CUptiResult cuptiGetResultString(CUptiResult result, const char **text)
{
    static const char *const names[CUPTI_ERROR_UNKNOWN + 1] = {
        NAMED(SUCCESS),
        NAMED(ERROR_INVALID_PARAMETER),
        NAMED(ERROR_INVALID_CONTEXT),
        NAMED(ERROR_INVALID_OPERATION),
        NAMED(ERROR_OUT_OF_MEMORY),
        NAMED(ERROR_NOT_INITIALIZED),
        NAMED(ERROR_HARDWARE_BUSY),
        NAMED(ERROR_NOT_SUPPORTED),
        NAMED(ERROR_INSUFFICIENT_PRIVILEGES),
        NAMED(ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED),
        NAMED(ERROR_UNKNOWN),
    };

    CUPTI_CALL;
    *text = result <= CUPTI_ERROR_UNKNOWN ? names[result] : NULL;
    return *text ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

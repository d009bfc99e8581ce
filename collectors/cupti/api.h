/* api.h: the CUDA driver and CUPTI, loaded at run time so that nothing of ours links to them. */
#pragma once

/* clang-format off */
#include <stdbool.h> /* first: from 13.1, CUPTI's headers use bool without it */
/* clang-format on */

#include <cupti.h>
#include <cupti_pcsampling.h>
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_target.h>

#include "collectors/cupti/locate.h"
#include "collectors/record/format.h"

#define API_DRIVER_CALLS(X)                                                                        \
    X(cuCtxSetCurrent)                                                                             \
    X(cuCtxSynchronize)                                                                            \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetCount)                                                                            \
    X(cuDeviceGetName)                                                                             \
    X(cuDeviceGetUuid)                                                                             \
    X(cuDevicePrimaryCtxGetState)                                                                  \
    X(cuDeviceTotalMem)                                                                            \
    X(cuDriverGetVersion)                                                                          \
    X(cuEventCreate)                                                                               \
    X(cuEventQuery)                                                                                \
    X(cuFuncGetAttribute)                                                                          \
    X(cuGetErrorString)                                                                            \
    X(cuInit)                                                                                      \
    X(cuLaunchKernel)                                                                              \
    X(cuModuleGetFunction)                                                                         \
    X(cuModuleLoadData)                                                                            \
    X(cuThreadExchangeStreamCaptureMode)

/* What a late start needs, to learn whether the program has made a capture. */
#define API_CAPTURE_CALLS(X)                                                                       \
    X(cuGraphDestroy)                                                                              \
    X(cuStreamBeginCapture)                                                                        \
    X(cuStreamCreate)                                                                              \
    X(cuStreamDestroy)                                                                             \
    X(cuStreamEndCapture)                                                                          \
    X(cuStreamGetCaptureInfo_v3)

/* What the trace needs. */
#define API_TRACE_CALLS(X)                                                                         \
    X(cuptiActivityDisable)                                                                        \
    X(cuptiActivityEnable)                                                                         \
    X(cuptiActivityFlushAll)                                                                       \
    X(cuptiActivityGetNextRecord)                                                                  \
    X(cuptiActivityGetNumDroppedRecords)                                                           \
    X(cuptiActivityRegisterCallbacks)                                                              \
    X(cuptiEnableCallback)                                                                         \
    X(cuptiEnableDomain)                                                                           \
    X(cuptiGetCallbackName)                                                                        \
    X(cuptiGetCubinCrc)                                                                            \
    X(cuptiGetDeviceId)                                                                            \
    X(cuptiGetGraphNodeId)                                                                         \
    X(cuptiGetResultString)                                                                        \
    X(cuptiGetVersion)                                                                             \
    X(cuptiRegisterComputeCrcCallback)                                                             \
    X(cuptiSubscribe)                                                                              \
    X(cuptiUnsubscribe)

/* What stalls need besides. */
#define API_PC_CALLS(X)                                                                            \
    X(cuptiDeviceGetChipName)                                                                      \
    X(cuptiPCSamplingDisable)                                                                      \
    X(cuptiPCSamplingEnable)                                                                       \
    X(cuptiPCSamplingGetData)                                                                      \
    X(cuptiPCSamplingGetNumStallReasons)                                                           \
    X(cuptiPCSamplingGetStallReasons)                                                              \
    X(cuptiPCSamplingSetConfigurationAttribute)                                                    \
    X(cuptiProfilerDeviceSupported)                                                                \
    X(cuptiProfilerInitialize)

/* What PM sampling and exact capture need; CUPTI has them from 12.6. */
#define API_COUNTER_CALLS(X)                                                                       \
    X(cuptiPmSamplingCounterDataGetSampleInfo)                                                     \
    X(cuptiPmSamplingCounterDataImageInitialize)                                                   \
    X(cuptiPmSamplingDecodeData)                                                                   \
    X(cuptiPmSamplingDisable)                                                                      \
    X(cuptiPmSamplingEnable)                                                                       \
    X(cuptiPmSamplingGetCounterDataInfo)                                                           \
    X(cuptiPmSamplingGetCounterDataSize)                                                           \
    X(cuptiPmSamplingSetConfig)                                                                    \
    X(cuptiPmSamplingStart)                                                                        \
    X(cuptiPmSamplingStop)                                                                         \
    X(cuptiProfilerHostConfigAddMetrics)                                                           \
    X(cuptiProfilerHostDeinitialize)                                                               \
    X(cuptiProfilerHostEvaluateToGpuValues)                                                        \
    X(cuptiProfilerHostGetBaseMetrics)                                                             \
    X(cuptiProfilerHostGetConfigImage)                                                             \
    X(cuptiProfilerHostGetConfigImageSize)                                                         \
    X(cuptiProfilerHostGetNumOfPasses)                                                             \
    X(cuptiProfilerHostGetSupportedChips)                                                          \
    X(cuptiProfilerHostInitialize)                                                                 \
    X(cuptiRangeProfilerCounterDataImageInitialize)                                                \
    X(cuptiRangeProfilerDecodeData)                                                                \
    X(cuptiRangeProfilerDisable)                                                                   \
    X(cuptiRangeProfilerEnable)                                                                    \
    X(cuptiRangeProfilerGetCounterDataInfo)                                                        \
    X(cuptiRangeProfilerGetCounterDataSize)                                                        \
    X(cuptiRangeProfilerPopRange)                                                                  \
    X(cuptiRangeProfilerPushRange)                                                                 \
    X(cuptiRangeProfilerSetConfig)                                                                 \
    X(cuptiRangeProfilerStart)                                                                     \
    X(cuptiRangeProfilerStop)

#define API_MEMBER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

struct api {
    API_DRIVER_CALLS(API_MEMBER)
    API_MEMBER(cuCtxRecordEvent) /* NULL before driver 12.5 */
    API_CAPTURE_CALLS(API_MEMBER)
    API_TRACE_CALLS(API_MEMBER)
    API_MEMBER(cuptiActivityEnableAndDump) /* may be NULL */
    API_PC_CALLS(API_MEMBER)
    API_COUNTER_CALLS(API_MEMBER)
    API_MEMBER(cuptiProfilerGetCounterAvailability) /* may be NULL */
    bool has_capture_calls, has_pc_sampling, has_counters;
    const char *cupti_path;
    uint32_t cupti_version;
    int driver_version; /* that CUPTI was chosen for */
};

/* The number of a release, which is written as the driver's is. */
uint32_t api_version_of(int release);

/* Filled in once, by the two calls below, before any other thread uses it. */
extern struct api api;

bool api_load_driver(void);

/* Takes the copy that gives most under a driver of this version (13000 for 13.0), which need not be
 * one that the process has already. It is never unloaded. */
bool api_load_cupti(int driver_version);
bool api_load_cupti_at(int driver_version, const char *pin);
bool api_load_cupti_from(const struct locate_copy *copy);

/* The call that failed, and how. */
struct fault {
    const char *call;
    CUptiResult result;
};

/* True on success. */
#define API_TRY(fault, name, ...) api_check(fault, #name, api.name(__VA_ARGS__))
bool api_check(struct fault *fault, const char *call, CUptiResult result);

struct fault_text {
    char text[128];
};

/* "cuptiPmSamplingEnable gave CUPTI_ERROR_UNKNOWN" */
struct fault_text fault_describe(const struct fault *fault);

/* Declares the parameters of a profiler call, which lead with their own size. */
#define API_PARAMS(type, name, ...) type name = { .structSize = type##_STRUCT_SIZE, __VA_ARGS__ }

/* For those that have grown since 12.6, because a CUPTI refuses a size that it does not know. */
#define API_PARAMS_UP_TO(type, last_field, ...)                                                    \
    {                                                                                              \
        .structSize = CUPTI_PROFILER_STRUCT_SIZE(type, last_field), __VA_ARGS__                    \
    }

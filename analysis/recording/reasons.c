#include "analysis/recording/reasons.h"

#include <stdio.h>
#include <string.h>

#include "analysis/code/occupancy_model.h"
#include "analysis/util/memory.h"

#define SEE_DOCTOR "`warptop doctor` says more"
#define FETCH      "; --complete fetches it"

static const struct reasons_clauses access_words[] = {
    [RECORD_ACCESS_TRACE_ONLY] = { "--trace-only turned the samplers off", "run without it" },
    [RECORD_ACCESS_NO_PERMISSION] = { "no permission to read GPU counters",
                                      "give warptop --sudo (a container needs --cap-add "
                                      "SYS_ADMIN), or "
                                      "load the nvidia module with "
                                      "NVreg_RestrictProfilingToAdminUsers=0" },
    [RECORD_ACCESS_BUSY] = { "another tool holds the GPU's counters",
                             "stop Nsight, or run `dcgmi profile --pause`" },
    [RECORD_ACCESS_OTHER_WARPTOP] = { "another process under warptop holds the GPU's counters",
                                      "run one at a time" },
    [RECORD_ACCESS_UNSUPPORTED] = { "this GPU or machine does not support sampling", SEE_DOCTOR },
    [RECORD_ACCESS_FAILED] = { "sampling failed", SEE_DOCTOR },
};

struct reasons_clauses reasons_clauses(uint32_t access)
{
    return access_words[access < COUNT(access_words) ? access : RECORD_ACCESS_FAILED];
}

char *reasons_access(uint32_t access, const char *detail)
{
    struct reasons_clauses words = reasons_clauses(access);

    if (!words.cause)
        return NULL;
    return *detail ? memory_printf("%s; %s (%s)", words.cause, words.remedy, detail)
                   : memory_printf("%s; %s", words.cause, words.remedy);
}

char *reasons_attached_access(uint32_t access, const char *detail)
{
    if (access != RECORD_ACCESS_NO_PERMISSION)
        return reasons_access(access, detail);
    return memory_printf(
        "%s; a running process cannot be given it, so start it with `warptop --sudo`, or load the "
        "nvidia module with NVreg_RestrictProfilingToAdminUsers=0",
        reasons_clauses(access).cause);
}

struct phrase reasons_cupti_release(uint32_t version)
{
    if (version >= RECORD_CUPTI_13_0)
        return phrase_printf("%u.%u", version / 10000, version / 100 % 100);
    if (version >= RECORD_CUPTI_12_2)
        return phrase_printf("12.%u", MIN(version, RECORD_CUPTI_12_9) - RECORD_CUPTI_12_2 + 2);
    return phrase_printf("12.0 or 12.1");
}

const char *reasons_cupti_lacks(uint32_t version)
{
    if (version == 0 || version >= RECORD_CUPTI_12_9)
        return NULL;
    if (version >= RECORD_CUPTI_12_8)
        return "gives local and L2 traffic only in an exact capture";
    if (version >= RECORD_CUPTI_12_6)
        return "gives times and stalls in turns, and local and L2 traffic only in an exact capture";
    return "gives times and stalls in turns, but no counters";
}

char *reasons_cupti_remedy(const char *path, uint32_t driver_version)
{
    bool has_13 = driver_version >= 13000;
    uint32_t major = has_13 ? 13 : 12;
    uint32_t minor = driver_version / 1000 == 13 ? driver_version % 1000 / 10 : has_13 ? 0 : 9;

    /* The wheel for 13 installs beside the one for 12, which PyTorch pins. */
    if (strstr(path, "-packages/"))
        return memory_printf("For every figure, run `pip install 'nvidia-cuda-cupti%s==%u.%u.*'`.",
                             has_13 ? "" : "-cu12", major, minor);
    return memory_printf("For every figure, install NVIDIA's package cuda-cupti-%u-%u (in conda, "
                         "cuda-cupti-dev=%u.%u).",
                         major, minor, major, minor);
}

static const char *refusal_words(uint32_t refusal)
{
    switch (refusal) {
    case RECORD_REFUSAL_NEVER_IDLE:
        return "the GPU was never idle, so the samplers could not be switched safely" FETCH;
    case RECORD_REFUSAL_CAPTURE:
        return "a stream capture was open, so the samplers could not be switched safely" FETCH;
    case RECORD_REFUSAL_BUDGET:
        return "the budget of held time was spent before it was sampled" FETCH;
    case RECORD_REFUSAL_EARLIER_CALL:
        return "a thread has been busy since warptop attached, and may be inside the driver, so "
               "the samplers cannot be switched safely";
    case RECORD_REFUSAL_EARLIER_CAPTURE:
        return "a stream capture from before warptop attached may be open, so the samplers cannot "
               "be switched safely until the program synchronises its device; or start it under "
               "warptop";
    case RECORD_REFUSAL_EARLIER_CONTEXT:
        return "the program has another context, which has not launched or not been idle since "
               "warptop attached, so the samplers cannot be switched safely; start it under "
               "warptop";
    default:
        return NULL;
    }
}

const char *reasons_uncaptured(const struct record_device *device)
{
    if (record_refusal_is_earlier(device->refusal))
        return refusal_words(device->refusal);
    return "exact capture needs an idle GPU, and it was busy at each launch; synchronise before "
           "this kernel now and then";
}

const char *reasons_unsampled(const struct reasons_setting *setting, enum record_sampler sampler)
{
    const char *refusal = refusal_words(setting->device->refusal);
    bool is_active = setting->device->sampler == sampler;

    if (setting->problem)
        return setting->problem;
    if (setting->running && is_active)
        return "not sampled yet";
    if (setting->was_run_again)
        return "no run of --complete sampled it; to have one made for it, add --kernel";
    if (refusal && !is_active)
        return refusal;
    if (setting->running)
        return "not sampled yet";
    return "no sample fell on it in this run" FETCH;
}

/* As cuda.h numbers them. */
enum {
    INVALID_VALUE = 1,
    OUT_OF_RESOURCES = 701,
    COOPERATIVE_TOO_LARGE = 720,
    INVALID_CLUSTER = 912,
};

char *reasons_refused_launch(const struct record_device *device,
                             const struct record_failure *failure)
{
    /* A cooperative or cluster launch is refused for being one only once its blocks fit. */
    bool fits = failure->error == COOPERATIVE_TOO_LARGE || failure->error == INVALID_CLUSTER;
    char *why = fits ? NULL : occupancy_explain(device, failure);

    if (why)
        return why;
    switch (failure->error) {
    case INVALID_VALUE:
        return memory_strdup(
            "The driver found one of its arguments invalid (CUDA_ERROR_INVALID_VALUE).");
    case OUT_OF_RESOURCES:
        return memory_strdup(
            "It asks for more than an SM has (CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES). "
            "Try a smaller block.");
    case COOPERATIVE_TOO_LARGE:
        return memory_strdup(
            "A cooperative launch must fit on the GPU all at once, and this has too many blocks. "
            "Size its grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor.");
    case INVALID_CLUSTER:
        return memory_strdup(
            "The cluster's size is invalid: it must divide the grid, and have at most 8 blocks "
            "unless the kernel allows a non-portable size.");
    default:
        return memory_printf("The driver gave error %u.", failure->error);
    }
}

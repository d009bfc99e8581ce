/* pc.h: continuous PC sampling of one context: which instruction a warp is at, and why it waits.
 *
 * Enabling or disabling it invalidates any open stream capture, and disabling deadlocks beside a
 * running kernel or another thread in the driver. The caller rules those out first. */
#pragma once

#include "collectors/cupti/api.h"
#include "collectors/record/clock.h"
#include "collectors/record/format.h"

/* CUPTI's thread empties the hardware's buffer this often, and a disable waits for it to wake. */
#define PC_ROUND_NS (5 * CLOCK_MS)
/* Well over the time that it takes to have a sample ready. */
#define PC_LAG_NS (20 * PC_ROUND_NS)

struct pc_sampler;

struct pc_samples {
    const char *function; /* mangled; holds only during the call */
    uint64_t cubin_crc;
    uint32_t offset;
    enum record_stall reason;
    uint32_t count;
};

struct pc_sink {
    void (*take)(void *context, const struct pc_samples *samples);
    void *context;
    uint64_t *dropped; /* samples that the hardware drops are added to it */
};

/* It lasts as long as the process. */
struct pc_sampler *pc_create(struct pc_sink sink);

/* Each SM is sampled every 2^period cycles. */
bool pc_enable(struct pc_sampler *pc, CUcontext context, unsigned period, struct fault *fault);

/* Hands the sink what has arrived. OUT_OF_MEMORY means that the hardware's buffer overflowed, and
 * then no more comes before pc_disable and pc_enable. */
bool pc_drain(struct pc_sampler *pc, struct fault *fault);

/* Hands the sink the rest. */
bool pc_disable(struct pc_sampler *pc, struct fault *fault);

/* Before CUPTI 12.8, every sample of a traced kernel is dropped as not the user's, and the kernel
 * trace cannot be enabled beside PC sampling. */
static inline bool pc_excludes_trace(void)
{
    return api.cupti_version < RECORD_CUPTI_12_8;
}

#include "analysis/recording/prologue.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/util/memory.h"

#define BUSY_ISSUE_PCT  50  /* with fewer slots in use, a ready warp is soon selected */
#define ENOUGH_SELECTED 100 /* samples, which then count the instructions to within 10% */
#define COUNTED_SHARE   0.9 /* of a function's time: its other rows may lack clean counters */

/* Fitted to PM samples of an H200 with and without the trace: see docs/metrics.md. */
#define PROLOGUE_CYCLES  170
#define BLOCKS_PER_CYCLE 0.8 /* the most that the whole GPU starts */
/* In a life of this many prologues, one changes nothing that shows. */
#define LONG_LIFE 100

/* Its eight instructions queue for issue slots once those are nearly all in use. */
static double queued_prologue_cycles(double issue_pct)
{
    return PROLOGUE_CYCLES * (1 + 2 * pow(fmin(issue_pct / 100, 1), 8));
}

/* By Little's law, resident warps are the rate at which they start times their life. With a shorter
 * life each slot is refilled sooner, unless blocks are starting as fast as they can already. */
double prologue_untraced_warps(const struct prologue_residency *traced)
{
    double life = traced->life_cycles;

    if (!(traced->warps > 0 && life > 0 && life < LONG_LIFE * PROLOGUE_CYCLES))
        return traced->warps;

    double rate = traced->warps / life;
    double saved = fmin(PROLOGUE_CYCLES, life / 2);
    double slots = fmax(traced->ceiling_warps, traced->warps);
    double refill_rate = slots / (slots / rate - saved);
    double top_rate = fmax(rate, BLOCKS_PER_CYCLE * traced->block_warps / traced->sm_count);
    double warps =
        refill_rate <= top_rate
            ? refill_rate * (life - saved)
            : top_rate * (life - fmin(queued_prologue_cycles(traced->issue_pct), life / 2));

    /* An active SM has a block. */
    return fmax(warps, fmin(traced->block_warps, traced->warps));
}

/* Of one function's rows. Each weighs as much as it ran, as it does in the samples. */
struct sums {
    double ns;
    double counted_ns;
    double issue; /* percent x nanoseconds */
    double warps; /* those, times the cycles per issue */
};

static void add_row(const struct profile_kernel *kernel, struct sums *sums)
{
    const struct reading *issue = &kernel->metrics[METRIC_ISSUE_PCT];
    const struct reading *cycles = &kernel->metrics[METRIC_CYCLES_PER_ISSUE];
    double ns = (double)kernel->total_ns;

    sums->ns += ns;
    if (!reading_is_sound(*issue) || !reading_is_sound(*cycles))
        return;
    sums->counted_ns += ns;
    sums->issue += ns * issue->value;
    sums->warps += ns * issue->value * cycles->value;
}

/* To no more digits than a snapshot keeps, so that it shows the same figures. */
static double rounded(double pct)
{
    return round(pct * 1e6) / 1e6;
}

static void restore(const struct sums *sums, struct profile_stalls *stalls)
{
    double selected = stalls->pct[RECORD_STALL_SELECTED] / 100;

    if (stalls->source != READING_SAMPLED || selected * (double)stalls->samples < ENOUGH_SELECTED ||
        !(sums->counted_ns >= COUNTED_SHARE * sums->ns &&
          sums->issue / sums->counted_ns >= BUSY_ISSUE_PCT))
        return;

    /* There should be as many samples for each selected one as there are cycles for each issue. */
    double kept = sums->issue / sums->warps / selected;
    if (!(kept > 0 && kept < 1))
        return;
    for (size_t reason = 0; reason < RECORD_STALL_COUNT; reason++) {
        double deficit_pct = reason == RECORD_STALL_NOT_SELECTED ? 100 * (1 - kept) : 0;

        stalls->pct[reason] = rounded(stalls->pct[reason] * kept + deficit_pct);
    }
}

void prologue_restore_shares(struct profile *profile)
{
    struct sums *sums = memory_array(profile->function_count, sizeof *sums);

    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct profile_kernel *kernel = &profile->kernels[i];
        struct sums own = { 0 };

        add_row(kernel, &own);
        restore(&own, &kernel->stalls);
        add_row(kernel, &sums[kernel->function]);
    }
    for (size_t i = 0; i < profile->function_count; i++)
        restore(&sums[i], &profile->functions[i].stalls);
    free(sums);
}

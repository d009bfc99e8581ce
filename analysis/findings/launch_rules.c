/* launch_rules.c: the rules about how a kernel was built and launched. */
#include <math.h>

#include "analysis/findings/rules.h"

#define IDLE_SM_PCT      25
#define SURE_IDLE_SM_PCT 50   /* with no counters: the rest seldom bring a unit near its peak */
#define SPARSE_WAVES     0.25 /* of the blocks that fit */
#define SPARSE_WARPS_PCT 20
#define TAIL_PCT         25 /* of the room in all waves */
#define TAIL_FILL        0.4
#define UNEVEN_PCT       30 /* of the SMs' time, idle beyond what the waves explain */
/* A shorter tail is the start of a launch, or a reduction's last step. */
#define UNEVEN_NS 20e3
/* Blocks that start more often than this leave SMs idle for want of the next block. */
#define BLOCK_START_NS 4

static struct phrase count_of(double count)
{
    return text_count((uint64_t)fmin(round(count), 1e18));
}

/* How many the GPU holds at once. Only the waves say how many clusters fit. */
static double resident_blocks(const struct evidence *evidence)
{
    const struct profile_kernel *kernel = evidence->kernel;

    return kernel->shape.cluster[0] || !kernel->blocks_per_sm
               ? profile_blocks(kernel) / evidence->value[METRIC_WAVES]
               : (double)kernel->blocks_per_sm * evidence->sm_count;
}

/* Idle SMs are no loss while other work fills them, or while some unit is near its peak anyway. */
static bool has_room(const struct evidence *evidence)
{
    return !evidence->overlapped && evidence->busiest.pct < EVIDENCE_BUSY_PCT;
}

static double test_debug_build(const struct evidence *evidence, struct finding *finding)
{
    if (!evidence->code->has_facts || !evidence->code->facts.debug)
        return 0;
    rule_place(evidence, evidence->code->instruction_count ? 0 : CODE_NONE, finding);
    finding->title = "This is a debug build.";
    finding->evidence = "It was compiled with -G, which turns the optimiser off, so "
                        "its time, registers and stalls say nothing about the real "
                        "code.";
    finding->advice = "Rebuild without -G, and with -lineinfo to keep source lines.";
    finding->check = "Run it again, and tune only what that run shows.";
    return 100;
}

static double test_small_grid(const struct evidence *evidence, struct finding *finding)
{
    double blocks = profile_blocks(evidence->kernel);
    double sms = evidence->sm_count;
    double waves = evidence->value[METRIC_WAVES];
    double idle_pct = 100 * (1 - blocks / sms);
    bool sparse = waves <= SPARSE_WAVES && evidence->starved && !evidence->tensor &&
                  evidence->value[METRIC_OCCUPANCY_PCT] <= SPARSE_WARPS_PCT;
    /* However few: a grid that uses few SMs gets few samples. */
    bool has_stalls = evidence->function->stalls.source != READING_UNKNOWN;
    bool by_shape = (evidence->uncounted || evidence->unmeasured || has_stalls) &&
                    isnan(evidence->busiest.pct) && !evidence->overlapped &&
                    idle_pct >= SURE_IDLE_SM_PCT;

    if (!(waves < 1 && (by_shape || (has_room(evidence) && (idle_pct >= IDLE_SM_PCT || sparse)))))
        return 0;

    struct phrase launched = phrase_counted((uint64_t)fmin(blocks, 1e18), "block", "blocks");
    if (evidence->kernel->folded)
        phrase_join(&launched, " ", "on average");
    rule_place_kernel(evidence, finding);
    finding->suspected = by_shape;
    finding->title = "The grid is too small to fill the GPU.";
    finding->evidence =
        idle_pct >= IDLE_SM_PCT
            ? rule_printf(evidence, "With %s, %s of the %s SMs are idle for all %s of each launch.",
                          launched.text, count_of(sms - blocks).text, count_of(sms).text,
                          rule_value(evidence, METRIC_MEAN_NS).text)
            : rule_printf(evidence,
                          "It has %s where %s would fit, so occupancy is %s of a possible %s.",
                          launched.text, count_of(resident_blocks(evidence)).text,
                          rule_value(evidence, METRIC_OCCUPANCY_PCT).text,
                          rule_pct(evidence->limit[METRIC_OCCUPANCY_PCT]).text);
    finding->advice = rule_printf(
        evidence,
        "Give each thread less work and launch more blocks; the GPU holds %s at once. If there is "
        "no more work to split, run other kernels beside it on other streams.",
        count_of(resident_blocks(evidence)).text);
    finding->check = rule_printf(
        evidence, "%sWaves should reach 1 or more. " RULE_TIME_DECIDES,
        by_shape ? "Only counters can say whether memory is at its peak already. " : "");
    finding->speedup = sparse ? 1 / waves : sms / blocks;
    return sparse ? 100 * (1 - waves) : idle_pct;
}

static double test_tail_wave(const struct evidence *evidence, struct finding *finding)
{
    double waves = evidence->value[METRIC_WAVES];
    double blocks = profile_blocks(evidence->kernel);
    double last = round(resident_blocks(evidence) * (waves - floor(waves)));
    double unused_pct = 100 * (1 - waves / ceil(waves));
    double idle_sms = evidence->sm_count - last;
    bool alone = evidence->kernel->blocks_per_sm == 1;

    /* With room to spare, the last blocks run faster, unless latency is what limits them. */
    if (evidence->kernel->folded ||
        !(waves > 1 && waves - floor(waves) <= TAIL_FILL && unused_pct >= TAIL_PCT &&
          has_room(evidence) && (alone || evidence->starved)))
        return 0;
    rule_place_kernel(evidence, finding);
    finding->suspected = !alone;
    finding->title = rule_printf(evidence, "The last wave of blocks %s the GPU nearly empty.",
                                 alone ? "leaves" : "may leave");
    finding->evidence = rule_printf(
        evidence,
        "The grid is %s waves: the GPU holds %s of its %s blocks at once, and the last wave has "
        "%s%s.",
        rule_value(evidence, METRIC_WAVES).text, count_of(resident_blocks(evidence)).text,
        count_of(blocks).text, count_of(last).text,
        idle_sms > 0 ? phrase_printf(" while %s SMs idle", count_of(idle_sms).text).text : "");
    finding->advice = rule_printf(evidence,
                                  "Split the work into many more and shorter blocks, or share it "
                                  "evenly among a multiple of %s.",
                                  count_of(resident_blocks(evidence)).text);
    finding->check = "Waves should be whole, or many. " RULE_TIME_DECIDES;
    return alone ? unused_pct : unused_pct / 2;
}

static double test_imbalance(const struct evidence *evidence, struct finding *finding)
{
    double blocks = profile_blocks(evidence->kernel);
    double sms = evidence->sm_count;
    double resident = resident_blocks(evidence);
    double waves = ceil(evidence->value[METRIC_WAVES] - 1e-6);
    double active_pct = evidence->value[METRIC_SM_ACTIVE_PCT];
    double mean_ns = evidence->value[METRIC_MEAN_NS];
    /* Blocks of one length would keep so many SMs active in the last wave, at the least. */
    double last_sms = waves > 1
                          ? (blocks - (waves - 1) * resident) / evidence->kernel->blocks_per_sm
                          : fmin(blocks, sms);
    double even_pct = 100 * (waves - 1 + last_sms / sms) / waves;
    double idle_pct = 100 * (1 - active_pct / even_pct);

    if (!(idle_pct >= UNEVEN_PCT && idle_pct / 100 * mean_ns >= UNEVEN_NS && has_room(evidence) &&
          mean_ns >= BLOCK_START_NS * blocks) ||
        evidence->kernel->folded)
        return 0;
    rule_place_kernel(evidence, finding);
    finding->title = "A few blocks run on while the other SMs are idle.";
    finding->evidence = rule_printf(
        evidence,
        "SMs are active for only %s of a launch, where %s blocks of one length would give %s. So "
        "some blocks take much longer than the rest.",
        rule_pct(active_pct).text, count_of(blocks).text, rule_pct(even_pct).text);
    finding->advice = "Cut the long pieces of work into several blocks each, or let blocks take "
                      "pieces from a queue. Failing that, launch the longest first.";
    finding->check = "Run it again: this finding should go. " RULE_TIME_DECIDES;
    return idle_pct;
}

#define LIBRARY_SIZES                                                                              \
    "This is a library's kernel, so change the call: batch several calls into one, use larger "    \
    "sizes, or run independent calls on separate streams."

const struct rule launch_rules[] = {
    {
        .id = "debug-build",
        .test = test_debug_build,
        .bound = FINDINGS_DEBUG_BUILD,
        .label = "debug build",
        .library_advice = "This is a library's kernel, so install or build its release form.",
        .role = RULE_FIRST,
    },
    {
        .id = "small-grid",
        .test = test_small_grid,
        .bound = FINDINGS_TOO_LITTLE_WORK,
        .label = "small grid",
        .needs_steady_state = true,
        .library_advice = LIBRARY_SIZES,
    },
    {
        .id = "tail-wave",
        .test = test_tail_wave,
        .bound = FINDINGS_TOO_LITTLE_WORK,
        .label = "last wave",
        .needs_steady_state = true,
        .library_advice = LIBRARY_SIZES,
    },
    {
        .id = "imbalance",
        .test = test_imbalance,
        .bound = FINDINGS_TOO_LITTLE_WORK,
        .label = "imbalance",
        .needs_steady_state = true,
        .library_advice = "This is a library's kernel, so change what it is given: group rows or "
                          "sequences of like lengths, or split the longest.",
    },
    { 0 },
};

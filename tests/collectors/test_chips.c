/* Every chip's counters, compiled by a real CUPTI. That takes no GPU. */
#include <dlfcn.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "collectors/cupti/counters.h"
#include "collectors/cupti/pm.h"
#include "collectors/cupti/range_batch.h"
#include "collectors/cupti/range_profiler.h"
#include "tests/analysis/testing.h"

#define COUNTER(name) (1U << RECORD_COUNTER_##name)
#define VALUE(name)   (UINT64_C(1) << RECORD_EXACT_##name)
#define OF_PEAK       ".avg.pct_of_peak_sustained_elapsed"
#define MAX_CHIPS     64
#define ALL_COUNTERS  ((1U << RECORD_COUNTER_COUNT) - 1)

static bool is(const char *chip, const char *pattern)
{
    return fnmatch(pattern, chip, 0) == 0;
}

static void check_each_chip(void (*check)(const char *name, struct chip *chip))
{
    API_PARAMS(CUpti_Profiler_Host_GetSupportedChips_Params, chips);
    static struct chip chosen[MAX_CHIPS];
    size_t checked = 0;
    int driver_version;

    assert_int_equal(cuDriverGetVersion(&driver_version), CUDA_SUCCESS);
    assert_true(api.cupti_path || api_load_cupti(driver_version));
    assert_int_equal(api.cuptiProfilerHostGetSupportedChips(&chips), CUPTI_SUCCESS);
    for (size_t i = 0; i < chips.numChips; i++) {
        const char *name = chips.ppChipNames[i];
        struct fault fault;

        if (is(name, "G[KMPV]*") || is(name, "T[0-9]*")) /* before Turing */
            continue;
        assert_true(checked < MAX_CHIPS);
        if (!chosen[checked].set_count && !counters_choose(name, &fault, &chosen[checked]))
            fail_msg("%s: %s", name, fault_describe(&fault).text);

        struct chip chip = chosen[checked++];
        check(name, &chip);
    }
    assert_true(checked >= 15);
}

static uint32_t counters_of(const struct chip *chip, size_t set_count)
{
    uint32_t counters = 0;

    for (size_t i = 0; i < set_count; i++) {
        assert_int_equal(counters & chip_set_counters(&chip->sets[i]), 0);
        counters |= chip_set_counters(&chip->sets[i]);
    }
    return counters;
}

static void check_passes(const char *name, struct chip *chip)
{
    struct record_device device = { 0 };
    struct pm_sampler *pm;
    struct fault fault;

    snprintf(device.chip, sizeof device.chip, "%s", name);
    assert_true(pm_create(&device, chip, &fault, &pm));
    for (size_t set = 0, passes; set < chip->set_count; set++) {
        if (!pm_compile(pm, set, &fault, &passes))
            fail_msg("%s, set %zu: %s", name, set, fault_describe(&fault).text);
        if (passes != 1)
            fail_msg("%s, set %zu takes %zu passes", name, set, passes);
    }
    pm_destroy(pm);
}

TEST(every_set_fits_one_pass)
{
    check_each_chip(check_passes);
}

static bool fits_a_pass_alone(const char *chip, const char *metric)
{
    struct config config;
    struct fault fault;

    if (!config_init(&config, CUPTI_PROFILER_TYPE_PM_SAMPLING, chip, &metric, 1, &fault))
        return false;

    bool fits = config.passes == 1;
    config_deinit(&config);
    return fits;
}

static void check_lacks(const char *name, struct chip *chip)
{
    static const struct {
        uint32_t counters;
        const char *metrics[4];
    } sources[] = {
        { COUNTER(DRAM),
          { "dram__bytes.sum", "dramc__throughput" OF_PEAK, "dram__throughput" OF_PEAK } },
        { COUNTER(L2), { "lts__t_sectors.sum" } },
        { COUNTER(L2_BUSY),
          { "lts__t_requests.sum", "LTS.TriageCompute.lts__throughput" OF_PEAK,
            "LTS.TriageAC.lts__throughput" OF_PEAK, "LTS.TriageA.lts__throughput" OF_PEAK } },
        { COUNTER(LOCAL_LOAD) | COUNTER(LOCAL_STORE),
          { "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum" } },
        { COUNTER(FP64),
          { "sm__pipe_fp64_cycles_active.sum", "sm__inst_executed_pipe_fp64.sum",
            "TPC.TriageCompute.sm__pipe_fp64_cycles_active_realtime.sum" } },
    };
    uint32_t essential = COUNTER(WARPS) | COUNTER(ISSUE) | COUNTER(DRAM) | COUNTER(L2) |
                         COUNTER(L2_BUSY) | COUNTER(LOCAL_LOAD) | COUNTER(LOCAL_STORE);
    uint32_t impossible = 0;

    for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
        bool is_possible = false;

        for (size_t j = 0; j < 4 && sources[i].metrics[j] && !is_possible; j++)
            is_possible = fits_a_pass_alone(name, sources[i].metrics[j]);
        impossible |= is_possible ? 0 : sources[i].counters;
    }
    /* Only a system on a chip has no DRAM of its own to count. */
    assert_int_equal((impossible & COUNTER(DRAM)) != 0, is(name, "*[BC]"));

    uint32_t lacks = ALL_COUNTERS & ~counters_of(chip, chip->set_count);
    if (lacks != impossible)
        fail_msg("%s lacks counters %#x, and cannot have %#x", name, lacks, impossible);
    assert_int_equal(essential & ~counters_of(chip, CHIP_ESSENTIAL_SETS), essential & impossible);
    /* Occupancy is their ratio, and the whole-GPU view takes the clock from issue. */
    assert_true(chip_set_has(&chip->sets[0], RECORD_COUNTER_WARPS));
    assert_true(chip_set_has(&chip->sets[0], CHIP_SLOT_CYCLES));
    assert_true(chip_set_has(&chip->sets[0], RECORD_COUNTER_ISSUE));
}

TEST(a_chip_lacks_only_the_counters_that_no_single_pass_can_give)
{
    check_each_chip(check_lacks);
}

static void check_current(const char *name, struct chip *chip)
{
    __typeof__(cuptiProfilerHostGetMetricProperties) *describe =
        dlsym(dlopen(api.cupti_path, RTLD_LAZY), "cuptiProfilerHostGetMetricProperties");
    struct config_catalog catalog;
    struct chip_metrics metrics;
    struct fault fault;

    assert_true(config_catalog_init(&catalog, name, &fault));
    for (size_t set = 0; set < chip->set_count; set++) {
        chip_metrics_init(&metrics, &chip->sets[set]);
        for (size_t i = 0; i < metrics.count_without_peaks; i++) {
            CUpti_Profiler_Host_GetMetricProperties_Params metric =
                API_PARAMS_UP_TO(CUpti_Profiler_Host_GetMetricProperties_Params, metricType,
                                 .pHostObject = catalog.host, .pMetricName = metrics.names[i]);

            assert_int_equal(describe(&metric), CUPTI_SUCCESS);
            if (strstr(metric.pDescription, "DEPRECATED"))
                fail_msg("%s, %s: %s", name, metrics.names[i], metric.pDescription);
        }
    }
    config_catalog_deinit(&catalog);
}

TEST(no_counter_is_deprecated)
{
    check_each_chip(check_current);
}

/* Nsight Compute's Profiling Guide, "PM Sampling": at least 20,000 cycles up to GA100, and 1 us
 * from GA10x on. */
static void check_intervals(const char *name, struct chip *chip)
{
    struct record_device device = { .sm_clock_khz = 1410000 };

    (void)chip;
    snprintf(device.chip, sizeof device.chip, "%s", name);
    for (uint64_t ns = 1; ns <= 1000000; ns *= 10) {
        struct chip_trigger trigger = chip_trigger(&device, ns);

        assert_int_equal(trigger.is_in_cycles, is(name, "TU*") || is(name, "GA100"));
        assert_true(trigger.interval >= (trigger.is_in_cycles ? 20000 : 1000));
        assert_in_range(trigger.interval_ns, ns, ns < 20000 ? 14185 : ns);
    }
}

TEST(intervals_are_within_the_limits)
{
    check_each_chip(check_intervals);
}

static void check_exact(const char *name, struct chip *chip)
{
    uint64_t wanted = VALUE(DURATION_NS) | VALUE(OCCUPANCY_PCT) | VALUE(ISSUE_PCT) |
                      VALUE(LOCAL_LOAD_SECTORS) | VALUE(LOCAL_STORE_SECTORS) |
                      VALUE(SHORT_SCOREBOARD_PCT) | VALUE(CLOCK_HZ);
    struct range_profiler *profiler;
    struct fault fault;

    if (chip_set_has(&chip->sets[0], RECORD_COUNTER_DRAM))
        wanted |= VALUE(DRAM_BYTES);
    /* On the others it is a sum of counters that the pass has no room for. */
    if (is(name, "TU*") || is(name, "G[AH]100") || is(name, "GB1*"))
        wanted |= VALUE(LONG_SCOREBOARD_PCT);
    if (!range_profiler_create(name, &fault, &profiler))
        fail_msg("%s: %s", name, fault_describe(&fault).text);
    if (wanted & ~range_profiler_first_values(profiler))
        fail_msg("%s's first pass lacks values %#llx", name,
                 (unsigned long long)(wanted & ~range_profiler_first_values(profiler)));
    /* So that a kernel's twenty launches are enough. */
    assert_in_range(range_profiler_passes(profiler, &(struct range_progress){ 0 }), 2, 20);
    range_profiler_destroy(profiler);
}

TEST(one_launch_gives_the_main_exact_values)
{
    check_each_chip(check_exact);
}

static void check_later_run(const char *name, struct chip *chip)
{
    uint64_t wanted = RANGE_VALUES(DURATION_NS, ISSUE_PCT), found = 0;
    struct range_batch batch = { 0 };
    struct fault fault;

    if (!chip_set_has(&chip->sets[0], RECORD_COUNTER_DRAM))
        wanted &= ~VALUE(DRAM_BYTES);
    if (is(name, "G[BH]100") && api.cupti_version >= 130000)
        wanted |= VALUE(LONG_SCOREBOARD_PCT) | VALUE(L2_PCT) | RANGE_VALUES(TENSOR_PCT, FP64_PCT);
    assert_true(range_batch_init(&batch, name, false, &fault));
    assert_int_equal(batch.group.config.passes, 1);
    for (size_t i = 0; i < batch.group.count; i++)
        found |= UINT64_C(1) << batch.group.values[i];
    if (wanted & ~found)
        fail_msg("%s lacks values %#llx", name, (unsigned long long)(wanted & ~found));
    assert_true(found & VALUE(FMA_PCT) || !(found & VALUE(FMA_HEAVY_PCT)));
    config_deinit(&batch.group.config);
}

TEST(one_pass_of_a_later_run_gives_the_figures_and_what_units_fit)
{
    check_each_chip(check_later_run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_set_fits_one_pass),
        cmocka_unit_test(a_chip_lacks_only_the_counters_that_no_single_pass_can_give),
        cmocka_unit_test(no_counter_is_deprecated),
        cmocka_unit_test(intervals_are_within_the_limits),
        cmocka_unit_test(one_launch_gives_the_main_exact_values),
        cmocka_unit_test(one_pass_of_a_later_run_gives_the_figures_and_what_units_fit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

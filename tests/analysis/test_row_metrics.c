#include "analysis/code/occupancy.h"
#include "analysis/recording/row_metrics.h"
#include "tests/analysis/handmade.h"
#include "tests/analysis/testing.h"

/* A row of 100 launches of 100 us, with 72 registers and 128 threads, that nothing has sampled. */
static struct record_device device;
static struct profile_function function;
static struct recent_row totals;
static struct row_metrics_input input;
static struct profile_kernel kernel;

static int reset(void **state)
{
    (void)state;
    device = handmade_device;
    function = (struct profile_function){ .registers = 72, .stack_bytes = 256 };
    totals = (struct recent_row){ .row = handmade_row(0, 0) };
    for (int i = 0; i < 100; i++)
        handmade_launch(&totals.row, 100000);
    input = (struct row_metrics_input){
        .setting.device = &device,
        .function = &function,
        .stalls.why = "not sampled yet",
        .window = &totals,
        .whole = &totals,
        .kernel_ns = 4 * totals.row.total_ns,
    };
    return 0;
}

static struct reading figure(enum metric_id id)
{
    row_metrics_compute(&input, &kernel);
    return kernel.metrics[id];
}

static void need_toolkit(void)
{
    if (!WARPTOP_HAVE_CUDA)
        skip();
}

#define SUMS(counter) totals.counters.sums[RECORD_COUNTER_##counter]

TEST(registers_limit_occupancy_by_block_size)
{
    need_toolkit();
    assert_close(figure(METRIC_OCCUPANCY_PCT).limit, 43.75);
    assert_int_equal(kernel.blocks_per_sm, 7);
    assert_int_equal(kernel.limiters, OCCUPANCY_REGISTERS);
    assert_close(figure(METRIC_WAVES).value, 1056.0 / (7 * 132));
    totals.row.shape.block[1] = 2;
    assert_close(figure(METRIC_OCCUPANCY_PCT).limit, 37.5);
}

TEST(the_carve_out_in_force_limits_shared_memory)
{
    need_toolkit();
    function.registers = 16;
    function.static_shared_bytes = 8192;
    totals.row.shape.dynamic_shared_bytes = 7168;
    assert_close(figure(METRIC_OCCUPANCY_PCT).limit, 87.5);
    totals.row.shared_executed_bytes = 65536;
    assert_close(figure(METRIC_OCCUPANCY_PCT).limit, 25);
    assert_int_equal(kernel.limiters, OCCUPANCY_SHARED);
}

TEST(a_carve_out_that_just_suffices_is_not_blamed)
{
    need_toolkit();
    function.registers = 16;
    totals.row.shape.block[0] = 32;
    totals.row.shared_executed_bytes = 32768;
    assert_close(figure(METRIC_OCCUPANCY_PCT).limit, 50);
    assert_int_equal(kernel.limiters, OCCUPANCY_BLOCKS);
}

TEST(barriers_limit_occupancy)
{
    need_toolkit();
    function.registers = 16;
    function.barriers = 8;
    assert_close(figure(METRIC_OCCUPANCY_PCT).limit, 50);
    assert_int_equal(kernel.limiters, OCCUPANCY_BARRIERS);
}

TEST(using_more_of_a_resource_never_fits_more_blocks)
{
    uint64_t seed = 1;

    need_toolkit();
    for (int round = 0; round < 3000; round++) {
        struct occupancy_launch launch = {
            .block_threads = 1 + handmade_random(&seed, 1024),
            .registers = 1 + handmade_random(&seed, 200),
            .shared_bytes = handmade_random(&seed, 1U << handmade_random(&seed, 18)),
        };
        struct occupancy less;
        struct occupancy more;

        assert_true(occupancy_compute(&device, &launch, &less));
        assert_true(less.pct <= 100 && less.limiters);
        assert_true(less.warps_per_sm * 32 * launch.registers <= device.registers_per_sm);
        assert_true(less.blocks_per_sm * launch.shared_bytes <= device.shared_per_sm_bytes);
        launch.registers += handmade_random(&seed, 50);
        launch.shared_bytes += handmade_random(&seed, 9000);
        assert_true(occupancy_compute(&device, &launch, &more));
        assert_true(more.blocks_per_sm <= less.blocks_per_sm);
    }
}

TEST(waves_of_clusters_use_the_clusters_that_fit)
{
    need_toolkit();
    memcpy(totals.row.shape.cluster, (uint32_t[]){ 4, 1, 1 }, sizeof totals.row.shape.cluster);
    assert_int_equal(figure(METRIC_WAVES).source, READING_UNKNOWN);
    totals.row.max_active_clusters = 132;
    assert_close(figure(METRIC_WAVES).value, 2);
}

TEST(a_folded_row_has_no_ceiling)
{
    totals.row.folded = 1;
    SUMS(WARPS).clean = handmade_sum(80);
    assert_close(figure(METRIC_OCCUPANCY_PCT).value, 80);
    assert_false(figure(METRIC_OCCUPANCY_PCT).has_limit);
    assert_contains(figure(METRIC_WAVES).why, "many launch shapes");
}

TEST(occupancy_past_its_ceiling_is_clamped_or_unknown)
{
    need_toolkit();
    SUMS(WARPS).clean = handmade_sum(46.7);
    assert_close(figure(METRIC_OCCUPANCY_PCT).value, 43.75);
    SUMS(WARPS).clean = handmade_sum(46.8);
    assert_int_equal(figure(METRIC_OCCUPANCY_PCT).source, READING_UNKNOWN);
    assert_contains(figure(METRIC_OCCUPANCY_PCT).why, "measuring fault");
    assert_close(figure(METRIC_OCCUPANCY_PCT).limit, 43.75);

    SUMS(WARPS).clean = (struct record_sum){ 0 };
    SUMS(WARPS).mixed = handmade_sum(46.7);
    assert_int_equal(figure(METRIC_OCCUPANCY_PCT).source, READING_MIXED);
    assert_close(figure(METRIC_OCCUPANCY_PCT).value, 43.75);
    SUMS(WARPS).mixed = handmade_sum(70);
    assert_int_equal(figure(METRIC_OCCUPANCY_PCT).source, READING_UNKNOWN);
    assert_contains(figure(METRIC_OCCUPANCY_PCT).why, "other work");
    assert_close(figure(METRIC_OCCUPANCY_PCT).limit, 43.75);
}

TEST(clean_sums_win_unless_nearly_every_launch_overlapped)
{
    SUMS(ISSUE).mixed = handmade_sum(60);
    assert_int_equal(figure(METRIC_ISSUE_PCT).source, READING_MIXED);
    assert_close(figure(METRIC_ISSUE_PCT).value, 60);

    SUMS(ISSUE).clean = handmade_sum(20);
    totals.row.overlapped_launches = 89;
    assert_int_equal(figure(METRIC_ISSUE_PCT).source, READING_SAMPLED);
    assert_close(figure(METRIC_ISSUE_PCT).value, 20);
    assert_null(figure(METRIC_ISSUE_PCT).why);

    totals.row.overlapped_launches = 90;
    assert_int_equal(figure(METRIC_ISSUE_PCT).source, READING_MIXED);
    assert_close(figure(METRIC_ISSUE_PCT).value, 40);
    assert_contains(figure(METRIC_ISSUE_PCT).why, "same time");
}

TEST(rates_and_limits_are_per_second_and_sectors_are_32_bytes)
{
    assert_close(figure(METRIC_DRAM_BYTES_PER_S).limit, 4.8e12);
    SUMS(DRAM).clean = SUMS(L2).clean = handmade_sum(25);
    assert_close(figure(METRIC_DRAM_BYTES_PER_S).value, 250e9);
    assert_close(figure(METRIC_DRAM_BYTES_PER_S).limit, 1e12);
    assert_close(figure(METRIC_L2_BYTES_PER_S).value, 8e12);
    assert_close(figure(METRIC_L2_BYTES_PER_S).limit, 32e12);
}

TEST(local_bytes_are_scaled_up_to_a_whole_launch)
{
    /* A quarter of each of two 100 us launches was sampled, and saw 1,000 sectors in all. */
    SUMS(LOCAL_LOAD).clean = (struct record_sum){ 1000, 5e7, 50000, 200000, 2 };
    assert_close(figure(METRIC_LOCAL_LOAD_BYTES).value, 2000 * 32);
    assert_true(figure(METRIC_LOCAL_LOAD_BYTES).thin);
    assert_int_equal(figure(METRIC_LOCAL_BYTES_PER_S).source, READING_UNKNOWN);

    SUMS(LOCAL_STORE).mixed = (struct record_sum){ 800, 8e7, 80000, 100000, 1 };
    assert_false(figure(METRIC_LOCAL_STORE_BYTES).thin);
    assert_close(figure(METRIC_LOCAL_BYTES_PER_S).value, (0.02 + 0.01) * 32e9);
    assert_close(figure(METRIC_LOCAL_BYTES_PER_S).limit, 32e12);
    assert_int_equal(figure(METRIC_LOCAL_BYTES_PER_S).source, READING_MIXED);
}

TEST(no_stack_means_exactly_no_local_traffic)
{
    SUMS(LOCAL_LOAD).mixed = handmade_sum(5);
    function.stack_bytes = 0;
    assert_int_equal(figure(METRIC_LOCAL_LOAD_BYTES).source, READING_EXACT);
    assert_close(figure(METRIC_LOCAL_LOAD_BYTES).value, 0);
    function.stack_bytes = -1;
    assert_int_equal(figure(METRIC_LOCAL_STORE_BYTES).source, READING_UNKNOWN);
}

TEST(launches_without_times_stay_out_of_the_mean)
{
    assert_int_equal(figure(METRIC_MEAN_NS).source, READING_EXACT);
    assert_close(figure(METRIC_TIME_PCT).value, 25);
    totals.row.launches += 50;
    assert_close(figure(METRIC_MEAN_NS).value, 100000);
    assert_int_equal(figure(METRIC_MEAN_NS).source, READING_SAMPLED);
    totals.row.timed_launches = totals.row.total_ns = 0;
    assert_int_equal(figure(METRIC_MEAN_NS).source, READING_UNKNOWN);
    assert_int_equal(figure(METRIC_TIME_PCT).source, READING_UNKNOWN);
}

TEST(a_figure_goes_stale_a_minute_after_its_last_sample)
{
    SUMS(ISSUE).clean = handmade_sum(20);
    totals.counters.sampled_ns = HANDMADE_START_NS;
    totals.row.last_end_ns = HANDMADE_START_NS + 60 * HANDMADE_SECOND;
    assert_false(figure(METRIC_ISSUE_PCT).stale);
    totals.row.last_end_ns++;
    assert_true(figure(METRIC_ISSUE_PCT).stale);
}

TEST(cycles_per_issue_are_warp_cycles_over_instructions)
{
    input.stalls = (struct profile_stalls){ .source = READING_SAMPLED };
    input.stalls.pct[RECORD_STALL_SELECTED] = 25;
    SUMS(WARPS).clean = (struct record_sum){ .count = 28e6, .capacity = 64e6, .busy_ns = 2e6 };
    SUMS(ISSUE).clean = (struct record_sum){ .count = 1e6, .capacity = 2e6, .busy_ns = 1e6 };
    assert_close(figure(METRIC_CYCLES_PER_ISSUE).value, 14);
}

TEST(sm_activity_and_clock_come_from_the_counters_capacities)
{
    double cycles = 132 * 1.5e6; /* of all SMs, in 1 ms at 1.5 GHz */

    SUMS(ISSUE).clean = (struct record_sum){ .capacity = 4 * cycles, .busy_ns = 1e6 };
    assert_close(figure(METRIC_SM_CLOCK_MHZ).value, 1500);
    assert_int_equal(figure(METRIC_SM_ACTIVE_PCT).source, READING_UNKNOWN);
    SUMS(WARPS).clean = (struct record_sum){ .capacity = 64 * cycles / 2, .busy_ns = 2e6 };
    assert_close(figure(METRIC_SM_ACTIVE_PCT).value, 25);
}

TEST(without_counters_cycles_per_issue_take_samples_with_few_ready_warps)
{
    input.stalls = (struct profile_stalls){ .source = READING_SAMPLED, .thin = true };
    assert_contains(figure(METRIC_CYCLES_PER_ISSUE).why, "issuing");
    input.stalls.pct[RECORD_STALL_SELECTED] = 4;
    assert_close(figure(METRIC_CYCLES_PER_ISSUE).value, 25);
    assert_true(figure(METRIC_CYCLES_PER_ISSUE).thin);
    input.stalls.pct[RECORD_STALL_NOT_SELECTED] = 30;
    assert_int_equal(figure(METRIC_CYCLES_PER_ISSUE).source, READING_UNKNOWN);
    assert_contains(figure(METRIC_CYCLES_PER_ISSUE).why, "busy kernel");
}

TEST(an_unknown_has_the_most_specific_reason)
{
    assert_contains(figure(METRIC_FP64_PCT).why, "--complete fetches it");
    input.setting.running = true;
    assert_contains(figure(METRIC_FP64_PCT).why, "not sampled yet");
    device.refusal = RECORD_REFUSAL_NEVER_IDLE;
    assert_contains(figure(METRIC_FP64_PCT).why, "was never idle");
    device.refusal = RECORD_REFUSAL_CAPTURE;
    assert_contains(figure(METRIC_FP64_PCT).why, "capture");
    device.refusal = RECORD_REFUSAL_BUDGET;
    assert_contains(figure(METRIC_FP64_PCT).why, "budget");
    input.setting.was_run_again = true;
    assert_contains(figure(METRIC_FP64_PCT).why, "no run of --complete");
    device.lacks_counters = 1 << RECORD_COUNTER_FP64;
    assert_contains(figure(METRIC_FP64_PCT).why, "lacks the counter");
    input.setting.problem = "no permission";
    assert_contains(figure(METRIC_FP64_PCT).why, "no permission");
}

static struct record_sum random_sum(uint64_t *seed)
{
    struct record_sum sum = handmade_sum(handmade_random(seed, 130));

    sum.capacity *= handmade_random(seed, 8) > 0;
    sum.launches *= handmade_random(seed, 8) > 0;
    return handmade_random(seed, 2) ? sum : (struct record_sum){ 0 };
}

TEST(every_figure_is_within_its_limit_or_has_a_reason)
{
    uint64_t seed = 1;

    for (int round = 0; round < 3000; round++) {
        function.registers = 1 + handmade_random(&seed, 255);
        totals.row.shape.block[0] = handmade_random(&seed, 1025);
        totals.row.overlapped_launches = handmade_random(&seed, 101);
        for (size_t i = 0; i < RECORD_COUNTER_COUNT; i++) {
            totals.counters.sums[i].clean = random_sum(&seed);
            totals.counters.sums[i].mixed = random_sum(&seed);
        }
        row_metrics_compute(&input, &kernel);
        for (size_t id = 0; id < METRIC_COUNT; id++) {
            const struct reading *got = &kernel.metrics[id];
            bool doubtful = got->source == READING_UNKNOWN || got->source == READING_MIXED;

            assert_int_equal(got->why != NULL, doubtful && !metric_needs_capture(id));
            assert_true(isfinite(got->value) && got->value >= 0);
            assert_true(!got->has_limit || got->value <= got->limit);
        }
    }
}

#define WITH_RESET(test) cmocka_unit_test_setup(test, reset)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_RESET(registers_limit_occupancy_by_block_size),
        WITH_RESET(the_carve_out_in_force_limits_shared_memory),
        WITH_RESET(a_carve_out_that_just_suffices_is_not_blamed),
        WITH_RESET(barriers_limit_occupancy),
        WITH_RESET(using_more_of_a_resource_never_fits_more_blocks),
        WITH_RESET(waves_of_clusters_use_the_clusters_that_fit),
        WITH_RESET(a_folded_row_has_no_ceiling),
        WITH_RESET(occupancy_past_its_ceiling_is_clamped_or_unknown),
        WITH_RESET(clean_sums_win_unless_nearly_every_launch_overlapped),
        WITH_RESET(rates_and_limits_are_per_second_and_sectors_are_32_bytes),
        WITH_RESET(local_bytes_are_scaled_up_to_a_whole_launch),
        WITH_RESET(no_stack_means_exactly_no_local_traffic),
        WITH_RESET(launches_without_times_stay_out_of_the_mean),
        WITH_RESET(a_figure_goes_stale_a_minute_after_its_last_sample),
        WITH_RESET(cycles_per_issue_are_warp_cycles_over_instructions),
        WITH_RESET(sm_activity_and_clock_come_from_the_counters_capacities),
        WITH_RESET(without_counters_cycles_per_issue_take_samples_with_few_ready_warps),
        WITH_RESET(an_unknown_has_the_most_specific_reason),
        WITH_RESET(every_figure_is_within_its_limit_or_has_a_reason),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

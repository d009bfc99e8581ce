#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/feed.h"
#include "analysis/findings/findings.h"
#include "analysis/findings/rules.h"
#include "analysis/model/scope.h"
#include "tests/analysis/handmade.h"
#include "tests/analysis/testing.h"

/* A live process with one function, and a feed on its folder. */
static char folder[PATH_MAX];
static char path[PATH_MAX];
static FILE *file;
static struct record_row row;
static struct feed *feed;
static struct error err;

/* A process does not see its own POSIX locks, but does see those of an open file description. */
static FILE *create_locked(const char *name)
{
    struct flock lock = { .l_type = F_WRLCK };
    FILE *created = handmade_create(name);

    assert_int_equal(fcntl(fileno(created), F_OFD_SETLK, &lock), 0);
    handmade_function(created, 0, "_Z4copyPf");
    return created;
}

static void put_row(void)
{
    handmade_put(file, RECORD_ROW, &row, sizeof row, NULL, 0);
}

static void launch(int count, uint64_t duration_ns)
{
    while (count--)
        handmade_launch(&row, duration_ns);
    put_row();
}

static void put_stalls(uint64_t selected, uint64_t barrier)
{
    struct record_stalls stalls = { .cubin_crc = 1 };

    stalls.samples[RECORD_STALL_SELECTED] = selected;
    stalls.samples[RECORD_STALL_BARRIER] = barrier;
    handmade_put(file, RECORD_STALLS, &stalls, sizeof stalls, "_Z4copyPf", 9);
}

static void compact(void)
{
    char fresh[PATH_MAX];
    FILE *old = file;

    handmade_path("fresh", fresh);
    file = create_locked(fresh);
    put_row();
    assert_int_equal(rename(fresh, path), 0);
    fclose(old);
}

static int start(void **state)
{
    (void)state;
    handmade_path("run-1-test", folder);
    handmade_path("run-1-test/4121-test.wtr", path);
    mkdir(folder, 0700);
    remove(path);
    assert_true(feed_open(folder, NULL, &err, &feed));
    file = create_locked(path);
    row = handmade_row(0, 0);
    return 0;
}

static void die(void)
{
    if (file)
        fclose(file);
    file = NULL;
}

static int finish(void **state)
{
    (void)state;
    die();
    feed_destroy(feed);
    return 0;
}

static const struct profile *polled(enum feed_window window)
{
    assert_true(feed_poll(feed, &err));
    return feed_profile(feed, window);
}

static const struct profile_kernel *polled_row(enum feed_window window)
{
    const struct profile *profile = polled(window);

    assert_int_equal(profile->kernel_count, 1);
    return profile->kernels;
}

TEST(a_process_is_found_followed_and_seen_to_die)
{
    assert_int_equal(feed_profile(feed, FEED_WHOLE_RUN)->process_count, 0);
    launch(3, 1000);
    assert_int_equal(polled_row(FEED_WHOLE_RUN)->launches, 3);
    assert_string_equal(polled(FEED_WHOLE_RUN)->processes[0].command, "./hand-made --size");
    assert_int_equal(polled(FEED_WHOLE_RUN)->processes[0].state, PROFILE_RUNNING);
    launch(4, 1000);
    die();
    assert_int_equal(polled_row(FEED_WHOLE_RUN)->launches, 7);
    assert_int_equal(polled(FEED_WHOLE_RUN)->processes[0].state, PROFILE_CUT_SHORT);
}

TEST(a_profile_holds_until_the_next_call_for_its_window)
{
    launch(3, 1000);

    const struct profile *whole = polled(FEED_WHOLE_RUN);
    launch(1, 1000);
    assert_int_equal(polled_row(FEED_RECENT)->launches, 4);
    assert_int_equal(whole->kernels[0].launches, 3);
}

TEST(a_record_counts_once_its_last_byte_has_come)
{
    const struct record_header header = { RECORD_ROW, sizeof row, 0 };
    char record[sizeof header + sizeof row];

    launch(1, 1000);
    handmade_launch(&row, 1000);
    memcpy(mempcpy(record, &header, sizeof header), &row, sizeof row);
    for (size_t i = 0; i < sizeof record; i++) {
        assert_int_equal(polled_row(FEED_WHOLE_RUN)->launches, 1);
        fputc(record[i], file);
    }
    assert_int_equal(polled_row(FEED_WHOLE_RUN)->launches, 2);
}

TEST(compaction_loses_nothing_however_often_it_happens_between_polls)
{
    uint64_t seed = 1;

    launch(1, 1000);
    for (int round = 0; round < 300; round++) {
        if (handmade_random(&seed, 2))
            compact();
        else
            launch(1, 1000);
        if (handmade_random(&seed, 3))
            continue;
        assert_int_equal(polled_row(FEED_WHOLE_RUN)->launches, row.launches);
        assert_int_equal(polled(FEED_WHOLE_RUN)->processes[0].state, PROFILE_RUNNING);
    }
}

TEST(unknown_types_and_fields_are_skipped_and_missing_fields_are_zero)
{
    struct {
        struct record_row row;
        char later[2000];
    } longer = { .later = "from a later version" };

    handmade_launch(&row, 1000);
    longer.row = row;
    handmade_put(file, (enum record_type)999, "abc", 3, "tail", 4);
    handmade_put(file, RECORD_ROW, &longer, sizeof longer, NULL, 0);
    assert_int_equal(polled_row(FEED_WHOLE_RUN)->total_ns, 1000);
    handmade_put(file, RECORD_ROW, &row, offsetof(struct record_row, total_ns), NULL, 0);
    assert_int_equal(polled_row(FEED_WHOLE_RUN)->total_ns, 0);
}

TEST(damage_keeps_what_came_before_it_and_is_reported)
{
    char place[32];

    launch(5, 1000);
    snprintf(place, sizeof place, "byte %ld,", ftell(file));
    row.id = 7;
    put_row();
    assert_int_equal(polled_row(FEED_WHOLE_RUN)->launches, 5);
    assert_contains(polled(FEED_WHOLE_RUN)->processes[0].problem, place);
}

TEST(what_was_read_outlives_the_removal_of_the_recording)
{
    launch(5, 1000);
    handmade_status(file, HANDMADE_SECOND, 1);
    die();
    polled(FEED_WHOLE_RUN);
    assert_int_equal(remove(path) + remove(folder), 0);
    assert_int_equal(polled_row(FEED_WHOLE_RUN)->launches, 5);
    assert_int_equal(polled(FEED_WHOLE_RUN)->processes[0].state, PROFILE_ENDED);
}

TEST(instruction_samples_keep_the_newest_total_in_order)
{
    const struct record_pcs pcs = { 0 };
    const struct record_pc first[] = { { 32, 3, 5 }, { 16, 3, 1 } };
    const struct record_pc second[] = { { 32, 3, 9 }, { 32, 1, 2 } };
    const struct record_pc wanted[] = { { 16, 3, 1 }, { 32, 1, 2 }, { 32, 3, 9 } };

    launch(1, 1000);
    put_stalls(2, 10);
    handmade_put(file, RECORD_PCS, &pcs, sizeof pcs, first, sizeof first);
    handmade_put(file, RECORD_PCS, &pcs, sizeof pcs, second, sizeof second);

    size_t count;
    struct record_pc *got = pc_samples_unpack(&polled(FEED_WHOLE_RUN)->functions[0].pcs, &count);
    assert_int_equal(count, 3);
    assert_memory_equal(got, wanted, sizeof wanted);
    free(got);
}

/* Ten launches in each quarter of a second, alternately 100 ns under and over the mean. */
static void run_for(uint64_t *quarter, int quarters, uint64_t mean_ns)
{
    while (quarters--) {
        launch(5, mean_ns - 100);
        launch(5, mean_ns + 100);
        handmade_status(file, ++*quarter * HANDMADE_SECOND / 4, 0);
    }
}

TEST(the_recent_window_forgets_an_earlier_phase)
{
    uint64_t quarter = 0;

    put_stalls(1000, 0);
    run_for(&quarter, 80, 1000);
    polled(FEED_RECENT);
    run_for(&quarter, 20, 9000);
    put_stalls(1100, 900);
    polled(FEED_RECENT);
    compact();
    put_stalls(1100, 900);
    run_for(&quarter, 6, 9000);

    const struct profile_kernel *recent = polled_row(FEED_RECENT);
    assert_close(polled(FEED_WHOLE_RUN)->elapsed_ns, 26.5 * HANDMADE_SECOND);
    assert_int_equal(polled_row(FEED_WHOLE_RUN)->launches, 1060);
    assert_in_range(recent->launches, 200, 240);
    assert_close(recent->launches, 40e-9 * (double)polled(FEED_RECENT)->elapsed_ns);
    assert_close(recent->metrics[METRIC_MEAN_NS].value, 9000);
    assert_close(recent->metrics[METRIC_STDDEV_NS].value,
                 100 * sqrt((double)recent->launches / (double)(recent->launches - 1)));
    assert_close(polled(FEED_RECENT)->functions[0].stalls.pct[RECORD_STALL_BARRIER], 90);
}

TEST(older_samples_stand_in_as_stale_and_idle_rows_leave_the_window)
{
    struct record_counters counters = { .sums[RECORD_COUNTER_ISSUE].clean = handmade_sum(30) };
    uint64_t quarter = 0;

    run_for(&quarter, 1, 1000);
    handmade_put(file, RECORD_COUNTERS, &counters, sizeof counters, NULL, 0);
    assert_false(polled_row(FEED_RECENT)->metrics[METRIC_ISSUE_PCT].stale);
    run_for(&quarter, 40, 1000);
    assert_close(polled_row(FEED_RECENT)->metrics[METRIC_ISSUE_PCT].value, 30);
    assert_true(polled_row(FEED_RECENT)->metrics[METRIC_ISSUE_PCT].stale);
    assert_false(polled_row(FEED_WHOLE_RUN)->metrics[METRIC_ISSUE_PCT].stale);
    for (int i = 0; i < 28; i++)
        handmade_status(file, ++quarter * HANDMADE_SECOND / 4, 0);
    assert_int_equal(polled(FEED_RECENT)->kernel_count, 0);
}

TEST(joining_a_compacted_run_late_does_not_count_its_past_as_recent)
{
    uint64_t quarter = 400;

    launch(4000, 1000);
    handmade_status(file, quarter * HANDMADE_SECOND / 4, 0);
    run_for(&quarter, 1, 9000);
    assert_int_equal(polled_row(FEED_RECENT)->launches, 10);
    assert_int_equal(polled(FEED_RECENT)->elapsed_ns, HANDMADE_SECOND / 4);
}

TEST(more_rows_than_the_limit_are_refused)
{
    for (row.id = 0; row.id <= PROFILE_MAX_ROWS; row.id++)
        handmade_put(file, RECORD_ROW, &row, offsetof(struct record_row, shape), NULL, 0);
    assert_false(feed_poll(feed, &err));
    assert_contains(err.text, "more than 100,000 rows");
}

TEST(findings_are_kept_with_their_own_profile)
{
    launch(3, 1000);

    const struct profile *whole = polled(FEED_WHOLE_RUN);
    const struct findings *first = findings_of_kernel(whole, whole->kernels);
    assert_int_equal(first->verdict.bound, FINDINGS_TOO_LITTLE_WORK);
    assert_ptr_equal(findings_of_kernel(whole, whole->kernels), first);
    assert_ptr_equal(findings_of_all(whole), findings_of_all(whole));

    struct profile *narrow = scope_processes(whole, (bool[]){ true }, "one");
    assert_ptr_not_equal(findings_of_kernel(narrow, narrow->kernels), first);
    profile_destroy(narrow);
    assert_contains(first->verdict.evidence, "A launch takes only 1 us");

    launch(100, 1000000);
    whole = polled(FEED_WHOLE_RUN);
    assert_int_not_equal(findings_of_kernel(whole, whole->kernels)->verdict.bound,
                         FINDINGS_TOO_LITTLE_WORK);
}

TEST(a_rule_is_only_a_symptom_of_rules_that_come_before_it)
{
    struct findings earlier = { 0 };

    for (size_t i = 0; rule_tables[i]; i++) {
        for (const struct rule *rule = rule_tables[i]; rule->id; rule++) {
            for (size_t j = 0; j < COUNT(rule->symptom_of) && rule->symptom_of[j]; j++)
                assert_true(findings_have(&earlier, rule->symptom_of[j]));
            if (findings_have(&earlier, rule->id)) /* A second rule for a cause gives way. */
                assert_string_equal(rule->symptom_of[0], rule->id);
            APPEND(earlier.list, earlier.count, (struct finding){ .id = rule->id });
        }
    }
    free(earlier.list);
}

#define WITH_RESET(test) cmocka_unit_test_setup_teardown(test, start, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_RESET(a_process_is_found_followed_and_seen_to_die),
        WITH_RESET(a_profile_holds_until_the_next_call_for_its_window),
        WITH_RESET(a_record_counts_once_its_last_byte_has_come),
        WITH_RESET(compaction_loses_nothing_however_often_it_happens_between_polls),
        WITH_RESET(unknown_types_and_fields_are_skipped_and_missing_fields_are_zero),
        WITH_RESET(damage_keeps_what_came_before_it_and_is_reported),
        WITH_RESET(what_was_read_outlives_the_removal_of_the_recording),
        WITH_RESET(instruction_samples_keep_the_newest_total_in_order),
        WITH_RESET(the_recent_window_forgets_an_earlier_phase),
        WITH_RESET(older_samples_stand_in_as_stale_and_idle_rows_leave_the_window),
        WITH_RESET(joining_a_compacted_run_late_does_not_count_its_past_as_recent),
        WITH_RESET(more_rows_than_the_limit_are_refused),
        WITH_RESET(findings_are_kept_with_their_own_profile),
        cmocka_unit_test(a_rule_is_only_a_symptom_of_rules_that_come_before_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Which launches are sync points. */
#include <string.h>

#include "collectors/hooks/launch_table.h"
#include "tests/analysis/testing.h"

/* More launches than any bound on a new key's. */
#define MANY 100000

static struct launch_table table;

static bool parks(struct launch_key *key)
{
    struct launch_key *parked;

    return launch_table_is_sync_point(&table, key, &parked) && parked == key;
}

TEST(while_sync_points_are_off_only_a_key_that_is_to_be_captured_parks)
{
    uint64_t word = 1;
    struct launch_key *key = launch_table_find(&table, &word, 1);

    table.allows_sync_points = false;
    assert_false(parks(key));
    key->is_forced = true;
    assert_true(parks(key));
    key->is_forced = false;
    table.allows_sync_points = true;
    assert_true(parks(key));
}

TEST(a_key_parks_after_the_launches_that_it_was_given_and_a_retired_one_never)
{
    uint64_t word = 2;
    struct launch_key *key = launch_table_find(&table, &word, 1);

    table.allows_sync_points = true;
    launch_key_sync_after(key, 2);
    for (uint32_t i = 0; i < 2; i++) {
        assert_false(parks(key));
        launch_table_launched(&table, key, i);
    }
    assert_true(parks(key));
    launch_key_sync_after(key, SYNC_NEVER);
    launch_table_launched(&table, key, 2);
    assert_false(parks(key));
}

static unsigned released;

static void release(void *context, struct launch_key *key)
{
    (void)context, (void)key;
    released++;
}

TEST(a_full_table_makes_room_and_keeps_the_keys_in_use)
{
    uint64_t busy = UINT64_MAX, word = 1000;
    struct launch_key *kept = launch_table_find(&table, &busy, 1);

    launch_table_launched(&table, kept, 1);
    while (launch_table_find(&table, &word, 1))
        word++;
    for (int sweep = 0; sweep < 3; sweep++) {
        assert_ptr_equal(launch_table_find(&table, &busy, 1), kept);
        launch_table_sweep(&table, release, NULL);
    }
    assert_true(released > LAUNCH_TABLE_SLOTS / 2);
    assert_int_equal(kept->launches, 1);

    for (unsigned i = 0; i < LAUNCH_TABLE_SLOTS / 4; i++, word++) {
        struct launch_key *key = launch_table_find(&table, &word, 1);

        assert_true(parks(key));
        assert_int_equal(key->launches, 0);
        assert_true(launch_table_count_call(&table, key));
        assert_false(launch_table_count_call(&table, key));
    }
}

static struct launch_key *launch(uint64_t function, uint32_t blocks, uint32_t threads, int count)
{
    const struct record_shape shape = { .grid = { blocks, 1, 1 }, .block = { threads, 1, 1 } };
    struct launch_key *key = NULL;

    while (count-- > 0) {
        key = launch_table_find_kernel(&table, &function, 1, &shape);
        launch_table_count_call(&table, key);
    }
    return key;
}

static void start_afresh(void)
{
    memset(&table, 0, sizeof table);
    launch_table_init(&table, NULL);
    table.allows_sync_points = true;
}

TEST(shapes_past_those_that_get_rows_share_one_key)
{
    start_afresh();

    struct launch_key *first = launch(1, 1, 128, 1);
    for (uint32_t blocks = 2; blocks <= RECORD_MAX_SHAPES; blocks++)
        assert_false(launch(1, blocks, 128, 1)->is_folded);

    struct launch_key *folded = launch(1, 1000, 128, 1);
    assert_true(folded->is_folded);
    assert_true(parks(folded));
    for (uint32_t blocks = 1001; blocks < MANY; blocks++)
        assert_ptr_equal(launch(1, blocks, 128, 1), folded);
    assert_int_equal(table.taken, RECORD_MAX_SHAPES + 1);
    assert_ptr_equal(launch(1, 1, 128, 1), first);
    assert_false(launch(2, 1000, 128, 1)->is_folded);
}

TEST(a_creeping_grid_parks_only_once_it_has_stayed)
{
    start_afresh();
    assert_true(parks(launch(1, 4096, 128, 8)));
    assert_true(parks(launch(1, 4080, 128, 8)));

    struct launch_key *key = launch(1, 4064, 128, 1);
    for (uint32_t i = 0; i < 16; i++) {
        assert_false(parks(key));
        launch_table_launched(&table, key, i);
    }
    assert_true(parks(key));
}

TEST(each_step_of_a_sweep_parks_at_once)
{
    start_afresh();
    for (uint32_t step = 0; step < 6; step++) {
        assert_true(parks(launch(1, 1000 << step, 128, 1)));
        assert_true(parks(launch(2, 1000, 32 << step, 1)));
        assert_true(parks(launch(3, 1000 + step, 128, 20)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(while_sync_points_are_off_only_a_key_that_is_to_be_captured_parks),
        cmocka_unit_test(a_key_parks_after_the_launches_that_it_was_given_and_a_retired_one_never),
        cmocka_unit_test(a_full_table_makes_room_and_keeps_the_keys_in_use),
        cmocka_unit_test(shapes_past_those_that_get_rows_share_one_key),
        cmocka_unit_test(a_creeping_grid_parks_only_once_it_has_stayed),
        cmocka_unit_test(each_step_of_a_sweep_parks_at_once),
    };

    launch_table_init(&table, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}

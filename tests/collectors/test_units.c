/* When a launch asks the worker for a turn. */
#include "collectors/inject/units.h"
#include "tests/analysis/testing.h"

static bool asks(struct unit *unit)
{
    struct unit *asking;

    return units_should_ask(unit, &asking) && asking == unit;
}

/* One whose time to ask came so many launches ago, while asking was not allowed. */
static struct unit *kept_from_asking(uint64_t key, uint32_t launches)
{
    struct unit *unit = units_find(&key, 1);

    units_allow_asking(false);
    for (uint32_t i = 0; i < launches; i++) {
        assert_false(asks(unit));
        units_launched(unit, i);
    }
    units_allow_asking(true);
    return unit;
}

TEST(a_new_kernel_asks_once_that_is_allowed_again)
{
    struct unit *unit = kept_from_asking(1, 5);

    assert_true(asks(unit));
    unit_ask_after(unit, 1);
    assert_false(asks(unit));
    units_launched(unit, 0);
    assert_true(asks(unit));
}

TEST(one_that_has_long_been_running_does_not)
{
    assert_false(asks(kept_from_asking(2, 500)));
}

TEST(unless_it_is_to_be_captured)
{
    struct unit *unit = kept_from_asking(3, 500);

    unit->insists = true;
    units_allow_asking(false);
    assert_true(asks(unit));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_new_kernel_asks_once_that_is_allowed_again),
        cmocka_unit_test(one_that_has_long_been_running_does_not),
        cmocka_unit_test(unless_it_is_to_be_captured),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

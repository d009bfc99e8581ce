/* test_raw.c: reading JSON a piece at a time agrees with jansson, and packed samples come back. */
#include <stdlib.h>

#include "analysis/code/pc_samples.h"
#include "analysis/output/json/raw.h"
#include "analysis/util/memory.h"
#include "analysis/util/packed.h"
#include "tests/analysis/testing.h"

enum {
    ROUNDS = 5000,
    PCS = 3000,
};

/* Parses what is still text. Takes the value over; NULL if any of it is not JSON. */
static json_t *finish(json_t *value)
{
    struct raw_span text;
    bool ok = true;

    if (raw_get(value, &text)) {
        json_decref(value);
        return raw_parse(text);
    }
    for (size_t i = 0; ok && i < json_array_size(value); i++)
        ok = json_array_set_new(value, i, finish(json_incref(json_array_get(value, i)))) == 0;
    for (void *at = json_object_iter(value); ok && at; at = json_object_iter_next(value, at))
        ok = json_object_iter_set_new(value, at, finish(json_incref(json_object_iter_value(at)))) ==
             0;
    if (!ok)
        json_decref(value);
    return ok ? value : NULL;
}

static void check_dump(json_t *value)
{
    char *wanted = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    char *got = NULL;
    size_t size;
    FILE *out = memory_check(open_memstream(&got, &size));

    raw_dump(value, JSON_COMPACT | JSON_ENCODE_ANY, out);
    fclose(out);
    assert_string_equal(got, wanted);
    free(got);
    free(wanted);
}

TEST(reading_by_pieces_and_writing_agree_with_jansson)
{
    static const char marks[] = "\"\\[]{},: a10";
    char *whole = memory_printf(
        "{\"a\": [ {\"b\":\"]\\\"%0300d\\\\\"}, [1,{}] ,\"}\"],\n\"c\":{\"d\":[%300s2]},"
        "\"e\":[],\"f\":null,\"é\":[-1,0,10,1.5,true,9223372036854775807,\"é\"]}",
        0, "");
    unsigned seed = 5;
    int accepted = 0;

    for (int round = 0; round < ROUNDS; round++) {
        size_t size = round % 10 == 9 ? 1 + (size_t)rand_r(&seed) % strlen(whole) : strlen(whole);
        char *bytes = memcpy(memory_array(size, 1), whole, size);
        struct raw_span text = { bytes, bytes + size };

        for (int edits = round % 3; edits > 0; edits--)
            bytes[(size_t)rand_r(&seed) % size] = marks[(size_t)rand_r(&seed) % strlen(marks)];

        json_t *wanted = json_loadb(bytes, size, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, NULL);
        json_t *got = finish(raw_open(text, (unsigned)round % 4));
        assert_true(wanted ? json_equal(got, wanted) : !got);
        accepted += wanted != NULL;
        if (got)
            check_dump(got);
        json_decref(wanted);
        json_decref(got);
        free(bytes);
    }
    assert_in_range(accepted, ROUNDS / 4, ROUNDS - ROUNDS / 4);
    free(whole);
}

TEST(recorded_samples_come_back_in_order_with_their_newest_totals)
{
    struct pc_samples samples = { .as_recorded = true };
    struct record_pc *wanted = memory_array(PCS, sizeof *wanted);
    size_t count;

    for (uint32_t i = 0; i < PCS; i++)
        wanted[i] =
            (struct record_pc){ i / 3 * (UINT32_MAX / (PCS / 3)), i % 3 * 9, UINT64_MAX >> i % 64 };
    for (uint32_t i = 0; i < 2 * PCS; i++) {
        struct record_pc pc = wanted[i * 1237 % PCS]; /* a prime, so each comes twice */

        pc.samples /= i < PCS ? 2 : 1;
        pc_samples_add(&samples, &pc, 1);
    }

    /* A copy is not changed by what comes later. */
    struct pc_samples copy = pc_samples_share(&samples);
    pc_samples_add(&samples, &(struct record_pc){ .offset = 16, .samples = 1 }, 1);
    pc_samples_release(&samples);

    struct record_pc *got = pc_samples_unpack(&copy, &count);
    assert_int_equal(count, PCS);
    assert_memory_equal(got, wanted, PCS * sizeof *got);
    free(got);
    free(wanted);
    pc_samples_release(&copy);
}

TEST(a_packed_list_gives_back_any_items)
{
    uint32_t words[PCS], seed = 1;

    for (size_t i = 0; i < PCS; i++) {
        seed = seed * 1664525 + 1013904223;
        words[i] = seed >> 30 ? seed >> seed % 32 : (uint32_t)INT32_MIN;
    }
    for (size_t item_words = 1; item_words <= 16; item_words++) {
        size_t item_bytes = item_words * sizeof *words, count = PCS / item_words;
        struct packed packed = packed_from(words, count, item_bytes);
        void *got = packed_items(&packed, item_bytes);

        assert_memory_equal(got, words, count * item_bytes);
        free(got);
        free(packed.bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_by_pieces_and_writing_agree_with_jansson),
        cmocka_unit_test(recorded_samples_come_back_in_order_with_their_newest_totals),
        cmocka_unit_test(a_packed_list_gives_back_any_items),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}

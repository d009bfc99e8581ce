/* Reading a real cubin's kernels, and matching launches to the cubins that hold them. */
#include <stdio.h>

#include "collectors/hooks/modules.h"
#include "tests/analysis/testing.h"
#include "tests/collectors/chance.h"

#define MAX_BYTES (1 << 20)

struct file {
    uint8_t bytes[MAX_BYTES];
    size_t size;
};

static const char *const *paths;
static struct modules modules;

static const struct file *file_at(size_t index)
{
    static struct file files[8];
    struct file *file = &files[index];

    if (file->size == 0) {
        FILE *stream = fopen(paths[index], "rb");

        assert_non_null(stream);
        file->size = fread(file->bytes, 1, sizeof file->bytes, stream);
        fclose(stream);
    }
    return file;
}

struct listing {
    size_t count, name_bytes;
    struct cubin_resources array, spills;
};

static enum cubin_damage list(const uint8_t *bytes, size_t size, struct listing *listing)
{
    struct cubin_file file;
    struct cubin_symbol symbol;
    enum cubin_damage damage = cubin_file_init(&file, bytes, size);

    for (size_t i = 0; i < file.symbol_count; i++) {
        if (!cubin_file_symbol(&file, i, &symbol) || !symbol.is_kernel || !symbol.name ||
            !symbol.section)
            continue;
        listing->count++;
        listing->name_bytes += strlen(symbol.name);

        struct cubin_parameter parameters[64];
        for (size_t n = cubin_section_parameters(symbol.section, 64, parameters); n-- > 0;)
            assert_true(
                parameters[n].offset < 64 &&
                (!n || parameters[n - 1].offset + parameters[n - 1].size <= parameters[n].offset));
        if (strcmp(symbol.name, "array") == 0)
            listing->array = symbol.section->resources;
        if (strcmp(symbol.name, "spills") == 0)
            listing->spills = symbol.section->resources;
    }
    cubin_file_deinit(&file);
    return damage;
}

static struct listing listing_of(size_t index)
{
    struct listing listing = { 0 };

    assert_int_equal(list(file_at(index)->bytes, file_at(index)->size, &listing), CUBIN_SOUND);
    return listing;
}

TEST(a_cuda_12_cubin_gives_what_ptxas_reported)
{
    struct listing listing = listing_of(0);

    assert_int_equal(listing.array.registers, 12);
    assert_int_equal(listing.array.stack_bytes, 32);
    assert_int_equal(listing.spills.stack_bytes, 32);
}

TEST(every_architectures_cubin_gives_what_the_source_asks_for)
{
    for (size_t i = 0; paths[i]; i++) {
        struct listing listing = listing_of(i);

        assert_int_equal(listing.count, 2);
        assert_int_equal(listing.array.shared_bytes, 512);
        assert_int_equal(listing.array.barriers, 4);
        assert_int_equal(listing.array.max_threads, 128);
        assert_true(listing.array.stack_bytes >= 32 && !listing.array.unbounded_stack);
        assert_int_equal(listing.spills.registers, 24);
        assert_int_equal(listing.spills.shared_bytes, 0);
        assert_int_equal(listing.spills.barriers, 0);
        assert_int_equal(listing.spills.max_threads, 0);
    }
}

/* Each copy is an allocation of its exact size, so that the sanitizer sees a read past it. */
TEST(a_damaged_cubin_is_never_read_out_of_bounds)
{
    size_t read = 0, refused = 0;

    for (unsigned short seed = 0; seed < 5000; seed++) {
        struct chance chance = chance_from(seed);
        const struct file *file = file_at(seed % 2);
        size_t size = seed % 5 ? file->size : chance_between(&chance, 1, file->size);
        uint8_t *bytes = malloc(size);
        struct listing listing = { 0 };

        assert_non_null(bytes);
        memcpy(bytes, file->bytes, size);
        for (uint64_t left = chance_between(&chance, 1, 200); left > 0; left--)
            bytes[chance_between(&chance, 0, size - 1)] =
                left % 2 ? 0xff : (uint8_t)chance_between(&chance, 0, 255);
        list(bytes, size, &listing);
        ++*(listing.count ? &read : &refused);
        assert_true(listing.name_bytes <= listing.count * size);
        free(bytes);
    }
    assert_true(read > 1000 && refused > 500);
}

/* The tables last for the process, so each test keeps to a device of its own. */
static void load(uint32_t id, uint32_t device, uint64_t crc, uint32_t correlation, size_t file)
{
    modules_loaded(&modules,
                   &(struct module_load){ id, device, correlation, crc, file_at(file)->bytes,
                                          file_at(file)->size, false, 0 });
}

static void assert_found(struct module_match match, uint64_t crc, bool is_stable)
{
    assert_int_equal(match.outcome, MODULE_FOUND);
    assert_int_equal(match.crc, crc);
    assert_int_equal(match.is_stable, is_stable);
}

TEST(kernels_of_one_name_have_only_the_parameters_that_they_agree_on)
{
    static struct modules own;
    static struct file other;
    /* The second parameter of `array`: 4 bytes, at 8. */
    static const uint8_t second[] = { 1, 0, 8, 0, 0, 0xf0, 0x11, 0 };

    modules_init(&own);
    assert_null(modules_parameters(&own, "array"));
    for (uint32_t i = 0; paths[i]; i++)
        modules_loaded(&own, &(struct module_load){ i, 0, 1, i, file_at(i)->bytes, file_at(i)->size,
                                                    false, 0 });

    const struct module_parameters *found = modules_parameters(&own, "array");
    const struct cubin_parameter expected[] = { { 0, 8 }, { 8, 4 } };
    assert_int_equal(found->count, 2);
    assert_memory_equal(found->items, expected, sizeof expected);

    other = *file_at(0);
    ((uint8_t *)memmem(other.bytes, other.size, second, sizeof second))[6] = 0x21;
    modules_loaded(&own, &(struct module_load){ 9, 0, 2, 9, other.bytes, other.size, false, 0 });
    assert_int_equal(found->count, 1);
    modules_unloaded(&own, 9, 3);
    assert_int_equal(found->count, 0);
}

TEST(a_name_in_one_cubin_is_found_on_its_device_even_after_the_unload)
{
    uint64_t generation = modules.generation;

    load(10, 1, 0xa, 100, 0);
    load(11, 1, 0xa, 110, 0);
    modules_unloaded(&modules, 10, 200);
    modules_unloaded(&modules, 11, 200);
    assert_true(modules.generation != generation);
    assert_found(modules_match(&modules, "array", 1, 16, 150), 0xa, true);
    assert_int_equal(modules_match(&modules, "array", 1, 16, 150).resources.barriers, 4);
    assert_int_equal(modules_match(&modules, "array", 0, 16, 150).outcome, MODULE_UNKNOWN);
    assert_int_equal(modules_match(&modules, "other", 1, 16, 150).outcome, MODULE_UNKNOWN);
}

TEST(reloaded_code_is_told_apart_by_when_the_launch_was_made)
{
    load(20, 2, 0xb, 100, 0);
    modules_unloaded(&modules, 20, 200);
    load(21, 2, 0xc, 300, 0);
    modules_unloaded(&modules, 21, 400);
    load(22, 2, 0xb, 500, 0);
    assert_found(modules_match(&modules, "array", 2, 16, 100), 0xb, false);
    assert_found(modules_match(&modules, "array", 2, 16, 350), 0xc, false);
    assert_found(modules_match(&modules, "array", 2, 16, 600), 0xb, false);
    assert_int_equal(modules_match(&modules, "array", 2, 16, 250).outcome, MODULE_AMBIGUOUS);
}

TEST(code_has_moved_if_it_comes_back_after_other_code_in_the_same_context)
{
    for (uint32_t device = 0; device < 64; device++)
        modules_forget_addresses(&modules, device);
    load(70, 7, 0x70, 100, 0);
    modules_unloaded(&modules, 70, 200);
    load(71, 7, 0x70, 300, 0);
    assert_false(modules_match(&modules, "array", 7, 16, 300).has_moved);

    modules_unloaded(&modules, 71, 400);
    modules_forget_addresses(&modules, 7);
    load(72, 7, 0x71, 500, 0);
    modules_unloaded(&modules, 72, 600);
    load(73, 7, 0x70, 700, 0);
    assert_false(modules_match(&modules, "array", 7, 16, 700).has_moved);

    modules_unloaded(&modules, 73, 800);
    load(74, 7, 0x71, 900, 0);
    assert_true(modules_match(&modules, "array", 7, 16, 900).has_moved);
}

/* A kernel named array that has the 24 registers of spills. */
static void load_heavier_array(uint32_t id, uint32_t device, uint64_t crc)
{
    static struct file renamed;

    renamed = *file_at(0);
    for (uint8_t *at = renamed.bytes; at + 8 <= renamed.bytes + renamed.size; at++) {
        if (memcmp(at, "\0array", 7) == 0)
            memcpy(at, "\0other", 7);
        else if (memcmp(at, "\0spills", 8) == 0)
            memcpy(at, "\0array", 7);
    }
    modules_loaded(&modules, &(struct module_load){ id, device, 0, crc, renamed.bytes, renamed.size,
                                                    false, 0 });
}

TEST(code_that_is_loaded_together_is_told_apart_by_registers_or_not_at_all)
{
    load(30, 3, 0xd, 0, 0);
    load_heavier_array(31, 3, 0xe);
    assert_found(modules_match(&modules, "array", 3, 16, 1), 0xd, false);
    assert_found(modules_match(&modules, "array", 3, 24, 1), 0xe, false);
    assert_int_equal(modules_match(&modules, "array", 3, 0, 1).outcome, MODULE_AMBIGUOUS);
    load(32, 3, 0xf, 0, 0);
    assert_int_equal(modules_match(&modules, "array", 3, 16, 1).outcome, MODULE_AMBIGUOUS);
    assert_int_equal(modules_match(&modules, "array", 3, 16, 1).crc, 0);
}

static bool has_room;
static unsigned offers;

static bool store(void *context, uint64_t crc, const uint8_t *bytes, size_t size)
{
    (void)context;
    if (crc == 0x10) {
        offers++;
        assert_int_equal(size, file_at(0)->size);
        assert_memory_equal(bytes, file_at(0)->bytes, size);
    }
    return has_room || crc != 0x10;
}

TEST(a_cubin_is_stored_once_it_is_launched_and_there_is_room)
{
    load(40, 4, 0x10, 0, 0);
    modules_store(&modules, store, NULL);
    assert_int_equal(offers, 0);
    modules_match(&modules, "spills", 4, 24, 1);
    modules_store(&modules, store, NULL);
    has_room = true;
    modules_store(&modules, store, NULL);
    modules_store(&modules, store, NULL);
    assert_int_equal(offers, 2);
}

TEST(only_an_unload_of_its_own_name_gives_a_kernel_a_new_identity)
{
    uint64_t array = modules_identity(&modules, "array"),
             other = modules_identity(&modules, "elsewhere");

    assert_true(array != other);
    load(80, 8, 0x80, 100, 0);
    assert_int_equal(modules_identity(&modules, "array"), array);
    modules_unloaded(&modules, 80, 200);
    assert_true(modules_identity(&modules, "array") != array);
    assert_int_equal(modules_identity(&modules, "elsewhere"), other);
}

TEST(code_is_told_apart_after_correlation_ids_have_wrapped)
{
    load(90, 9, 0x90, 1000, 0);
    modules_unloaded(&modules, 90, 2000);
    for (uint32_t id = 0; id < 4000000000U; id += 250000000)
        modules_note_correlation(&modules, id);
    load(91, 9, 0x91, UINT32_MAX - 100, 0);
    assert_found(modules_match(&modules, "array", 9, 16, UINT32_MAX - 50), 0x91, false);
    assert_found(modules_match(&modules, "array", 9, 16, 1500), 0x91, false);

    modules_unloaded(&modules, 91, 3000);
    load(92, 9, 0x92, 3100, 0);
    assert_found(modules_match(&modules, "array", 9, 16, UINT32_MAX), 0x91, false);
    assert_found(modules_match(&modules, "array", 9, 16, 3200), 0x92, false);
}

TEST(samples_after_a_late_start_go_to_the_one_cubin_that_has_cuptis_crc)
{
    static struct modules late = { .is_partial = true };
    struct module_load load = { 1, 0, 0, 0xa1, file_at(0)->bytes, file_at(0)->size, true, 7 };

    modules_init(&late);
    modules_loaded(&late, &load);
    assert_int_equal(modules_crc_of_samples(&late, 7, "array"), 0xa1);
    assert_int_equal(modules_crc_of_samples(&late, 7, "callee"), 0xa1);
    assert_int_equal(modules_crc_of_samples(&late, 8, "array"), 8);

    load.id = 2;
    load.crc = 0xa2;
    modules_loaded(&late, &load);
    assert_int_equal(modules_crc_of_samples(&late, 7, "array"), 7);
}

/* The arguments are cubins of fixtures/cuda12.cu, the checked-in one first. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cuda_12_cubin_gives_what_ptxas_reported),
        cmocka_unit_test(every_architectures_cubin_gives_what_the_source_asks_for),
        cmocka_unit_test(a_damaged_cubin_is_never_read_out_of_bounds),
        cmocka_unit_test(kernels_of_one_name_have_only_the_parameters_that_they_agree_on),
        cmocka_unit_test(a_name_in_one_cubin_is_found_on_its_device_even_after_the_unload),
        cmocka_unit_test(reloaded_code_is_told_apart_by_when_the_launch_was_made),
        cmocka_unit_test(code_has_moved_if_it_comes_back_after_other_code_in_the_same_context),
        cmocka_unit_test(code_that_is_loaded_together_is_told_apart_by_registers_or_not_at_all),
        cmocka_unit_test(a_cubin_is_stored_once_it_is_launched_and_there_is_room),
        cmocka_unit_test(only_an_unload_of_its_own_name_gives_a_kernel_a_new_identity),
        cmocka_unit_test(code_is_told_apart_after_correlation_ids_have_wrapped),
        cmocka_unit_test(samples_after_a_late_start_go_to_the_one_cubin_that_has_cuptis_crc),
    };

    modules_init(&modules);
    paths = (const char *const *)argv + 1;
    return argc < 3 || cmocka_run_group_tests(tests, NULL, NULL);
}

#include "analysis/output/text/inventory.h"

#include <stdlib.h>

#include "analysis/code/describe.h"
#include "analysis/model/name.h"
#include "analysis/output/text/whatif.h"
#include "analysis/util/memory.h"
#include "analysis/util/text.h"

enum {
    SMALL_CUBINS = 8,
    SMALL_FUNCTIONS = 64,
    SMALL_INSTRUCTIONS = 40000,
};

void inventory_init(struct inventory *inventory, const char *path, const struct binary *binary,
                    const uint32_t block[3])
{
    *inventory = (struct inventory){
        .path = path,
        .binary = binary,
        .rows = memory_array(binary->function_count, sizeof *inventory->rows),
        .count = binary->function_count,
        .block = { block[0], block[1], block[2] },
    };
    for (size_t i = 0; i < inventory->count; i++) {
        struct inventory_row *row = &inventory->rows[i];

        row->function = &binary->functions[i];
        row->short_name = name_shorten(row->function->name);
        row->has_ceiling = occupancy_ceiling(&row->function->facts, (uint32_t)profile_volume(block),
                                             &row->ceiling);
    }
}

const struct patterns *inventory_patterns(const struct inventory *inventory,
                                          const struct inventory_row *row)
{
    return patterns_of_shape(inventory->binary->store, row->function->key, inventory->block, NULL);
}

void inventory_deinit(struct inventory *inventory)
{
    for (size_t i = 0; i < inventory->count; i++)
        free(inventory->rows[i].short_name);
    free(inventory->rows);
}

static struct phrase count_cell(double count)
{
    return phrase_printf("%s", count < 0 ? "n/a" : text_count((uint64_t)count).text);
}

#define COUNT_COLUMN(member)                                                                       \
    static double member##_key(const struct inventory_row *row)                                    \
    {                                                                                              \
        return row->function->facts.member;                                                        \
    }                                                                                              \
    static struct phrase member##_cell(const struct inventory_row *row)                            \
    {                                                                                              \
        return count_cell(member##_key(row));                                                      \
    }

COUNT_COLUMN(registers)
COUNT_COLUMN(static_shared_bytes)
COUNT_COLUMN(stack_bytes)
COUNT_COLUMN(spill_instructions)
COUNT_COLUMN(array_instructions)

static struct phrase arch_cell(const struct inventory_row *row)
{
    return phrase_printf("%s", row->function->facts.arch);
}

static struct phrase no_ceiling(const struct inventory_row *row)
{
    return phrase_printf("%s", row->function->facts.kernel ? "n/a" : "-");
}

static struct phrase largest_cell(const struct inventory_row *row)
{
    return row->has_ceiling ? phrase_printf("%u", row->ceiling.largest_block) : no_ceiling(row);
}

static double largest_key(const struct inventory_row *row)
{
    return row->has_ceiling ? 1 / (1.0 + row->ceiling.largest_block) : 0;
}

static struct phrase ceiling_cell(const struct inventory_row *row)
{
    if (!row->has_ceiling)
        return no_ceiling(row);
    if (!row->ceiling.occupancy.blocks_per_sm)
        return phrase_printf("no fit @%-4u", row->ceiling.block_threads);
    return phrase_printf("%s @%-4u", whatif_pct(row->ceiling.occupancy.pct).text,
                         row->ceiling.block_threads);
}

static double ceiling_key(const struct inventory_row *row)
{
    return row->has_ceiling ? 100 - row->ceiling.occupancy.pct : -1;
}

static struct phrase limiter_cell(const struct inventory_row *row)
{
    const struct occupancy *occupancy = &row->ceiling.occupancy;

    if (row->has_ceiling && !occupancy->blocks_per_sm && !occupancy->limiters)
        return phrase_printf("bounds");
    return occupancy_limiter_list(
        row->has_ceiling && occupancy->pct < 100 ? occupancy->limiters : 0, true);
}

static struct phrase build_cell(const struct inventory_row *row)
{
    return describe_build(&row->function->facts);
}

const struct inventory_column inventory_columns[INVENTORY_COLUMN_COUNT] = {
    { "Arch", "The architecture that the machine code is for.", arch_cell, NULL },
    { "Regs", "Registers per thread, in the machine code.", registers_cell, registers_key },
    { "Shared", "Static shared memory per block, in bytes.", static_shared_bytes_cell,
      static_shared_bytes_key },
    { "Stack", "Local memory per thread, in bytes, with that of callees.", stack_bytes_cell,
      stack_bytes_key },
    { "Spill", "Instructions that spill or refill a register.", spill_instructions_cell,
      spill_instructions_key },
    { "Array", "Other local loads and stores: arrays indexed at run time, and calls.",
      array_instructions_cell, array_instructions_key },
    { "Block", "The largest block that can launch.", largest_cell, largest_key },
    { "Ceiling", "The most occupancy, at this block size and with no dynamic shared memory.",
      ceiling_cell, ceiling_key },
    { "Limit", "What keeps the ceiling under 100%.", limiter_cell, NULL },
    { "Build", "-G, the cap on registers, and launch bounds.", build_cell, NULL },
};

char *inventory_name(const struct inventory_row *row, size_t width)
{
    char *printable = text_printable(row->function->name);
    if (text_length(printable) <= width)
        return printable;

    free(printable);
    return name_fit(row->short_name, width);
}

struct phrase inventory_totals(const struct inventory *inventory)
{
    size_t kernels = 0;
    size_t spilling = 0;
    size_t local = 0;

    for (size_t i = 0; i < inventory->count; i++) {
        const struct code_facts *facts = &inventory->rows[i].function->facts;

        kernels += facts->kernel;
        spilling += facts->spill_instructions > 0;
        local += code_uses_local(facts);
    }

    struct phrase others =
        phrase_counted(inventory->count - kernels, "device function", "device functions");
    struct phrase locals = phrase_printf("%s with local memory, %s with spills",
                                         text_count(local).text, text_count(spilling).text);
    size_t omitted = inventory->binary->omissions.count;
    struct phrase left_out =
        phrase_printf("; %s left out", phrase_counted(omitted, "part", "parts").text);
    return phrase_printf("%s%s%s; %s%s", phrase_counted(kernels, "kernel", "kernels").text,
                         kernels < inventory->count ? " and " : "",
                         kernels < inventory->count ? others.text : "",
                         local || spilling ? locals.text : "no local memory and no spills",
                         omitted ? left_out.text : "");
}

char *inventory_gaps(const struct inventory *inventory, size_t most, const char *joint)
{
    const struct omissions *omissions = &inventory->binary->omissions;
    struct strbuf gaps = { 0 };

    for (size_t i = 0; i < omissions->count && i < most; i++) {
        char *name = text_printable(omissions->list[i].name);

        strbuf_join(&gaps, joint, "Left out %s: %s.", name, omissions->list[i].why);
        free(name);
    }
    if (omissions->count > most)
        strbuf_join(&gaps, joint, "And %s more, which --format json lists.",
                    text_count(omissions->count - most).text);
    return gaps.text;
}

bool inventory_is_small(const struct inventory *inventory)
{
    size_t instructions = 0;

    for (size_t i = 0; i < inventory->count; i++)
        instructions += inventory->rows[i].function->facts.instructions;
    return inventory->binary->cubin_count <= SMALL_CUBINS && inventory->count <= SMALL_FUNCTIONS &&
           instructions <= SMALL_INSTRUCTIONS;
}

void inventory_disassemble(const struct inventory *inventory)
{
    struct store_key *keys = memory_array(inventory->count, sizeof *keys);

    for (size_t i = 0; i < inventory->count; i++)
        keys[i] = inventory->rows[i].function->key;
    store_complete(inventory->binary->store, keys, inventory->count, -1);
    free(keys);
}

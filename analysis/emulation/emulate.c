#include "analysis/emulation/emulate.h"

#include <stdlib.h>

#include "analysis/emulation/schedule.h"
#include "analysis/emulation/walk.h"
#include "analysis/util/memory.h"

enum {
    MOST_THREADS = 1024,
    STEPS = 40000,           /* no warp starts after so many, and none takes more */
    LEAST_LOOP_STEPS = 1500, /* that a warp may take before it cuts its loops short */
    LEAST_STEPS = 2000,      /* so that blocks that leave at once do not hide the rest */
    LEAST_BLOCKS = 2,
    SMALL_GRID = 8,
    MOST_BLOCKS = 64, /* while they differ */
};

/* Saturates. */
static uint64_t volume(const uint32_t size[3])
{
    double product = (double)size[0] * size[1] * size[2];

    return product < 0x1p53 ? (uint64_t)product : 1ULL << 53;
}

/* Every block of a small grid. Of a large one, any: the first is often unlike the rest. */
static void choose_block(struct warp *warp, uint64_t turn)
{
    const uint32_t *grid = warp->launch->grid;
    uint64_t blocks = volume(grid);
    uint64_t number = blocks <= SMALL_GRID ? turn : value_hash(turn, 0) % blocks;

    for (size_t axis = 0; axis < 3; axis++) {
        warp->block[axis] =
            blocks ? value_of((uint32_t)(number % grid[axis])) : vector_new_symbol(&warp->pool, 0);
        number /= blocks ? grid[axis] : 1;
    }
}

/* Adds to the count of warps. */
static enum tally_coverage run_block(struct warp *warp, size_t *warps)
{
    uint32_t threads = (uint32_t)volume(warp->launch->block);
    size_t loop_steps =
        MAX(LEAST_LOOP_STEPS, STEPS / 2 * VECTOR_LANES / MAX(threads, VECTOR_LANES));

    for (warp->first_thread = 0; warp->first_thread < threads; warp->first_thread += VECTOR_LANES) {
        uint32_t lanes = MIN(threads - warp->first_thread, VECTOR_LANES);

        if (warp->steps >= STEPS)
            return TALLY_SOME_WARPS;
        ++*warps;
        if (!schedule_run(warp, UINT32_MAX >> (VECTOR_LANES - lanes), loop_steps, STEPS))
            return TALLY_CUT_SHORT;
    }
    return TALLY_SOME_BLOCKS;
}

static enum tally_coverage run_blocks(struct warp *warp, size_t *warps)
{
    uint64_t blocks = MAX(volume(warp->launch->grid), 1);

    for (uint64_t done = 1;; done++) {
        bool blocks_vary = false;

        choose_block(warp, done - 1);

        enum tally_coverage coverage = run_block(warp, warps);
        warp->reuse.is_closed = true;
        if (coverage != TALLY_SOME_BLOCKS)
            return coverage;
        for (size_t i = 0; i < warp->program.code->instruction_count; i++)
            blocks_vary |= tally_end_block(&warp->tallies[i], done == 1);
        if (done == blocks && blocks <= SMALL_GRID)
            return TALLY_WHOLE_GRID;
        if (done >= (blocks_vary || warp->steps < LEAST_STEPS || blocks <= SMALL_GRID
                         ? MOST_BLOCKS
                         : LEAST_BLOCKS) ||
            warp->steps + warp->steps / done > STEPS / 2)
            return done > 1 ? TALLY_SOME_BLOCKS : TALLY_SOME_WARPS;
    }
}

struct access *emulate(const struct code *code, const struct emulate_launch *launch)
{
    size_t count = code->instruction_count, warps = 0;

    if (!count || !code->facts.kernel || volume(launch->block) - 1 >= MOST_THREADS)
        return NULL;

    struct warp warp;
    warp_init(&warp, code, launch);

    enum tally_coverage coverage = run_blocks(&warp, &warps);
    struct access *accesses = memory_array(count, sizeof *accesses);
    for (size_t i = 0; i < count; i++) {
        accesses[i] = tally_result(&warp.tallies[i], warps, coverage);
        if (accesses[i].pattern == ACCESS_LOADED && code->instructions[i].space == CODE_GLOBAL &&
            walk_is_one(&warp.program, i))
            accesses[i].pattern = ACCESS_WALK;
    }
    warp_deinit(&warp);
    return accesses;
}

/* path.h: some lanes of a warp at one place in the code, with their registers.
 *
 * Where it is not known which way a lane branches, it goes both ways. Each path has a weight for
 * each lane, which a branch divides at a pseudo-random ratio, and which a merge adds up. Lanes have
 * equal weights only if they go together whatever the unknown values are, and a weight is 1 again
 * once every way that the lane could have gone has come back. */
#pragma once

#include "analysis/emulation/decode.h"
#include "analysis/emulation/vector.h"

#define PATH_MOST_CALLS 8
#define PATH_BARRIERS   16

/* Each set takes only some of the unknown tests to tell lanes apart. */
enum weight_set {
    WEIGHTS_BY_ANY,
    WEIGHTS_BY_DATA,
    WEIGHTS_BY_EXCLUSIVE,
    WEIGHT_SETS,
};

struct weights {
    uint32_t of[WEIGHT_SETS][VECTOR_LANES];
};

struct path {
    uint32_t at[PATH_MOST_CALLS + 1]; /* the instruction of each call under way, then its own */
    size_t depth;
    uint32_t lanes;
    uint32_t awaited[PATH_BARRIERS]; /* lanes that are between a BSSY and its BSYNC */
    struct weights weights;
    enum access_doubt doubt; /* these two follow from the weights */
    bool is_certain;         /* every lane of it gets here */
    bool is_exclusive;       /* a test such as lane == n has let only some of its lanes in */
    bool is_abridged;        /* it has skipped trips of a loop */
    struct value wild;       /* that of the last condition that was ACCESS_UNSURE */
    size_t split_step;       /* when it was last split off, or merged with one that was */
    size_t slot_count;
    const struct vector *slots[];
};

/* At the first instruction, with every register holding the same vector. free() releases a path. */
struct path *path_create(size_t slot_count, uint32_t lanes, const struct vector *unset);
struct path *path_copy(const struct path *path);

/* Returns a new path with the lanes for which the condition can hold, and leaves those for which it
 * can fail. There must be some of each. */
struct path *path_split(struct path *path, const struct condition *condition,
                        struct vector_pool *pool);

/* Both must be at the same place. */
void path_merge(struct path *path, const struct path *other, struct vector_pool *pool);

/* Adds another's weights to its own, for the lanes that they share. */
void path_absorb(struct path *path, const struct path *other);

bool path_weighs_the_same(const struct path *path, const struct path *other);

/* In the order of the code, with a routine counted where it was called. */
int path_compare(const struct path *a, const struct path *b);

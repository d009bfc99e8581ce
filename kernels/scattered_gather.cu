/* Each cell of a mesh sums the values at its corners, which a list names. If the points are
 * numbered at random, each 4-byte load fetches a 32-byte sector of its own. Numbered in the order
 * in which the cells use them, a warp's loads share their sectors. The code is the same. */
#include "harness/sample.h"

#include <stdlib.h>

constexpr int BLOCK = 256;
constexpr uint32_t CELLS = 1 << 21;
constexpr uint32_t CORNERS = 8;
constexpr uint32_t POINTS = CELLS * CORNERS;

__device__ __forceinline__ void sum_corners(const uint32_t *corners, const float *values,
                                            float *sums)
{
    float sum = 0;

#pragma unroll
    for (uint32_t corner = 0; corner < CORNERS; corner++) {
        uint32_t point = corners[corner * CELLS + thread_index()];

        sum += values[point]; // wherever the list says
    }
    sums[thread_index()] = sum;
}

__global__ void scattered_gather(const uint32_t *corners, const float *values, float *sums)
{
    sum_corners(corners, values, sums);
}

__global__ void scattered_gather_mended(const uint32_t *corners, const float *values, float *sums)
{
    sum_corners(corners, values, sums);
}

static uint32_t random_point(uint32_t use)
{
    return scramble(use) >> (32 - INPUT_BITS);
}

template <typename T, typename Make> static const T *upload(Make make)
{
    T *items = static_cast<T *>(malloc(POINTS * sizeof(T)));

    if (!items)
        fail("there is no memory for the mesh");
    for (uint32_t use = 0; use < POINTS; use++)
        items[use] = make(use);

    void *copy = device_pattern(items, POINTS * sizeof(T), POINTS * sizeof(T));
    free(items);
    return static_cast<T *>(copy);
}

static Sample *prepare(void (*kernel)(const uint32_t *, const float *, float *),
                       const uint32_t *corners, const float *values)
{
    float *sums = device_array<float>(CELLS);
    auto expected = [](uint32_t cell) {
        float sum = 0;

        for (uint32_t corner = 0; corner < CORNERS; corner++)
            sum += input_at(random_point(corner * CELLS + cell));
        return sum;
    };

    return make_sample(
        [=](cudaStream_t stream) {
            kernel<<<CELLS / BLOCK, BLOCK, 0, stream>>>(corners, values, sums);
        },
        [=] { return spot_check(sums, CELLS, expected); });
}

static Listing
    slow("scattered-gather", "Cells read the points of a mesh that is numbered at random",
         [] { return prepare(scattered_gather, upload<uint32_t>(random_point), device_input()); });
static Listing mended("scattered-gather-mended", "The same with the points in order of use", [] {
    return prepare(scattered_gather_mended, upload<uint32_t>([](uint32_t use) { return use; }),
                   upload<float>([](uint32_t use) { return input_at(random_point(use)); }));
});

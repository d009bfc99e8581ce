/* Blocks of unlike lengths. Each block takes one segment of a list, and a few segments are far
 * longer than the rest, so their blocks run on while the other SMs have nothing left to do. Cutting
 * the long segments into pieces mends it; the code is the same. */
#include "chains.h"

constexpr int BLOCK = 256;
constexpr uint32_t SHORT_ITEMS = BLOCK;
constexpr uint32_t LONG_ITEMS = 192 * BLOCK;

/* Segment s holds the items from edges[s] up to edges[s + 1]. */
__device__ __forceinline__ void for_own_segment(float *out, const uint32_t *edges)
{
    uint32_t end = edges[blockIdx.x + 1];

    for (uint32_t item = edges[blockIdx.x] + threadIdx.x; item < end; item += BLOCK)
        out[item] = advance_chains<8, 256>(item);
}

__global__ void imbalance(float *out, const uint32_t *edges)
{
    for_own_segment(out, edges); // a few blocks stay here long after the rest
}

__global__ void imbalance_mended(float *out, const uint32_t *edges)
{
    for_own_segment(out, edges);
}

static Sample *prepare(void (*kernel)(float *, const uint32_t *), uint32_t most_items)
{
    int segments = 32 * sm_count(), blocks = 0;
    uint32_t *edges = new uint32_t[segments + 2 * LONG_ITEMS / SHORT_ITEMS + 1]{ 0 };

    for (int segment = 0; segment < segments; segment++) {
        uint32_t items = segment % (segments / 2) == 10 ? LONG_ITEMS : SHORT_ITEMS;
        uint32_t piece = items < most_items ? items : most_items;

        for (uint32_t done = 0; done < items; done += piece, blocks++)
            edges[blocks + 1] = edges[blocks] + piece;
    }

    size_t bytes = (blocks + 1) * sizeof *edges;
    auto on_device = static_cast<const uint32_t *>(device_pattern(edges, bytes, bytes));
    uint32_t items = edges[blocks];
    float *out = device_array<float>(items);

    delete[] edges;
    return make_sample(
        [=](cudaStream_t stream) { kernel<<<blocks, BLOCK, 0, stream>>>(out, on_device); },
        [=] { return spot_check(out, items, advance_chains<8, 256>); });
}

static Listing slow("imbalance", "Two blocks are far longer than the others",
                    [] { return prepare(imbalance, LONG_ITEMS); });
static Listing mended("imbalance-mended", "The same work in blocks of one length",
                      [] { return prepare(imbalance_mended, SHORT_ITEMS); });

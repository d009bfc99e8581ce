/* Inverts an image of one byte to a pixel. With a byte for each thread, a warp's load asks for 32
 * bytes, and all the warps of a GPU together have too little in flight to keep DRAM busy. With 16
 * bytes for each thread they have enough. */
#include "harness/sample.h"

constexpr int BLOCK = 256;
constexpr size_t PIXELS = size_t{ 1 } << 27;

__global__ void narrow_access(const uint8_t *in, uint8_t *out)
{
    out[thread_index()] = ~in[thread_index()]; // one byte for each thread
}

__global__ void narrow_access_mended(const uint4 *in, uint4 *out)
{
    uint4 pixels = in[thread_index()];

    out[thread_index()] = make_uint4(~pixels.x, ~pixels.y, ~pixels.z, ~pixels.w);
}

static uint8_t expected(size_t pixel)
{
    float word = input_at(pixel / sizeof word);

    return ~reinterpret_cast<const uint8_t *>(&word)[pixel % sizeof word];
}

template <typename Unit> static Sample *prepare(void (*kernel)(const Unit *, Unit *))
{
    constexpr int blocks = PIXELS / sizeof(Unit) / BLOCK;
    auto in = reinterpret_cast<const Unit *>(device_input());
    Unit *out = device_array<Unit>(PIXELS / sizeof(Unit));

    require(cudaMemset(out, 1, PIXELS), "clear the image"); // most right pixels are 0xff
    return make_sample(
        [=](cudaStream_t stream) { kernel<<<blocks, BLOCK, 0, stream>>>(in, out); },
        [=] { return spot_check(reinterpret_cast<uint8_t *>(out), PIXELS, expected); });
}

static Listing slow("narrow-access", "Each thread moves one byte of an image",
                    [] { return prepare(narrow_access); });
static Listing mended("narrow-access-mended", "The same with 16 bytes for each thread",
                      [] { return prepare(narrow_access_mended); });

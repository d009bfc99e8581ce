/* A matrix product on the tensor cores that loads a tile, waits for it, and only then multiplies.
 * With one block on each SM, nothing else can run meanwhile. Asking for the next tile before
 * multiplying this one mends it. */
#include "harness/sample.h"

#include <cuda_fp16.h>
#include <mma.h>

using namespace nvcuda;

constexpr int BLOCK = 256;
constexpr int TILE = 128; // of the product, for each block
constexpr int STEP = 64;  // of the depth, for each trip
constexpr int DEPTH = 8192;
constexpr int ACROSS = 4; // tiles, in a row of the product
constexpr int WIDTH = ACROSS * TILE;
constexpr int PITCH = STEP + 8; // keeps a tile's rows in different banks
constexpr int SIDE = 16;        // of one tensor-core product
constexpr int VECTOR = sizeof(uint4) / sizeof(half);
constexpr int ROW_VECTORS = STEP / VECTOR;
constexpr int OWN_VECTORS = TILE * ROW_VECTORS / BLOCK;

using Sum = wmma::fragment<wmma::accumulator, SIDE, SIDE, SIDE, float>;
using Tiles = half[2][TILE][PITCH];
using Share = uint4[2][OWN_VECTORS]; // a thread's part of both tiles

__device__ __forceinline__ void fetch(Share &share, const half *left, const half *right)
{
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < OWN_VECTORS; i++) {
            int at = i * BLOCK + threadIdx.x;
            auto row = (const uint4 *)((side ? right : left) + at / ROW_VECTORS * DEPTH);

            share[side][i] = row[at % ROW_VECTORS]; // the tensor cores wait for this
        }
    }
}

__device__ __forceinline__ void stage(Tiles &tiles, const Share &share)
{
    for (int side = 0; side < 2; side++) {
        for (int i = 0; i < OWN_VECTORS; i++) {
            int at = i * BLOCK + threadIdx.x;

            ((uint4 *)tiles[side][at / ROW_VECTORS])[at % ROW_VECTORS] = share[side][i];
        }
    }
}

/* A warp has 4 by 2 of the small products, from this row and column on. */
__device__ __forceinline__ void multiply(Sum (&sums)[4][2], const Tiles &tiles, int row, int column)
{
    for (int k = 0; k < STEP; k += SIDE) {
        wmma::fragment<wmma::matrix_a, SIDE, SIDE, SIDE, half, wmma::row_major> a;
        wmma::fragment<wmma::matrix_b, SIDE, SIDE, SIDE, half, wmma::col_major> b[2];

        for (int j = 0; j < 2; j++)
            wmma::load_matrix_sync(b[j], &tiles[1][column + j * SIDE][k], PITCH);
        for (int i = 0; i < 4; i++) {
            wmma::load_matrix_sync(a, &tiles[0][row + i * SIDE][k], PITCH);
            for (int j = 0; j < 2; j++)
                wmma::mma_sync(sums[i][j], a, b[j], sums[i][j]);
        }
    }
}

/* Element (i, j) of the product is row i of the matrix times its row j, for j under WIDTH.
 * AHEAD tiles are on their way while one is multiplied. */
template <int AHEAD> __device__ __forceinline__ void product(const half *matrix, float *out)
{
    constexpr int STAGES = AHEAD ? AHEAD : 1;
    __shared__ __align__(32) Tiles tiles;
    const half *left = matrix + size_t{ blockIdx.y } * TILE * DEPTH;
    const half *right = matrix + size_t{ blockIdx.x } * TILE * DEPTH;
    int warp = threadIdx.x / 32, row = warp / 4 * 4 * SIDE, column = warp % 4 * 2 * SIDE;
    Sum sums[4][2];
    Share shares[STAGES];

    for (int i = 0; i < 8; i++)
        wmma::fill_fragment(sums[i / 2][i % 2], 0.0f);
    for (int s = 0; s < AHEAD; s++)
        fetch(shares[s], left + s * STEP, right + s * STEP);
#pragma unroll 1
    for (int first = 0; first < DEPTH; first += STAGES * STEP) {
#pragma unroll
        for (int s = 0; s < STAGES; s++) {
            int k = first + s * STEP, later = k + STAGES * STEP;

            if (!AHEAD)
                fetch(shares[s], left + k, right + k);
            stage(tiles, shares[s]);
            __syncthreads();
            if (AHEAD && later < DEPTH)
                fetch(shares[s], left + later, right + later);
            multiply(sums, tiles, row, column);
            __syncthreads();
        }
    }
    out += (blockIdx.y * TILE + row) * WIDTH + blockIdx.x * TILE + column;
    for (int i = 0; i < 8; i++)
        wmma::store_matrix_sync(out + i / 2 * SIDE * WIDTH + i % 2 * SIDE, sums[i / 2][i % 2],
                                WIDTH, wmma::mem_row_major);
}

__global__ void __launch_bounds__(BLOCK, 1) shallow_pipeline(const half *matrix, float *out)
{
    product<0>(matrix, out);
}

__global__ void __launch_bounds__(BLOCK, 1) shallow_pipeline_mended(const half *matrix, float *out)
{
    product<1>(matrix, out);
}

static float expected(size_t element)
{
    float sum = 0;

    for (size_t k = 0; k < DEPTH; k++)
        sum += input_at(element / WIDTH * DEPTH + k) * input_at(element % WIDTH * DEPTH + k);
    return sum;
}

static Sample *prepare(void (*kernel)(const half *, float *))
{
    dim3 blocks(ACROSS, max(sm_count() / ACROSS, ACROSS));
    size_t rows = size_t{ TILE } * blocks.y;
    auto matrix = static_cast<const half *>(device_half_input(rows * DEPTH));
    float *out = device_array<float>(rows * WIDTH);

    return make_sample(
        [=](cudaStream_t stream) { kernel<<<blocks, BLOCK, 0, stream>>>(matrix, out); },
        [=] { return spot_check(out, rows * WIDTH, expected); });
}

static Listing slow("shallow-pipeline", "The tensor cores wait while each tile is loaded",
                    [] { return prepare(shallow_pipeline); });
static Listing mended("shallow-pipeline-mended", "The same, loading the next tile meanwhile",
                      [] { return prepare(shallow_pipeline_mended); });

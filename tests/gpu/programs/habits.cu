// habits [LAUNCHES]: first drafts as people write them, each followed by its mended form. A comment
// names the finding that its line should get. tests/findings/test_habits.py reads recorded runs.
#include <cstdio>
#include <cstdlib>
#include <initializer_list>

constexpr int COUNT = 1 << 26, ROWS = 1 << 20, ROW_LENGTH = 63, BINS = 4096, SIDE = 2048;
constexpr int BLOCK = 256, FEW_BLOCKS = 1056;

__device__ int place()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void prepare(float *values, int *scattered, int *near, int *starts)
{
    unsigned hash = place() * 2654435761U;

    values[place()] = (hash >> 20) / 1024.0f;
    scattered[place()] = (hash ^ hash >> 13) % COUNT;
    near[place()] = place() / ROW_LENGTH % ROWS;
    if (place() <= ROWS)
        starts[place()] = place() * ROW_LENGTH;
}

__global__ void sparse_rows(float *out, const float *values, const int *columns, const int *starts)
{
    float sum = 0;

    for (int i = starts[place()], end = starts[place() + 1]; i < end; i++)
        sum += values[i] * values[columns[i]]; // uncoalesced
    out[place()] = sum;
}

__global__ void sparse_rows_mended(float *out, const float *values, const int *columns)
{
    float sum = 0;

    for (int i = place(); i < ROWS * ROW_LENGTH; i += ROWS)
        sum += values[i] * values[columns[i]];
    out[place()] = sum;
}

__global__ void pick(float *out, const float *values, const int *where)
{
    out[place()] = values[where[place()]]; // scattered-gather
}

__global__ void pick_mended(float *out, const float *values, const int *where)
{
    out[place()] = values[where[place()]];
}

__global__ void count(unsigned *bins, const int *keys)
{
    for (int i = place(); i < COUNT / 2; i += FEW_BLOCKS * BLOCK)
        atomicAdd(&bins[keys[i] % BINS], 1); // atomics
}

__global__ void count_mended(unsigned *bins, const int *keys)
{
    __shared__ unsigned own[BINS];

    for (int i = threadIdx.x; i < BINS; i += BLOCK)
        own[i] = 0;
    __syncthreads();
    for (int i = place(); i < COUNT / 2; i += FEW_BLOCKS * BLOCK)
        atomicAdd(&own[keys[i] % BINS], 1);
    __syncthreads();
    for (int i = threadIdx.x; i < BINS; i += BLOCK)
        atomicAdd(&bins[i], own[i]);
}

__global__ void share_a_total(float *out, const float *values)
{
    __shared__ float total;

    total = 0;
    __syncthreads();
    atomicAdd(&total, values[place()]); // atomics
    __syncthreads();
    if (threadIdx.x == 0)
        out[blockIdx.x] = total;
}

__device__ void add_up(float *out, float sum)
{
    __shared__ float sums[BLOCK / 32];

    for (int gap = 16; gap > 0; gap /= 2)
        sum += __shfl_down_sync(~0U, sum, gap);
    if (threadIdx.x % 32 == 0)
        sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int i = 1; i < BLOCK / 32; i++)
            sum += sums[i];
        out[blockIdx.x] = sum;
    }
}

__global__ void share_a_total_mended(float *out, const float *values)
{
    add_up(out, values[place()]);
}

__global__ void one_each(float *out, const float *values)
{
    add_up(out, values[place()]); // narrow-access
}

__global__ void one_each_mended(float *out, const float4 *values)
{
    float sum = 0;

    for (int i = place(); i < COUNT / 4; i += FEW_BLOCKS * BLOCK) {
        float4 four = values[i];

        sum += four.x + four.y + four.z + four.w;
    }
    add_up(out, sum);
}

__global__ void brightness(unsigned char *out, const unsigned char *pixels)
{
    const unsigned char *own = pixels + 4L * place();

    out[place()] = (own[0] + 2 * own[1] + own[2]) / 4; // narrow-access
}

__device__ unsigned char shade(unsigned pixel)
{
    return ((pixel & 255) + 2 * (pixel >> 8 & 255) + (pixel >> 16 & 255)) / 4;
}

__global__ void brightness_mended(uchar4 *out, const uint4 *pixels)
{
    uint4 own = pixels[place()];

    out[place()] = { shade(own.x), shade(own.y), shade(own.z), shade(own.w) };
}

__global__ void short_rows(float *out, const float *values)
{
    int at = (blockIdx.y * blockDim.y + threadIdx.y) * 8192 + place();

    out[at] = 2 * values[at]; // uncoalesced
}

__global__ void short_rows_mended(float *out, const float *values)
{
    int at = (blockIdx.y * blockDim.y + threadIdx.y) * 8192 + place();

    out[at] = 2 * values[at];
}

__global__ void multiply(float *out, const float *values, size_t side)
{
    size_t row = blockIdx.y * blockDim.y + threadIdx.y, column = place();
    float sum = 0;

    for (size_t k = 0; k < side; k++)
        sum += values[row * side + k] * values[k * side + column]; // low-reuse
    out[row * side + column] = sum;
}

__global__ void multiply_mended(float *out, const float *values, size_t side)
{
    size_t row = 8 * (blockIdx.y * blockDim.y + threadIdx.y), column = place();
    float sums[8] = {};

    for (size_t k = 0; k < side; k += 4) {
        const float *down = values + k * side + column;
        float4 right = { down[0], down[side], down[2 * side], down[3 * side] };

        for (int i = 0; i < 8; i++) {
            float4 left = *reinterpret_cast<const float4 *>(values + (row + i) * side + k);

            sums[i] += left.x * right.x + left.y * right.y + left.z * right.z + left.w * right.w;
        }
    }
    for (int i = 0; i < 8; i++)
        out[(row + i) * side + column] = sums[i];
}

__device__ float settle(float value, int steps)
{
    for (int i = 0; i < steps; i++)
        value = logf(value + 2) / (value + 3); // divergence
    return value;
}

__global__ void every_other(float *out, const float *values)
{
    if (threadIdx.x % 2)
        out[place()] = settle(values[place()], 60);
}

__global__ void every_other_mended(float *out, const float *values)
{
    if (threadIdx.x / 32 % 2)
        out[place()] = settle(values[place()], 60);
}

__global__ void logarithms(float *out, float value)
{
    value += threadIdx.x;
    for (int i = 0; i < 100; i++)
        value = logf(value + 2); // slow-math
    out[place()] = value;
}

__global__ void logarithms_mended(float *out, float value)
{
    value += threadIdx.x;
    for (int i = 0; i < 100; i++)
        value = __logf(value + 2);
    out[place()] = value;
}

__global__ void window(float *out, const float *values, int turn)
{
    float near[32], sum = 0;

    for (int i = 0; i < 32; i++)
        near[i] = values[place() + i];
    for (int i = 0; i < 16; i++)
        sum += near[(i + turn) % 32]; // indexed-array
    out[place()] = sum;
}

__global__ void window_mended(float *out, const float *values, int turn)
{
    float sum = 0;

    for (int i = 0; i < 16; i++)
        sum += values[place() + (i + turn) % 32];
    out[place()] = sum;
}

int main(int argc, char **argv)
{
    int launches = argc > 1 ? atoi(argv[1]) : 30, *scattered, *near, *starts;
    float *values, *out;

    for (auto pointer :
         { (void **)&values, (void **)&out, (void **)&scattered, (void **)&near, (void **)&starts })
        cudaMalloc(pointer, COUNT * sizeof(float));
    prepare<<<COUNT / BLOCK, BLOCK>>>(values, scattered, near, starts);

    auto run = [&](auto kernel, dim3 grid, dim3 block, auto... arguments) {
        for (int i = 0; i < launches; i++)
            kernel<<<grid, block>>>(arguments...);
        cudaDeviceSynchronize();
    };
    run(sparse_rows, ROWS / BLOCK, BLOCK, out, values, near, starts);
    run(sparse_rows_mended, ROWS / BLOCK, BLOCK, out, values, near);
    run(pick, COUNT / 2 / BLOCK, BLOCK, out, values, scattered);
    run(pick_mended, COUNT / 2 / BLOCK, BLOCK, out, values, near);
    run(count, FEW_BLOCKS, BLOCK, (unsigned *)out, scattered);
    run(count_mended, FEW_BLOCKS, BLOCK, (unsigned *)out, scattered);
    run(share_a_total, COUNT / 8 / BLOCK, BLOCK, out, values);
    run(share_a_total_mended, COUNT / 8 / BLOCK, BLOCK, out, values);
    run(one_each, COUNT / BLOCK, BLOCK, out, values);
    run(one_each_mended, FEW_BLOCKS, BLOCK, out, (float4 *)values);
    run(brightness, COUNT / BLOCK, BLOCK, (unsigned char *)out, (unsigned char *)values);
    run(brightness_mended, COUNT / 4 / BLOCK, BLOCK, (uchar4 *)out, (uint4 *)values);
    run(short_rows, { 2048, 128 }, { 4, 64 }, out, values);
    run(short_rows_mended, { 64, 4096 }, { 128, 2 }, out, values);
    run(multiply, { SIDE / 32, SIDE / 32 }, { 32, 32 }, out, values, (size_t)SIDE);
    run(multiply_mended, { SIDE / 32, SIDE / 64 }, { 32, 8 }, out, values, (size_t)SIDE);
    run(every_other, COUNT / 16 / BLOCK, BLOCK, out, values);
    run(every_other_mended, COUNT / 16 / BLOCK, BLOCK, out, values);
    run(logarithms, COUNT / 16 / BLOCK, BLOCK, out, 1.0f);
    run(logarithms_mended, COUNT / 16 / BLOCK, BLOCK, out, 1.0f);
    run(window, COUNT / 4 / BLOCK, BLOCK, out, values, 5);
    run(window_mended, COUNT / 4 / BLOCK, BLOCK, out, values, 5);
    puts(cudaGetErrorString(cudaGetLastError()));
}

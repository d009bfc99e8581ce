// One function, timed as a benchmark would with each of two blocks. It waits for memory in the
// small one, and at barriers in the large one.
#include <initializer_list>

constexpr int ROWS = 8192, COLUMNS = 2048;

__global__ void row_max(float *out, const float *in)
{
    __shared__ float best[1024];
    float most = 0;

    for (int i = threadIdx.x; i < COLUMNS; i += blockDim.x)
        most = fmaxf(most, in[blockIdx.x * COLUMNS + i]);
    best[threadIdx.x] = most;
    for (int gap = blockDim.x / 2; gap > 0; gap /= 2) {
        __syncthreads();
        if (threadIdx.x < gap)
            best[threadIdx.x] = fmaxf(best[threadIdx.x], best[threadIdx.x + gap]);
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = best[0];
}

int main()
{
    float *in, *out;
    cudaEvent_t start, stop;

    cudaMalloc(&in, ROWS * COLUMNS * sizeof *in);
    cudaMalloc(&out, ROWS * sizeof *out);
    cudaMemset(in, 0, ROWS * COLUMNS * sizeof *in);
    cudaEventCreate(&start);
    cudaEventCreate(&stop);
    for (int threads : { 32, 1024 }) {
        row_max<<<ROWS, threads>>>(out, in);
        cudaEventRecord(start);
        for (int i = 0; i < 50; i++)
            row_max<<<ROWS, threads>>>(out, in);
        cudaEventRecord(stop);
        cudaEventSynchronize(stop);
    }
    return cudaGetLastError();
}

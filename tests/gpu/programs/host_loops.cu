/* host_loops MODE: a loop round a healthy kernel, with one habit of the host's. A comment names the
 * mode that a line is to be blamed in. */
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>

constexpr unsigned BLOCK = 256;
constexpr size_t SMALL = 1 << 20, LARGE = 1 << 27;

__global__ void advance(float *state)
{
    state[blockIdx.x * blockDim.x + threadIdx.x] += 1;
}

static void think(int ms)
{
    std::this_thread::sleep_for(std::chrono::milliseconds(ms));
}

int main(int argc, char **argv)
{
    std::string mode = argc == 2 ? argv[1] : "";
    size_t count = mode == "fetch" ? SMALL : LARGE;
    float *state, *scratch, value = 0;

    cudaMalloc(&state, LARGE * sizeof *state);
    advance<<<1, BLOCK>>>(state);
    for (int part = 0; part < 20; part++) { // start-up
        think(2);
        cudaMalloc(&scratch, SMALL);
        cudaMemcpy(scratch, &value, sizeof value, cudaMemcpyHostToDevice);
        cudaFree(scratch);
    }
    for (int step = 0; step < (mode == "fetch" ? 5000 : 200); step++) {
        if (mode == "alloc")
            cudaMalloc(&scratch, LARGE * sizeof *scratch); // alloc
        if (mode == "gap")
            think(2);
        advance<<<count / BLOCK, BLOCK>>>(state); // gap
        if (mode == "alloc")
            cudaFree(scratch);
        if (mode == "fetch")
            cudaMemcpy(&value, state, sizeof value, cudaMemcpyDeviceToHost); // fetch
        if (mode == "benchmark")
            cudaDeviceSynchronize();
    }
    for (int part = 0; part < 20; part++) { // the final check
        cudaMemcpy(&value, state + part, sizeof value, cudaMemcpyDeviceToHost);
        think(2);
    }
    return cudaGetLastError() == cudaSuccess ? 0 : 1;
}

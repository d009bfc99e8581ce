/* Work that keeps the GPU from coming to rest. */
#include <thread>

#include "scenario.h"

__global__ void wait_for_flag(volatile int *flag)
{
    while (!*flag) {
    }
}

__global__ void meet(volatile int *mine, volatile int *theirs, int round)
{
    *mine = round;
    __threadfence();
    while (*theirs < round) {
    }
}

/* Loading a module waits for the GPU, so whatever is to run beside a waiting kernel loads first. */
static void load(const void *kernel)
{
    cudaFuncAttributes attributes;

    CHECK(cudaFuncGetAttributes(&attributes, kernel));
}

static Scenario host_wait("host-wait", [] {
    constexpr int batches = 100, batch = 5;
    auto pause = std::chrono::duration<double>(seconds_or(2) / batches);
    cudaStream_t waiting = new_stream(), working = new_stream();
    Cells cells;
    int *flag;

    load(reinterpret_cast<const void *>(work));
    CHECK(cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped));
    *flag = 0;
    wait_for_flag<<<1, 1, 0, waiting>>>(flag);
    for (int i = 0; i < batches; i++) {
        launch_work(cells, batch, working);
        CHECK(cudaStreamSynchronize(working));
        std::this_thread::sleep_for(pause);
    }
    *static_cast<volatile int *>(flag) = 1;
    CHECK(cudaStreamSynchronize(waiting));
    cells.report("work", batches * batch, working);
    std::printf("launched wait_for_flag 1\n");
});

static Scenario mutual_wait("mutual-wait", [] {
    constexpr int rounds = 200;
    cudaStream_t one = new_stream(), two = new_stream();
    int *flags;

    CHECK(cudaMalloc(&flags, 2 * sizeof *flags));
    CHECK(cudaMemset(flags, 0, 2 * sizeof *flags));
    CHECK(cudaDeviceSynchronize());
    for (int round = 1; round <= rounds; round++) {
        meet<<<1, 1, 0, one>>>(flags, flags + 1, round);
        meet<<<1, 1, 0, two>>>(flags + 1, flags, round);
        CHECK(cudaDeviceSynchronize());
    }
    std::printf("launched meet %d\n", 2 * rounds);
});

static int rounds_for(const Cells &cells, double seconds)
{
    constexpr int trial = 100 * usual_rounds;
    cudaEvent_t start, end;
    float ms;

    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&end));
    for (int i = 0; i < 4; i++) {
        CHECK(cudaEventRecord(start));
        other_work<<<cells.grid, Cells::block>>>(cells.data, trial);
        CHECK(cudaEventRecord(end));
        CHECK(cudaEventSynchronize(end));
    }
    CHECK(cudaEventElapsedTime(&ms, start, end));
    return static_cast<int>(trial * seconds * 1e3 / ms);
}

static Scenario long_kernels("long-kernels", [] {
    Cells cells;

    launch_work(cells, 4, nullptr, rounds_for(cells, 0.5));
    cells.report("work", 4);
});

/* The driver queues about a thousand launches, which here is a second's work. */
static Scenario deep_queue("deep-queue", [] {
    Cells cells;
    int rounds = rounds_for(cells, 0.001);

    for (int i = 0; i < 1200; i++)
        other_work<<<cells.grid / 2, Cells::block>>>(cells.data, 2 * rounds);
    launch_work(cells, 600, nullptr, rounds);
    cells.report("work", 600);
});

/* As a timing loop is. Between its waits the trace looks stuck, and must not be forced. */
static Scenario long_batches("batches", [] {
    constexpr int batches = 3, batch = 100;
    Cells cells;
    int rounds = rounds_for(cells, 0.012);

    for (int i = 0; i < batches; i++) {
        launch_work(cells, batch, nullptr, rounds);
        CHECK(cudaDeviceSynchronize());
    }
    cells.report("work", batches * batch);
});

/* For attaching to: until_stopped threads|capturing|graphs|allocating|silent-capture
 * It makes ./ready, works until ./stop exists, and says whether every kernel ran exactly once. */
#include <atomic>
#include <cstring>
#include <fcntl.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "../scenarios/scenario.h"

constexpr int blocks = 512, threads = 256, cell_count = blocks * threads, kernels_in_round = 20;

__global__ void add_one(unsigned *cells)
{
    count_slowly(cells, usual_rounds);
}

static std::atomic<bool> is_wrong;

static bool goes_on()
{
    return access("stop", F_OK) != 0;
}

static void say_ready()
{
    close(open("ready", O_WRONLY | O_CREAT, 0600));
}

/* A stream with counters of its own. Nothing here synchronises the device. */
struct Lane {
    Lane()
    {
        CHECK(cudaMalloc(&cells, cell_count * sizeof *cells));
        CHECK(cudaMemsetAsync(cells, 0, cell_count * sizeof *cells, stream));
        wait();
    }

    void launch() const
    {
        for (int i = 0; i < kernels_in_round; i++)
            add_one<<<blocks, threads, 0, stream>>>(cells);
        CHECK(cudaGetLastError());
    }

    void wait() const
    {
        CHECK(cudaStreamSynchronize(stream));
    }

    void run_round()
    {
        launch();
        wait();
        rounds++;
    }

    void replay(cudaGraphExec_t graph)
    {
        CHECK(cudaGraphLaunch(graph, stream));
        wait();
        rounds++;
    }

    ~Lane()
    {
        std::vector<unsigned> counts(cell_count);

        CHECK(cudaMemcpyAsync(counts.data(), cells, cell_count * sizeof *cells,
                              cudaMemcpyDeviceToHost, stream));
        wait();
        for (unsigned count : counts)
            if (count != rounds * kernels_in_round)
                is_wrong = true;
        CHECK(cudaFree(cells));
        CHECK(cudaStreamDestroy(stream));
    }

    cudaStream_t stream = new_stream();
    unsigned *cells, rounds = 0;
};

static void launch_from_threads()
{
    std::vector<std::thread> all;

    for (int i = 0; i < 4; i++)
        all.emplace_back([] {
            for (Lane lane; goes_on(); say_ready())
                lane.run_round();
        });
    for (std::thread &each : all)
        each.join();
}

/* A capture is open most of the time, in each mode in turn. Now and then the device is
 * synchronised, which lets the samplers start. */
static void capture_again_and_again()
{
    for (Lane lane; goes_on(); say_ready()) {
        cudaGraphExec_t graph = capture(lane.stream, cudaStreamCaptureMode(lane.rounds % 3), [&] {
            lane.launch();
            usleep(10000);
        });

        lane.replay(graph);
        CHECK(cudaGraphExecDestroy(graph));
        lane.run_round();
        if (lane.rounds % 16 == 0)
            CHECK(cudaDeviceSynchronize());
    }
}

static void replay_a_graph()
{
    Lane lane;
    cudaGraphExec_t graph =
        capture(lane.stream, cudaStreamCaptureModeGlobal, [&] { lane.launch(); });

    for (; goes_on(); say_ready()) {
        lane.replay(graph);
        CHECK(cudaDeviceSynchronize());
    }
}

static void allocate()
{
    for (; goes_on(); say_ready()) {
        Lane lane;
        void *pooled, *pinned;

        CHECK(cudaMallocAsync(&pooled, 1 << 20, lane.stream));
        CHECK(cudaMallocHost(&pinned, 1 << 20));
        lane.run_round();
        CHECK(cudaFreeAsync(pooled, lane.stream));
        CHECK(cudaFreeHost(pinned));
    }
}

/* One thread keeps a capture open throughout, and makes no call, while another launches. */
static void launch_beside_a_silent_capture()
{
    Lane captured, working;
    std::atomic<bool> is_open = false, may_end = false;
    cudaGraphExec_t graph;

    working.run_round();
    std::thread capturing([&] {
        graph = capture(captured.stream, cudaStreamCaptureModeThreadLocal, [&] {
            captured.launch();
            for (is_open = true; !may_end;)
                usleep(1000);
        });
    });
    while (!is_open)
        usleep(1000);
    for (; goes_on(); say_ready())
        working.run_round();
    may_end = true;
    capturing.join();
    captured.replay(graph);
}

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*run)();
    } ways[] = { { "threads", launch_from_threads },
                 { "capturing", capture_again_and_again },
                 { "graphs", replay_a_graph },
                 { "allocating", allocate },
                 { "silent-capture", launch_beside_a_silent_capture } };

    for (const auto &way : ways) {
        if (argc == 2 && std::strcmp(argv[1], way.name) == 0) {
            way.run();
            std::puts(is_wrong ? "wrong" : "correct");
            return is_wrong;
        }
    }
    return 2;
}

/* program.c: a program for the stand-in driver, which does the steps that its arguments name.
 * It ends by printing how many kernels it ran, with status 7. README.md lists the steps. */
#include <dlfcn.h>
#include <fcntl.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "collectors/record/attach.h"
#include "tests/collectors/standin/profiler.h"
#include "tests/collectors/standin/standin.h"
#include "tests/collectors/standin/waits.h"

#define OWN_STATUS    7
#define GRID          100
#define MAX_FUNCTIONS 256
#define MAX_THREADS   16
#define MAX_WORDS     64

#define CHECK(call) check(call, #call)

static _Thread_local CUcontext context;
static _Thread_local CUgraphExec graph;
static _Thread_local bool is_capturing;
static _Thread_local unsigned graph_nodes;
static _Atomic(CUmodule) module; /* the latest */
static atomic_ulong kernels_run;
static CUevent mark;
static _Thread_local uint64_t second_argument;
static _Thread_local bool is_packing;

static void run(char **steps);

static void check(CUresult result, const char *call)
{
    if (result != CUDA_SUCCESS) {
        fprintf(stderr, "program: %s gave %d\n", call, (int)result);
        exit(1);
    }
}

static long number(const char *word, long otherwise)
{
    return word ? strtol(word, NULL, 10) : otherwise;
}

static CUfunction function_named(const char *name)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static CUfunction functions[MAX_FUNCTIONS];
    size_t i = 0;

    pthread_mutex_lock(&mutex);
    while (i < MAX_FUNCTIONS - 1 && functions[i] && strcmp(functions[i]->name, name) != 0)
        i++;
    if (!functions[i])
        CHECK(cuModuleGetFunction(&functions[i], module, name));
    pthread_mutex_unlock(&mutex);
    return functions[i];
}

static CUresult launch_one(const char *name, unsigned grid, unsigned block, uint64_t duration_ns)
{
    /* Enough for any kernel of the tests' cubins. */
    uint64_t values[] = { duration_ns, second_argument, 0, 0 };
    void *list[] = { &values[0], &values[1], &values[2], &values[3] };
    void *extra[] = { CU_LAUNCH_PARAM_BUFFER_POINTER, values, CU_LAUNCH_PARAM_BUFFER_SIZE,
                      &(size_t){ sizeof values }, CU_LAUNCH_PARAM_END };
    CUresult result = cuLaunchKernel(function_named(name), grid, 1, 1, block, 1, 1, 0, NULL,
                                     is_packing ? NULL : list, is_packing ? extra : NULL);

    if (result == CUDA_SUCCESS && is_capturing)
        graph_nodes++;
    else if (result == CUDA_SUCCESS)
        kernels_run++;
    return result;
}

static void start(char **words)
{
    CUmodule loaded;

    CHECK(cuInit(0));
    CHECK(cuCtxCreate_v4(&context, NULL, 0, (CUdevice)number(words[0], 0)));
    CHECK(cuModuleLoad(&loaded, STANDIN_CUBIN));
    module = loaded;
}

static void replace_module(char **words)
{
    CUmodule loaded;

    CHECK(cuModuleUnload(module));
    CHECK(cuModuleLoad(&loaded, words[0]));
    module = loaded;
}

static void launch(char **words)
{
    for (long i = number(words[1], 1); i > 0; i--)
        CHECK(launch_one(words[0], GRID, 128, (uint64_t)number(words[2], 100) * CLOCK_US));
}

static void launch_shapes(char **words)
{
    static unsigned grid = GRID;
    uint64_t duration_ns = (uint64_t)number(words[2], 1) * CLOCK_US;
    unsigned block = (unsigned)number(words[3], 128);

    for (long i = number(words[1], 1); i > 0; i--)
        CHECK(launch_one(words[0], ++grid, block, duration_ns));
}

static void set_argument(char **words)
{
    second_argument = (uint64_t)number(words[0], 0);
    is_packing = words[0] && words[1];
}

static void set_node(char **words)
{
    CUDA_KERNEL_NODE_PARAMS params = { .func = words[0] ? function_named(words[0]) : NULL };

    CHECK(cuGraphExecKernelNodeSetParams(graph, NULL, &params));
}

static void launch_too_large(char **words)
{
    printf("error %d\n", (int)launch_one(words[0], GRID, 2048, CLOCK_US));
}

static void launch_waiting(char **words)
{
    CHECK(launch_one(words[0], GRID, 128, STANDIN_UNTIL_RELEASED));
}

static void release(char **words)
{
    CHECK(cuStreamWriteValue32(NULL, 0, 1, 0));
}

static void clear(char **words)
{
    CHECK(cuMemsetD8(0, 0, (size_t)number(words[0], 1000)));
}

static void fetch(char **words)
{
    CHECK(cuMemcpyDtoH(NULL, 0, (size_t)number(words[0], 1000)));
}

static void allocate(char **words)
{
    CHECK(cuMemAlloc(&(CUdeviceptr){ 0 }, 1));
}

static void deallocate(char **words)
{
    CHECK(cuMemFree(0));
}

static void synchronise(char **words)
{
    CHECK(cuCtxSynchronize());
}

static void synchronise_stream(char **words)
{
    CHECK(cuStreamSynchronize(NULL));
}

static void compile(char **words)
{
    CHECK(standin_compile(words[0]));
}

static void wait_in(char **words)
{
    waits_run(words[0], words[1]);
}

static void destroy(char **words)
{
    CHECK(cuCtxDestroy(context));
}

static void begin_capture(char **words)
{
    CHECK(cuStreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_GLOBAL));
    is_capturing = true;
    graph_nodes = 0;
}

static void end_capture(char **words)
{
    CUgraph captured;

    is_capturing = false;
    CHECK(cuStreamEndCapture(NULL, &captured));
    CHECK(cuGraphInstantiate(&graph, captured, 0));
}

static void launch_graph(char **words)
{
    for (long i = number(words[0], 1); i > 0; i--) {
        CHECK(cuGraphLaunch(graph, NULL));
        kernels_run += graph_nodes;
    }
}

static void push(char **words)
{
    nvtxRangePushA(words[0]);
}

static void push_wide(char **words)
{
    wchar_t name[64];

    swprintf(name, sizeof name / sizeof *name, L"%s", words[0]);
    nvtxRangePushW(name);
}

static void push_registered(char **words)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("domain");
    nvtxEventAttributes_t event = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(domain, words[0]),
    };

    nvtxDomainRangePushEx(domain, &event);
}

static void pop_domain(char **words)
{
    nvtxDomainRangePop(nvtxDomainCreateA("domain"));
}

static void pop(char **words)
{
    nvtxRangePop();
}

/* Any thread may end it, by its number. */
static _Atomic nvtxRangeId_t started[MAX_THREADS];

static void start_range(char **words)
{
    started[number(words[1], 0) % MAX_THREADS] = nvtxRangeStartA(words[0]);
}

static void end_range(char **words)
{
    nvtxRangeEnd(started[number(words[0], 0) % MAX_THREADS]);
}

static void name_thread(char **words)
{
    pthread_setname_np(pthread_self(), words[0]);
}

static void start_profiling(char **words)
{
    CHECK(cuProfilerStart());
}

static void stop_profiling(char **words)
{
    CHECK(cuProfilerStop());
}

static void pause_for(char **words)
{
    uint64_t until_ns = clock_wall_ns() + (uint64_t)number(words[0], 1) * CLOCK_MS;

    while (clock_wall_ns() < until_ns)
        clock_sleep_ns(CLOCK_MS);
}

static void say(char **words)
{
    printf("%s %lu %llu\n", words[0], kernels_run, (unsigned long long)clock_wall_ns());
}

static void await_file(char **words)
{
    while (access(words[0], F_OK) != 0)
        clock_sleep_ns(CLOCK_MS);
}

static void make_file(char **words)
{
    close(open(words[0], O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

static void repeat(char **words)
{
    for (long i = number(words[0], 1); i > 0; i--)
        run(words + 1);
}

static void repeat_until_file(char **words)
{
    while (access(words[0], F_OK) != 0)
        run(words + 1);
}

static struct thread {
    pthread_t id;
    CUcontext context;
    char *steps[MAX_WORDS];
} threads[MAX_THREADS];
static size_t thread_count;

static void *run_thread(void *argument)
{
    struct thread *thread = argument;

    context = thread->context;
    CHECK(cuCtxPushCurrent(context));
    run(thread->steps);
    return NULL;
}

static void start_thread(char **words)
{
    struct thread *thread = &threads[thread_count++ % MAX_THREADS];

    *thread = (struct thread){ .context = context };
    for (size_t i = 0; words[i]; i++)
        thread->steps[i] = strdup(words[i]);
    if (pthread_create(&thread->id, NULL, run_thread, thread) != 0)
        exit(1);
}

static void join_threads(char **words)
{
    while (thread_count > 0)
        pthread_join(threads[--thread_count].id, NULL);
}

/* As the thread that `warptop attach` starts. */
static void attach(char **words)
{
    void *library = dlopen(words[0], RTLD_NOW);
    attach_entry *entry = library ? (attach_entry *)dlsym(library, ATTACH_ENTRY) : NULL;
    struct attach_request request = { 0 };

    snprintf(request.folder, sizeof request.folder, "%s", words[1]);

    const char *refusal = entry ? entry(&request) : dlerror();
    if (refusal)
        printf("refused: %s\n", refusal);
}

static void cancel_self(char **words)
{
    pthread_cancel(pthread_self());
}

static void fork_child(char **words)
{
    int status;

    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        run(words);
        exit(0);
    }
    waitpid(child, &status, 0);
    printf("child %d\n", status);
}

static void execute(char **words)
{
    fflush(stdout);
    execv("/proc/self/exe", words - 1);
    exit(1);
}

/* As a daemon does, whatever was there before. */
static void fill_descriptors(char **words)
{
    int file = open(words[0], O_WRONLY | O_CREAT | O_APPEND, 0600);

    for (int fd = (int)number(words[1], 0); fd <= number(words[2], 0); fd++)
        dup2(file, fd);
}

static void list_descriptors(char **words)
{
    printf("open");
    for (int fd = 0; fd < 64; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf(" %d", fd);
    printf("\n");
}

static void leave(int signal)
{
    exit(OWN_STATUS); /* NOLINT(bugprone-signal-handler): many programs do */
}

static void exit_at_once(char **words)
{
    printf("ran %lu\n", kernels_run);
    _exit(OWN_STATUS);
}

static void kill_self(char **words)
{
    raise(SIGKILL);
}

static void profile(char **words)
{
    profiler_start();
    run(words);
    printf("profiled %lu\n", profiler_stop());
}

static void time_steps(char **words)
{
    CUevent begun, ended;
    float ms;

    CHECK(cuEventCreate(&begun, 0));
    CHECK(cuEventCreate(&ended, 0));

    uint64_t began_ns = clock_wall_ns();
    CHECK(cuEventRecord(begun, NULL));
    run(words);
    CHECK(cuEventRecord(ended, NULL));
    CHECK(cuCtxSynchronize());
    CHECK(cuEventElapsedTime(&ms, begun, ended));
    printf("timed %.3f of %.3f\n", ms, (double)(clock_wall_ns() - began_ns) / CLOCK_MS);
}

static void queue_host_function(char **words)
{
    CHECK(cuLaunchHostFunc(NULL, NULL, &(uint64_t){ (uint64_t)number(words[0], 1) * CLOCK_MS }));
}

static void record_mark(char **words)
{
    CHECK(cuEventCreate(&mark, 0));
    CHECK(cuEventRecord(mark, NULL));
}

static void follow_mark(char **words)
{
    CHECK(cuStreamWaitEvent(NULL, mark, 0));
}

static void exit_on_signal(char **words)
{
    signal((int)number(words[0], SIGINT), leave);
}

static const struct {
    const char *name;
    void (*take)(char **words);
} table[] = {
    { "start", start },
    { "replace", replace_module },
    { "launch", launch },
    { "shapes", launch_shapes },
    { "argument", set_argument },
    { "set-node", set_node },
    { "too-large", launch_too_large },
    { "waiting", launch_waiting },
    { "release", release },
    { "memset", clear },
    { "host-function", queue_host_function },
    { "mark", record_mark },
    { "after-mark", follow_mark },
    { "fetch", fetch },
    { "alloc", allocate },
    { "free", deallocate },
    { "sync", synchronise },
    { "stream-sync", synchronise_stream },
    { "compile", compile },
    { "wait-in", wait_in },
    { "destroy", destroy },
    { "capture", begin_capture },
    { "end-capture", end_capture },
    { "graph", launch_graph },
    { "push", push },
    { "push-wide", push_wide },
    { "push-registered", push_registered },
    { "pop", pop },
    { "pop-domain", pop_domain },
    { "range-start", start_range },
    { "range-end", end_range },
    { "name", name_thread },
    { "profiler-start", start_profiling },
    { "profiler-stop", stop_profiling },
    { "sleep", pause_for },
    { "say", say },
    { "await", await_file },
    { "touch", make_file },
    { "repeat", repeat },
    { "until", repeat_until_file },
    { "thread", start_thread },
    { "join", join_threads },
    { "attach", attach },
    { "cancel", cancel_self },
    { "fork", fork_child },
    { "exec", execute },
    { "fill", fill_descriptors },
    { "descriptors", list_descriptors },
    { "exit-on", exit_on_signal },
    { "_exit", exit_at_once },
    { "kill", kill_self },
    { "profile", profile },
    { "time", time_steps },
};

/* Splits at spaces. Parentheses make one word of what they hold, and the outermost are dropped. */
static void split(char *text, char *words[MAX_WORDS])
{
    for (size_t count = 0; *(text += strspn(text, " ")) && count < MAX_WORDS - 1; count++) {
        int depth = *text == '(';

        words[count] = text += depth;
        while (*text && (depth ? (depth += (*text == '(') - (*text == ')')) > 0 : *text != ' '))
            text++;
        if (*text)
            *text++ = '\0';
    }
}

static void run(char **steps)
{
    for (; *steps; steps++) {
        char text[4096], *words[MAX_WORDS] = { 0 };
        size_t i = 0;

        snprintf(text, sizeof text, "%s", *steps);
        split(text, words);
        while (i < sizeof table / sizeof *table && (!words[0] || strcmp(table[i].name, words[0])))
            i++;
        if (i == sizeof table / sizeof *table) {
            fprintf(stderr, "program: there is no step \"%s\"\n", *steps);
            exit(2);
        }
        table[i].take(words + 1);
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    run(argv + 1);
    printf("ran %lu\n", kernels_run);
    return OWN_STATUS;
}

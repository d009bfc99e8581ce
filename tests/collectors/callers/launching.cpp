// Launches on the stand-in from native code. The names in at,
// torch and thrust stand for those libraries' frames.
#include <alloca.h>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#define OUTLINED __attribute__((noinline))
#define INLINED  inline __attribute__((always_inline))

extern "C" {
int cuInit(unsigned);
int cuCtxCreate_v4(void **, void *, unsigned, int);
int cuCtxSetCurrent(void *);
int cuModuleLoad(void **, const char *);
int cuModuleGetFunction(void **, void *, const char *);
int cuLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   void *, void **, void **);
int cuCtxSynchronize();
}

static void *context, *module;
static volatile int after; // keeps a call from being its function's last act

extern "C" OUTLINED void cudaLaunchKernel(const char *name)
{
    static const char *latest = "";
    static void *function;
    uint64_t duration_ns = getenv("SLOW") && strstr(name, getenv("SLOW")) ? 1500000000 : 1000;
    void *arguments[] = { &duration_ns };

    if (strcmp(name, latest) != 0)
        cuModuleGetFunction(&function, module, latest = name);
    cuLaunchKernel(function, 100, 1, 1, 128, 1, 1, 0, nullptr, arguments, nullptr);
}

#define LAUNCH(name) (cudaLaunchKernel(name), (void)(after = 1))

// As nvcc writes a kernel's host side.
OUTLINED void saxpy(float)
{
    LAUNCH("_Z5saxpyf");
}

// And a template's.
static OUTLINED void __device_stub__Z4flipILi0EEvv()
{
    LAUNCH("flip");
}
template <int pad> static INLINED void flip()
{
    __device_stub__Z4flipILi0EEvv(), after = 1;
}

namespace thrust
{
template <int depth> OUTLINED long sort()
{
    if constexpr (depth > 0)
        sort<depth - 1>(), after = 1;
    else
        LAUNCH("library");
    return after;
}
} // namespace thrust

namespace at::_ops
{
struct add__Tensor {
    OUTLINED static void redispatch()
    {
        LAUNCH("elementwise");
    }
    OUTLINED static void call()
    {
        redispatch(), after = 1;
    }
};
struct mm {
    OUTLINED static void call(const char *name)
    {
        LAUNCH(name);
    }
};
struct linear {
    OUTLINED static void call()
    {
        mm::call("gemm"), after = 1;
    }
};
} // namespace at::_ops

namespace torch::autograd::generated
{
struct AddmmBackward0 {
    OUTLINED static void apply()
    {
        at::_ops::mm::call("gemm_backward"), after = 1;
    }
};
} // namespace torch::autograd::generated

namespace solver
{
static INLINED void smooth()
{
    LAUNCH("inlined"); // in smooth
}

OUTLINED void step(int size)
{
    alignas(128) volatile char aligned[128];
    volatile char *grown = static_cast<char *>(alloca(size));

    aligned[0] = grown[0] = 1;
    smooth();                     // in step
    saxpy(aligned[0]), after = 1; // the kernel's call
    flip<0>();                    // the template's call
    thrust::sort<2>(), after = 1; // the library's call
}
} // namespace solver

// Nothing but their stacks tells these lines' launches apart.
static OUTLINED void take_turns()
{
    for (int i = 0; i < 400; i++) {
        LAUNCH("turns"); // every time
        if (i % 4 != 3)
            LAUNCH("turns"); // three times in four
    }
    for (int i = 0; i < 1000; i++)
        LAUNCH("turns"); // the next loop
    for (int i = 0; i < 1000; i++)
        LAUNCH("turns"); // the last loop
}

static void on_own_stack()
{
    LAUNCH("coroutine"); // in the coroutine
}

static void coroutine()
{
    static char stack[1 << 18];
    ucontext_t caller, callee;

    getcontext(&callee);
    callee.uc_stack = { stack, 0, sizeof stack };
    callee.uc_link = &caller;
    makecontext(&callee, on_own_stack, 0);
    swapcontext(&caller, &callee);
}

#ifdef __x86_64__
// Its unwind information puts its caller's frame a gigabyte away.
extern "C" void lying(void (*)());
asm(".text; .type lying, @function; lying: .cfi_startproc; push %rax;"
    ".cfi_def_cfa_offset 0x40000000; call *%rdi; pop %rax; ret; .cfi_endproc;"
    ".size lying, .-lying");

static void bad_frames()
{
    static const unsigned char calls_argument[] = { 0x50, 0xff, 0xd7, 0x58, 0xc3 };
    void *code = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    lying([] { LAUNCH("past_wrong_rule"); });
    memcpy(code, calls_argument, sizeof calls_argument);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    reinterpret_cast<void (*)(void (*)())>(code)([] { LAUNCH("past_jit"); });
}
#else
static void bad_frames()
{
    LAUNCH("past_wrong_rule");
    LAUNCH("past_jit");
}
#endif

// One thread holds the loader's lock until another has launched.
static int hold_loader(dl_phdr_info *, size_t, void *)
{
    pthread_t thread;
    auto run = [](void *) -> void * {
        cuCtxSetCurrent(context);
        LAUNCH("beside_loader"); // beside the loader
        return nullptr;
    };

    pthread_create(&thread, nullptr, run, nullptr);
    pthread_join(thread, nullptr);
    return 1;
}

// With an argument, that library is loaded while CUDA starts.
int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : nullptr;

    cuInit(0);
    if (library)
        dlclose(library);
    cuCtxCreate_v4(&context, nullptr, 0, 0);
    cuModuleLoad(&module, getenv("CUBIN"));
    solver::step(argc * 16);  // in main
    at::_ops::linear::call(); // the layer
    at::_ops::add__Tensor::call();
    torch::autograd::generated::AddmmBackward0::apply();
    take_turns();
    coroutine();
    bad_frames();
    dl_iterate_phdr(hold_loader, nullptr);
    return cuCtxSynchronize();
}

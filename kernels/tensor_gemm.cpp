/* A healthy library kernel: a half-precision GEMM from cuBLAS. Such kernels take most of an SM's
 * registers and shared memory for one block, and park warps at barriers. Judge them by the tensor
 * pipe.
 *
 * The fast kernels load 16 bytes at a time. If columns are an odd number of halves apart, cuBLAS
 * has to pick a slow one, and padding mends that.
 *
 * cuBLAS is loaded only when these samples run, so the others work without it. */
#include "harness/sample.h"

#include <cublas_v2.h>
#include <dlfcn.h>
#include <string>

constexpr int SIZE = 4096;
constexpr size_t ELEMENTS = size_t{ SIZE } * SIZE;

/* In C++ the header overloads cublasGemmEx, so the type of the exported one must be spelt out. */
using GemmEx = cublasStatus_t (*)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                  int, const void *, const void *, cudaDataType, int, const void *,
                                  cudaDataType, int, const void *, void *, cudaDataType, int,
                                  cublasComputeType_t, cublasGemmAlgo_t);

#define CUBLAS(function, type)                                                                     \
    reinterpret_cast<decltype(static_cast<type>(function))>(cublas_symbol(#function))

static void *cublas_symbol(const char *name)
{
    static const std::string file = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
    static void *library = dlopen(file.c_str(), RTLD_NOW);
    void *symbol = library ? dlsym(library, name) : nullptr;

    if (!symbol)
        fail("this sample needs cuBLAS: %s.\n  Add the folder that holds %s to LD_LIBRARY_PATH.",
             dlerror(), file.c_str());
    return symbol;
}

static void require_cublas(cublasStatus_t status, const char *action)
{
    if (status != CUBLAS_STATUS_SUCCESS)
        fail("cuBLAS cannot %s: status %d.", action, status);
}

/* The product of a matrix's transpose and itself: element (i, j) is column i times column j. */
static float expected(size_t element, size_t pitch)
{
    float sum = 0;

    for (size_t k = 0; k < SIZE; k++)
        sum += input_at(element % SIZE * pitch + k) * input_at(element / SIZE * pitch + k);
    return sum;
}

static Sample *prepare(int pitch)
{
    auto create = CUBLAS(cublasCreate_v2, decltype(&cublasCreate_v2));
    auto set_stream = CUBLAS(cublasSetStream_v2, decltype(&cublasSetStream_v2));
    auto gemm = CUBLAS(cublasGemmEx, GemmEx);
    const void *matrix = device_half_input(size_t{ SIZE } * pitch);
    float *product = device_array<float>(ELEMENTS);
    cublasHandle_t handle;

    require_cublas(create(&handle), "start");
    auto launch = [=](cudaStream_t stream) {
        const float one = 1, zero = 0;

        require_cublas(set_stream(handle, stream), "use the stream");
        require_cublas(gemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, SIZE, SIZE, SIZE, &one, matrix,
                            CUDA_R_16F, pitch, matrix, CUDA_R_16F, pitch, &zero, product,
                            CUDA_R_32F, SIZE, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
                       "multiply");
    };

    return make_sample(launch, [=] {
        return spot_check(product, ELEMENTS, [=](size_t at) { return expected(at, pitch); });
    });
}

static Listing healthy("tensor-gemm", "Healthy: a tensor-core GEMM from cuBLAS",
                       [] { return prepare(SIZE); });
static Listing slow("slow-library-path",
                    "The same GEMM, with columns an odd number of halves apart",
                    [] { return prepare(SIZE + 1); });
static Listing mended("slow-library-path-mended",
                      "The same, with columns padded to a multiple of 128 bytes",
                      [] { return prepare(SIZE + 64); });

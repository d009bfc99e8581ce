#include "collectors/cupti/primer.h"

#include <string.h>

#include "collectors/cupti/api.h"

#define NAME "warptop_primer"

/* The module stays until its context ends, so that no code of the program's gets its address. */
bool primer_launch(void)
{
    static const char ptx[] = ".version 6.3\n.target sm_70\n.address_size 64\n"
                              ".visible .entry " NAME "()\n{\nret;\n}\n";
    CUmodule module;
    CUfunction function;

    return api.cuModuleLoadData(&module, ptx) == CUDA_SUCCESS &&
           api.cuModuleGetFunction(&function, module, NAME) == CUDA_SUCCESS &&
           api.cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL) == CUDA_SUCCESS &&
           api.cuCtxSynchronize() == CUDA_SUCCESS;
}

bool primer_is_named(const char *name)
{
    return name && strcmp(name, NAME) == 0;
}

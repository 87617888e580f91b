/* Hooks on the registration and launch calls that nvcc generates, which record names for names.h
 * and refresh textures for bindings.h. The launch calls of CUDA 1 to 9 follow. */
#ifndef CUPORT_LAUNCHES_H
#define CUPORT_LAUNCHES_H

extern "C" {
void cuportRealVar(void **, char *, char *, const char *, int, size_t, int,
                   int) asm("__cudaRegisterVar");
void cuportRealFunction(void **, const char *, char *, const char *, int, void *, void *, void *,
                        void *, int *) asm("__cudaRegisterFunction");

static inline void cuportRemember(const char *symbol, const void *address)
{
    const CuportName name = {symbol, address, cuportNames};
    cuportNames = new CuportName(name);
}

__attribute__((weak)) void cuportRegisterVar(void **module, char *variable, char *other,
                                             const char *symbol, int external, size_t size,
                                             int constant, int global)
{
    cuportRemember(symbol, variable);
    cuportRealVar(module, variable, other, symbol, external, size, constant, global);
}

__attribute__((weak)) void cuportRegisterFunction(void **module, const char *stub, char *other,
                                                  const char *symbol, int limit, void *a, void *b,
                                                  void *c, void *d, int *e)
{
    cuportRemember(symbol, stub);
    cuportRealFunction(module, stub, other, symbol, limit, a, b, c, d, e);
}

unsigned cuportRealPush(dim3, dim3, size_t, cudaStream_t) asm("__cudaPushCallConfiguration");

__attribute__((weak)) unsigned cuportPush(dim3 grid, dim3 block, size_t shared, cudaStream_t stream)
{
    if (cuportBeforeLaunch)
        cuportBeforeLaunch();
    return cuportRealPush(grid, block, shared, stream);
}

/* Tells the emulator the sizes of the next launch's arguments. */
__attribute__((weak)) void cuportArgumentSizes(const size_t *sizes, size_t count);
}

#pragma redefine_extname __cudaRegisterVar cuportRegisterVar
#pragma redefine_extname __cudaRegisterFunction cuportRegisterFunction
#pragma redefine_extname __cudaPushCallConfiguration cuportPush

#define CUPORT_LAUNCHER(name, real)                                                                \
    template <class Kernel>                                                                        \
    static inline cudaError_t name(Kernel *kernel, dim3 grid, dim3 block, void **arguments,        \
                                   size_t shared = 0, cudaStream_t stream = 0)                     \
    {                                                                                              \
        if (cuportBeforeLaunch)                                                                    \
            cuportBeforeLaunch();                                                                  \
        return real((const void *)kernel, grid, block, arguments, shared, stream);                 \
    }
CUPORT_LAUNCHER(cuportLaunchKernel, cudaLaunchKernel)
CUPORT_LAUNCHER(cuportLaunchCooperativeKernel, cudaLaunchCooperativeKernel)
#undef cudaLaunchKernel
#undef cudaLaunchCooperativeKernel
#define cudaLaunchKernel cuportLaunchKernel
#define cudaLaunchCooperativeKernel cuportLaunchCooperativeKernel

struct CuportLaunch {
    unsigned grid[3], block[3];
    size_t shared;
    cudaStream_t stream;
    bool configured;
    /* The bytes of the arguments, and for each byte the size of the one that starts there. */
    char bytes[4096];
    unsigned short sizes[4096];
};

inline CuportLaunch &cuportLaunch()
{
    static __thread CuportLaunch launch;
    return launch;
}

inline cudaError_t cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0,
                                     cudaStream_t stream = 0)
{
    const CuportLaunch fresh = {
        {grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared, stream, true, {0}, {0}};
    cuportLaunch() = fresh;
    return cudaSuccess;
}

inline cudaError_t cudaSetupArgument(const void *value, size_t size, size_t offset)
{
    CuportLaunch &launch = cuportLaunch();
    if (offset >= sizeof launch.bytes || size > sizeof launch.bytes - offset)
        return cudaErrorInvalidValue;
    memcpy(launch.bytes + offset, value, size);
    launch.sizes[offset] = size;
    return cudaSuccess;
}

template <class T>
cudaError_t cudaSetupArgument(T value, size_t offset)
{
    return cudaSetupArgument(&value, sizeof value, offset);
}

template <class Kernel>
cudaError_t cudaLaunch(Kernel *kernel)
{
    CuportLaunch &launch = cuportLaunch();
    if (!launch.configured)
        return cudaErrorMissingConfiguration;
    launch.configured = false;
    void *arguments[sizeof launch.bytes];
    size_t sizes[sizeof launch.bytes], count = 0;
    for (size_t offset = 0; offset < sizeof launch.bytes; offset++)
        if (launch.sizes[offset])
            arguments[count] = launch.bytes + offset, sizes[count++] = launch.sizes[offset];
    if (cuportArgumentSizes)
        cuportArgumentSizes(sizes, count);
    const unsigned *grid = launch.grid, *block = launch.block;
    return cudaLaunchKernel(cuportNamed((const void *)kernel), dim3(grid[0], grid[1], grid[2]),
                            dim3(block[0], block[1], block[2]), arguments, launch.shared,
                            launch.stream);
}

#endif

// An allocation fails. It fails in the twin too, which looks.
#include "../twin.h"

void program(bool mended)
{
    void *memory;
    const size_t size = (size_t)1 << 40;
    if (mended && cudaMalloc(&memory, size) == cudaSuccess)
        exit(1);
    if (!mended)
        cudaMalloc(&memory, //~ unchecked-error: it asks for 1099511627776 bytes
                   size);
    cudaStreamDestroy((cudaStream_t)12345); // This fails too, but cannot change a result.
}

// An allocation is taken for a symbol.
#include "../twin.h"

__constant__ int limit;

void program(bool mended)
{
    int host = 1, *device;
    cudaMalloc(&device, 4); //~ allocated here
    const void *symbol = mended ? &limit : device;
    cudaMemcpyToSymbol(symbol, &host, 4); //~ invalid-symbol: a device allocation
}

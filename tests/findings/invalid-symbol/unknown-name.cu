// No variable has this name.
#include "../twin.h"

__device__ int total;

void program(bool mended)
{
    int host;
    const void *symbol = mended ? (void *)&total : "sum";
    cudaMemcpyFromSymbol(&host, symbol, 4); //~ invalid-symbol: `cudaMemcpyFromSymbol`
}

// The variable lacks its `__device__`.
#include "../twin.h"

__device__ int marked;
int unmarked;

void program(bool mended)
{
    void *address;
    cudaGetSymbolAddress(&address, mended ? marked : unmarked); //~ invalid-symbol: static data
}

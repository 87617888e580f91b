// The host reads pinned memory that it has given back.
#include "../twin.h"

void program(bool mended)
{
    int *pinned;
    cudaMallocHost(&pinned, 64); //~ allocated here
    if (!mended)
        cudaFreeHost(pinned); //~ freed here
    printf("%d\n", pinned[2]); //~ use-after-free: host code accessed offset 8
}

// One kernel frees what the next one uses.
#include "../twin.h"

__device__ int *list;

__global__ void make(bool keep)
{
    list = (int *)malloc(40); //~ allocated here
    if (!keep)
        free(list); //~ freed here
}

__global__ void use()
{
    list[3] = 1; //~ use-after-free: offset 12
}

void program(bool mended)
{
    make<<<1, 1>>>(mended);
    use<<<1, 1>>>();
}

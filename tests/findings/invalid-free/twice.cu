// The same pointer is freed twice.
#include "../twin.h"

void program(bool mended)
{
    int *values;
    cudaMalloc(&values, 64); //~ allocated here
    cudaFree(values); //~ freed here
    cudaFree(mended ? NULL : values); //~ invalid-free: freed before
}

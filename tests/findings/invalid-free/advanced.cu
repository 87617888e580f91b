// The pointer has moved on.
#include "../twin.h"

void program(bool mended)
{
    int *values;
    cudaMalloc(&values, 64); //~ allocated here
    cudaFree(values + !mended); //~ invalid-free: offset 4
}

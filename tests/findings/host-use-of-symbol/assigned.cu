// Host code assigns to a device variable.
#include "../twin.h"

__device__ float gain;
__global__ void amplify(float *x) { *x = gain; }

void program(bool mended)
{
    float *x, value = 2.5f;
    cudaMalloc(&x, 4);
    if (mended)
        cudaMemcpyToSymbol(gain, &value, 4);
    else
        gain = value; //~ host-use-of-symbol: writes the device variable `gain`
    amplify<<<1, 1>>>(x); //~ help: cudaMemcpyToSymbol
}

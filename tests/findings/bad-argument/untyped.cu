#include "../twin.h"

__global__ void scale(float *pixels, size_t count, float gain, int shift)
{
    if (threadIdx.x < count)
        pixels[threadIdx.x] = pixels[threadIdx.x] * gain + shift;
}

void program(bool)
{
    float *pixels = zeros<float>(32), gains[2] = {1.5f, 2};
    double wide = 1.5;
    size_t count = 4, small = 3;
    int narrow = 4;
    void *arguments[] = {&pixels, &count, bug() == 0 ? (void *)&wide : gains, &small};
    cudaLaunchKernel((void *)scale, 1, 32, arguments, 0, 0); //~ bad-argument: argument 3 of `scale` has 8 bytes, but the kernel takes 4
    arguments[2] = gains, arguments[1] = bug() == 1 ? (void *)&narrow : &count;
    cudaLaunchKernel((void *)scale, 1, 32, arguments, 0, 0); //~ bad-argument: argument 2 of `scale` has 4 bytes

    cudaConfigureCall(1, 32);
    cudaSetupArgument(pixels, 0), cudaSetupArgument(count, 8), cudaSetupArgument(1, 24);
    bug() == 2 ? cudaSetupArgument(1.5, 16) : cudaSetupArgument(1.5f, 16);
    cudaLaunch(scale); //~ bad-argument: argument 3
}

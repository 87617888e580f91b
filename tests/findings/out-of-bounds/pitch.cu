// A pitch is taken for a count of elements.
#include "../twin.h"

__global__ void fill(float *image, size_t step)
{
    image[blockIdx.x * step + threadIdx.x] = 1; //~ out-of-bounds: past the end
} //~ help: the pitch, 512, is in bytes

void program(bool mended)
{
    float *image;
    size_t pitch;
    cudaMallocPitch(&image, &pitch, 200, 20);
    fill<<<20, 50>>>(image, mended ? pitch / 4 : pitch);
}

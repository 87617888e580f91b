// Layered, cube and 16-bit textures, and a surface.
#include "../arrays.h"

texture<float, cudaTextureType2DLayered> layers;
texture<float, cudaTextureTypeCubemap> sky;
texture<float, 2> narrow;
surface<void, 2> canvas;

__global__ void lookAround(float *out)
{
    float x = threadIdx.x * 0.7f - 2;
    out[threadIdx.x] = tex2DLayered(layers, x, 1.2f, threadIdx.x) + texCubemap(sky, x, 0.9f - threadIdx.x % 3, 0.4f);
}

__global__ void paint()
{
    float old;
    surf2Dread(&old, canvas, threadIdx.x * 4, 1);
    surf2Dwrite(old + tex2D(narrow, threadIdx.x, 1), canvas, threadIdx.x * 4, 0);
}

cudaArray *filled(cudaChannelFormatDesc format, int depth, int flags)
{
    cudaArray *array;
    cudaMemcpy3DParms copy = {};
    cudaMalloc3DArray(&array, &format, make_cudaExtent(4, 4, depth), flags);
    copy.srcPtr = make_cudaPitchedPtr(numbers<float>(96), format.x / 2, 4, 4);
    copy.dstArray = array;
    copy.extent = make_cudaExtent(4, 4, depth ? depth : 1);
    copy.kind = cudaMemcpyDeviceToDevice;
    cudaMemcpy3D(&copy);
    return array;
}

int main()
{
    cudaChannelFormatDesc single = cudaCreateChannelDesc<float>(), half = cudaCreateChannelDescHalf();
    cudaBindTextureToArray(layers, filled(single, 3, cudaArrayLayered), single);
    cudaBindTextureToArray(sky, filled(single, 6, cudaArrayCubemap), single);
    cudaBindTextureToArray(narrow, filled(half, 0, 0), half);
    cudaBindSurfaceToArray(canvas, filled(single, 0, cudaArraySurfaceLoadStore));
    lookAround<<<1, 8>>>(numbers<float>(8));
    paint<<<1, 4>>>();
    return finished();
}

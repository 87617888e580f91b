// Instructions and calls that few programs use.
#include <cuda_fp16.h>
#include <stdio.h>

texture<float, 2> plane;
texture<int, cudaTextureTypeCubemapLayered> cubes;

__global__ void addHalves(__half *one, __half2 *two)
{
    atomicAdd(one, __float2half(0.25f));
    atomicAdd(two, __floats2half2_rn(1, -0.5f));
}

__device__ __noinline__ int reversed(int count, int which)
{
    int *const values = (int *)alloca(count * sizeof(int)), *const more =
                                                                (int *)alloca(count * sizeof(int));
    for (int i = 0; i < count; i++)
        values[i] = i * i;
    for (int i = 0; i < count; i++)
        more[i] = values[count - 1 - i];
    return more[which];
}

__global__ void onTheStack(int *out, int count)
{
    out[threadIdx.x] = reversed(count + threadIdx.x, 1) + reversed(count, threadIdx.x);
}

__global__ void number(int *out)
{
    long id;
    asm("mov.u64 %0, %%gridid;" : "=l"(id));
    *out = id;
}

__global__ void gather(float4 *out)
{
    out[threadIdx.x] = tex2Dgather(plane, 0.8f * threadIdx.x - 0.6f, 0.3f + 0.7f * threadIdx.x);
}

__global__ void lookAround(int *out)
{
    out[threadIdx.x] =
        texCubemapLayered(cubes, threadIdx.x % 2 ? -1 : 0.3f, 0.6f, -0.2f, threadIdx.x / 2);
}

static cudaArray *filled(cudaChannelFormatDesc format, void *values, cudaExtent size,
                         unsigned flags)
{
    cudaMemcpy3DParms copy = {0};
    cudaMalloc3DArray(&copy.dstArray, &format, size, flags);
    copy.srcPtr = make_cudaPitchedPtr(values, 4 * size.width, size.width, size.height);
    copy.extent = make_cudaExtent(size.width, size.height, size.depth ? size.depth : 1);
    copy.kind = cudaMemcpyHostToDevice;
    cudaMemcpy3D(&copy);
    return copy.dstArray;
}

int main()
{
    int *out, wholes[48];
    float floats[16];
    cudaMallocManaged(&out, 256), memset(out, 0, 256);
    addHalves<<<2, 20>>>((__half *)out, (__half2 *)out + 1), cudaThreadSynchronize();
    printf("halves %08x %08x\n", out[0], out[1]);
    onTheStack<<<1, 3>>>(out, 5), cudaThreadSynchronize();
    printf("alloca %d %d %d\n", out[0], out[1], out[2]);
    number<<<1, 1>>>(out), number<<<1, 1>>>(out + 1), cudaThreadSynchronize();
    printf("grids %d\n", out[1] - out[0]);

    for (int i = 0; i < 48; i++)
        floats[i % 16] = i % 16, wholes[i] = i;
    cudaBindTextureToArray(
        plane, filled(plane.channelDesc, floats, make_cudaExtent(4, 4, 0), cudaArrayTextureGather));
    gather<<<1, 7>>>((float4 *)out), cudaThreadSynchronize();
    for (int i = 0; i < 28; i++)
        printf(i % 4 ? " %g" : i ? ", %g" : "gathered %g", ((float *)out)[i]);
    cudaBindTextureToArray(cubes, filled(cubes.channelDesc, wholes, make_cudaExtent(2, 2, 12),
                                         cudaArrayCubemap | cudaArrayLayered));
    lookAround<<<1, 4>>>(out), cudaThreadSynchronize();
    printf("\ncubes %d %d %d %d\n", out[0], out[1], out[2], out[3]);

    for (unsigned asked = 0; asked < 8; asked += 7) {
        unsigned flags = 99;
        cudaHostAlloc(&out, 64, asked), cudaHostGetFlags(&flags, out);
        printf("flags %u are %u\n", asked, flags);
    }
    int failures = 0;
    for (int i = 0; i < 70000; i++)
        failures += cudaMallocHost(&out, 16) != cudaSuccess || (*out = i) < 0;
    printf("small allocations %d\n", failures + cudaFreeHost(out));
}

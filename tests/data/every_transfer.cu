// Brings data back in every way. A comment gives a part of that line's summary in the snapshot.
#include <cuda.h>
#include <cutil.h>
#include <stdio.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <vector>

struct Node {
    char tag;
    double weight;
    Node *next;
    unsigned kind : 3;
};
struct Image {
    short *pixels;
};

__device__ double table[4];
__managed__ long counter;

template <class T>
__global__ void count(T *to, int start)
{
    to[threadIdx.x] = start + threadIdx.x;
}

__global__ void link(Node *nodes)
{
    Node &own = nodes[threadIdx.x];
    own.tag = 1, own.weight = 0.5, own.next = nodes, own.kind = 5;
    table[threadIdx.x] = 2.5;
}

__global__ void shade(Image image)
{
    image.pixels[threadIdx.x] = -3;
}

__global__ void tick()
{
    counter += 7;
}

static void fetch(void *to, const void *from, size_t bytes)
{
    cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost);
}

int main()
{
    // clang-format off
    void *memory;
    cudaMalloc(&memory, 4096);
    int half[8], grid[2][4];
    count<<<1, 4>>>((int *)memory, 1);
    cudaMemcpy(half, memory, sizeof half, cudaMemcpyDeviceToHost); // (half): 8 x i32; 8 integers from 0 to 4
    count<<<1, 64>>>((int *)memory, 10);
    cudaMemcpy2D(grid, 16, memory, 64, 16, 2, cudaMemcpyDeviceToHost); // (grid): 8 x i32; 8 integers from 10 to 29
    std::vector<unsigned> list(3);
    CUDA_SAFE_CALL(cudaMemcpy((void *)&list[0], memory, 12, cudaMemcpyDefault)); // (list): 3 x u32; 3 integers from 10 to 12
    cuMemcpyDtoH(list.data(), (CUdeviceptr)memory + 4, 8); // (list): 2 x u32; 2 integers from 11 to 12
    cudaMemcpy3DParms box = {};
    box.srcPtr = make_cudaPitchedPtr(memory, 32, 32, 2), box.dstPtr = make_cudaPitchedPtr(grid, 8, 8, 2);
    box.extent = make_cudaExtent(8, 2, 2), box.kind = cudaMemcpyDeviceToHost;
    cudaMemcpy3D(&box); // 8 x i32; 8 integers from 10 to 35

    Node nodes[4], *on_device;
    cudaMalloc(&on_device, sizeof nodes);
    cudaMemset(on_device, 0, sizeof nodes);
    link<<<1, 4>>>(on_device);
    cudaMemcpy(nodes, on_device, sizeof nodes, cudaMemcpyDeviceToHost); // (nodes): 4 x Node; 8 integers from 1 to 5
    double copy[4];
    cudaMemcpyFromSymbol(copy, "table", sizeof copy); // (copy): 4 x f64; 4 floats from 2.5 to 2.5

    Image image;
    cudaMalloc(&memory, 64);
    image.pixels = (short *)memory;
    shade<<<1, 32>>>(image);
    void *untyped = malloc(64);
    cudaMemcpy(untyped, memory, 64, cudaMemcpyDeviceToHost); // 32 x i16; 32 integers from -3 to -3
    unsigned short wrapped[2];
    fetch(wrapped, memory, sizeof wrapped); // 2 x u16; 2 integers from 65533 to 65533

    float *pinned, *mapped, *twin, *managed, *floats;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMallocHost(&pinned, 16), cudaMalloc(&floats, 16);
    count<<<1, 4, 0, stream>>>(floats, 20);
    cudaMemcpyAsync(pinned, floats, 16, cudaMemcpyDeviceToHost, stream); // (pinned): 4 x f32; 4 floats from 20.0 to 23.0
    cudaStreamSynchronize(stream);
    cudaHostAlloc((void **)&mapped, 8, cudaHostAllocMapped);
    cudaHostGetDevicePointer((void **)&twin, mapped, 0);
    count<<<1, 2>>>(twin, 30);
    cudaThreadSynchronize(); // (mapped): 2 x f32; 2 floats from 30.0 to 31.0
    cudaMallocManaged(&managed, 12);
    count<<<1, 3, 0, stream>>>(managed, 40);
    cudaStreamSynchronize(stream); // (managed): 3 x f32; 3 floats from 40.0 to 42.0
    tick<<<1, 1>>>();
    cudaDeviceSynchronize(); // (counter): 1 x i64; 1 integers from 7 to 7

    cudaArray *array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaMallocArray(&array, &format, 2, 2);
    cudaMemcpy2DToArray(array, 0, 0, floats, 8, 8, 2, cudaMemcpyDeviceToDevice);
    float texels[4];
    cudaMemcpy2DFromArray(texels, 8, array, 0, 0, 8, 2, cudaMemcpyDeviceToHost); // (texels): 4 x f32; 4 floats from 20.0 to 23.0

    thrust::device_vector<float2> pairs(3, make_float2(1, 2));
    thrust::host_vector<float2> back = pairs; // (back): 3 x float2; 6 floats from 1.0 to 2.0
    puts(cudaGetErrorString(cudaGetLastError()));
}

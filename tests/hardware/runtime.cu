// Each sort of memory, streams and events, and what kernels can call.

#include <assert.h>
#include <vector>

#include "digest.h"

#define OK CUDA_SAFE_CALL

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total = 5, *where = &total;
__managed__ int shared = 7;

__global__ void weigh(int *values)
{
    values[threadIdx.x] *= weights[threadIdx.x % 4];
    atomicAdd(where, values[threadIdx.x]);
    atomicMax(&shared, values[threadIdx.x]);
}

__global__ void number(cudaPitchedPtr volume)
{
    char *row = (char *)volume.ptr + (threadIdx.z * volume.ysize + threadIdx.y) * volume.pitch;
    ((short *)row)[threadIdx.x] += threadIdx.x + 10 * threadIdx.y + 100 * threadIdx.z;
}

__global__ void print(const char *text)
{
    int count = printf("%d %5u %-4x| %lld %c %s %.3s %% %e %8.2f %g\n", -1, 2u, 255, 1LL << 40, 'c',
                       text, "abcdef", 1.5, 2.25f, 1e-7);
    printf("%d arguments, %+04hd %lu\n", count, (short)7, ~0UL);
}

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape() {}
};
struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ int area() const { return side * side; }
};
struct Strip : Shape {
    int length;
    __device__ Strip(int length) : length(length) {}
    __device__ int area() const { return length; }
};
struct Pair {
    double a;
    char b;
};

__device__ Shape *shapes[40];
__device__ int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
__device__ int negate(int n)
{
    return -n;
}
__device__ int (*functions[])(int) = {fibonacci, negate};
__device__ __noinline__ Pair halve(Pair pair, int *digits)
{
    return {pair.a / 2 + digits[pair.b % 4], char(pair.b + 1)};
}

__global__ void make()
{
    int t = threadIdx.x;
    shapes[t] = t % 3 ? (Shape *)new Square(t) : new Strip(t);
}

__global__ void call(int *out)
{
    int t = threadIdx.x, digits[4] = {t, 2 * t, 3, 4};
    Pair pair = halve({10.0 * t, (char)t}, digits);
    out[t] = shapes[t]->area() + functions[t & 1](t % 11) + (int)pair.a + pair.b;
    delete shapes[t];
    out[t] += malloc(1 << 30) == NULL;
}

__global__ void insist(int n)
{
    assert(threadIdx.x < n);
}

static void CUDART_CB announce(void *values)
{
    printf("callback: %d\n", ((int *)values)[7]);
}

static void weighOnHost(const char *name, int *host, int *device)
{
    for (int i = 0; i < 40; i++)
        host[i] = i + strlen(name);
    weigh<<<1, 40>>>(device);
    OK(cudaDeviceSynchronize());
    show(name, std::vector<int>(host, host + 40));
}

int main()
{
    int *host, *device, *pinned, value = 9;
    OK(cudaMemcpyToSymbol(weights, &value, 4, 8));
    OK(cudaMallocManaged(&host, 160));
    weighOnHost("managed", host, host);
    OK(cudaHostAlloc(&pinned, 160, cudaHostAllocMapped));
    OK(cudaHostGetDevicePointer(&device, pinned, 0));
    weighOnHost("mapped", pinned, device);
    host = (int *)aligned_alloc(4096, 4096);
    OK(cudaHostRegister(host, 4096, cudaHostRegisterMapped));
    OK(cudaHostGetDevicePointer(&device, host, 0));
    weighOnHost("registered", host, device);
    OK(cudaHostUnregister(host));
    OK(cudaMemcpyFromSymbol(&value, total, 4));
    printf("symbols: %d %d\n", value, shared);

    cudaStream_t first, second;
    cudaEvent_t start, copied;
    float ms;
    OK(cudaStreamCreate(&first));
    OK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&copied));
    OK(cudaMalloc(&device, 160));
    OK(cudaEventRecord(start, first));
    OK(cudaMemcpyAsync(device, pinned, 160, cudaMemcpyDefault, first));
    OK(cudaEventRecord(copied, first));
    OK(cudaStreamWaitEvent(second, copied));
    weigh<<<1, 40, 0, second>>>(device);
    OK(cudaMemcpyAsync(pinned, device, 160, cudaMemcpyDeviceToHost, second));
    OK(cudaLaunchHostFunc(second, announce, pinned));
    OK(cudaStreamSynchronize(second));
    OK(cudaEventElapsedTime(&ms, start, copied));
    printf("time passes: %d\n", ms > 0);

    std::vector<short> voxels(5 * 3 * 2);
    cudaMemcpy3DParms copy = {};
    copy.extent = make_cudaExtent(10, 3, 2);
    copy.dstPtr = make_cudaPitchedPtr(voxels.data(), 10, 5, 3);
    copy.kind = cudaMemcpyDeviceToHost;
    OK(cudaMalloc3D(&copy.srcPtr, copy.extent));
    OK(cudaMemset3D(copy.srcPtr, 1, copy.extent));
    OK(cudaMemcpy2D(copy.srcPtr.ptr, copy.srcPtr.pitch, pinned, 12, 6, 2, cudaMemcpyHostToDevice));
    number<<<1, dim3(5, 3, 2)>>>(copy.srcPtr);
    OK(cudaMemcpy3D(&copy));
    show("pitched", voxels);

    OK(cudaMemcpy(device, "text", 5, cudaMemcpyHostToDevice));
    print<<<1, 1>>>((char *)device);
    printf("the host goes on\n");
    OK(cudaDeviceSynchronize());
    make<<<1, 40>>>();
    call<<<1, 40>>>(device);
    OK(cudaMemcpy(host, device, 160, cudaMemcpyDeviceToHost));
    show("calls", std::vector<int>(host, host + 40));

    insist<<<1, 4>>>(3);
    value = cudaDeviceSynchronize();
    printf("assert: %d, then %d\n", value, cudaMalloc(&device, 4));
}

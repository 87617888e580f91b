// Right ways to wait for the device, and work that needs no wait. None may give a finding.
#include <assert.h>
#include <cublas_v2.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <vector>

const int N = 3000; // No multiple of a page, so that neighbours share one.
const size_t SIZE = N * sizeof(int);

__global__ void raise(int *cells, int step) { cells[blockIdx.x * step] += 1; }
__global__ void count(int *total) { atomicAdd(total, 1); }
__global__ void announce(int *data, volatile int *flag)
{
    *data = 5;
    __threadfence_system();
    *flag = 1;
}

void look(void *host) { assert(*(int *)host == 9); }

int main()
{
    int *pinned, *device, *managed;
    cudaStream_t streams[2];
    cudaEvent_t event;
    cudaMallocHost(&pinned, 2 * SIZE), cudaMalloc(&device, 2 * SIZE), cudaMallocManaged(&managed, SIZE);
    cudaStreamCreate(&streams[0]), cudaStreamCreate(&streams[1]), cudaEventCreate(&event);

    // One half is filled, read and written to a file while the other is on its way.
    FILE *sink = fopen("/dev/null", "w");
    for (int round = 0; round < 6; round++) {
        int *host = pinned + round % 2 * N, *cells = device + round % 2 * N;
        cudaStream_t stream = streams[round % 2];
        cudaStreamSynchronize(stream);
        assert(write(fileno(sink), host, SIZE) == (ssize_t)SIZE);
        for (int i = 0; i < N; i++) {
            assert(round < 2 || host[i] == round - 1);
            host[i] = round;
        }
        cudaMemcpyAsync(cells, host, SIZE, cudaMemcpyHostToDevice, stream);
        raise<<<N, 1, 0, stream>>>(cells, 1);
        cudaMemcpyAsync(host, cells, SIZE, cudaMemcpyDeviceToHost, stream);
    }
    // An event in the default stream comes after all blocking streams.
    cudaEventRecord(event);
    while (cudaEventQuery(event) == cudaErrorNotReady) {}
    assert(pinned[0] == 5 && pinned[N] == 6);

    // What is being sent may be read, and pageable memory is free as soon as the call returns.
    std::vector<int> pageable(N, 7);
    cudaMemcpyAsync(device + N, pinned, SIZE, cudaMemcpyHostToDevice, streams[1]);
    assert(pinned[1] == 5);
    cudaMemcpyAsync(device, &pageable[0], SIZE, cudaMemcpyHostToDevice, streams[0]);
    pageable[0] = 0;
    cudaMemcpyAsync(&pageable[0], device, SIZE, cudaMemcpyDeviceToHost, streams[0]);
    assert(pageable[0] == 7);

    // Two streams use interleaved elements and one atomic counter, between work in the default stream.
    cudaMemset(managed, 0, SIZE);
    assert(managed[0] == 0);
    for (int half = 0; half < 2; half++) {
        raise<<<N / 2, 1, 0, streams[half]>>>(device + half, 2);
        count<<<1, 32, 0, streams[half]>>>(managed);
    }
    raise<<<N, 1>>>(device, 1);
    cudaMemcpyAsync(pinned, device, SIZE, cudaMemcpyDeviceToHost, streams[1]);
    cudaLaunchHostFunc(streams[1], look, pinned);
    cudaStreamDestroy(streams[1]);
    cudaMemcpy(&pageable[0], device, 4, cudaMemcpyDeviceToHost);
    assert(managed[0] == 64 && pinned[1] == 9);

    // The host may watch a kernel that has a fence for it.
    *pinned = 0;
    announce<<<1, 1>>>(pinned + 1, pinned);
    while (*(volatile int *)pinned == 0) {}
    assert(((volatile int *)pinned)[1] == 5);

    // A large copy from pageable memory waits for its stream, and cuBLAS waits when it ends.
    std::vector<char> large(100000);
    char *there;
    cudaMalloc(&there, large.size());
    count<<<1, 32>>>(managed);
    cudaMemcpy(there, &large[0], large.size(), cudaMemcpyHostToDevice);
    assert(managed[0] == 96);
    cublasHandle_t blas;
    cublasCreate(&blas);
    count<<<1, 32>>>(managed);
    cublasDestroy(blas);
    assert(managed[0] == 128);

    // A block that has grown has its new size, and a free waits for the device.
    char *grown = (char *)realloc(malloc(8), SIZE);
    cudaHostRegister(grown, SIZE, 0);
    cudaMemcpyAsync(grown, device, SIZE, cudaMemcpyDeviceToHost, streams[0]);
    cudaFree(managed);
    assert(((int *)grown)[N / 2] == 9);
    cudaHostUnregister(grown);
    cudaMemcpy(grown, device, SIZE, cudaMemcpyDeviceToHost);
    free(grown);
}

#include <cutil_inline.h>

#include "parts.h"

#define CHECK(call) do { cudaError_t status = (call); if (status != cudaSuccess) { puts(cudaGetErrorString(status)); exit(1); } } while (0)

__constant__ float factors[2] = {1, 2};
__device__ int launches = 5;
texture<float, 2> picture;

__global__ void weigh(float *out, const Sample *samples, int count)
{
    if (threadIdx.x < count)
        out[threadIdx.x] = samples[threadIdx.x].weight * factors[threadIdx.x % 2];
    atomicAdd(&launches, threadIdx.x == 0);
}

__global__ void twice(float *out, const float *in) { out[threadIdx.x] = 2 * in[threadIdx.x]; }
__global__ void negated(float *out, const float *in) { out[threadIdx.x] = -in[threadIdx.x]; }
__global__ void sampled(float *out) { out[threadIdx.x] = tex2D(picture, threadIdx.x * 0.5f, 1); }
__global__ void halved(float *out, const float *in) { out[threadIdx.x] = in[threadIdx.x] / 2; }
__global__ void delayed(float *out, const float *in, int by) { out[threadIdx.x] += in[(int)threadIdx.x - by]; }

// The first case never gets here, so only the source shows that both arrays can be the same,
// and that a pointer leads into the middle of its array.
static void halve(float *out, const float *in, const float *other)
{
    const float *second = other + 1;
    halved<<<1, 8>>>(out, in);
    delayed<<<1, 8>>>(out, second, 1);
}

static void weighed(float *out, const Sample *samples, int count)
{
    weigh<<<1, 64>>>(out, samples, count);
}

static float *table, *d_table = NULL;

static void countUp(float *values, unsigned rows, int step)
{
    for (unsigned row = 0; row < rows; row++, values += 2) {
        *values++ = row;
        values[0] = values[-1] * step;
        values--;
    }
}

static float walked(const float *values, int step) { return values[0] + values[step]; }

static void remakeTable(int count)
{
    if (table)
        free(table);
    table = (float *)malloc(2 * count * sizeof(float));
    countUp(table, count, 3);
    if (d_table == NULL)
        cudaMalloc(&d_table, 4 * sizeof(float));
    cudaMemcpy(d_table, table + 2, 4 * sizeof(float), cudaMemcpyHostToDevice);
    twice<<<1, 2>>>(d_table, d_table + 2);
    cudaMemcpy(table, d_table, 2 * sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g %g\n", table[1], walked(table + 5, -2));
    cudaFree(d_table);
    d_table = 0;
}

void onDevice(int count)
{
    Sample *samples = (Sample *)calloc(count, sizeof(Sample)), *d_samples = NULL;
    float *host = (float *)malloc(count * sizeof(float)), *d_weights, *pair[2], *rows, second = 3;
    for (int i = 0; i < count; i++)
        samples[i].weight = i;
    CHECK(cudaMalloc((void **)&d_samples, count * sizeof(Sample)));
    CUDA_SAFE_CALL(cudaMalloc(&d_weights, count * sizeof(float)));
    CHECK(cudaMemcpy(d_samples, samples, count * sizeof(Sample), cudaMemcpyHostToDevice));
    cudaMemcpyToSymbol("factors", &second, sizeof second, sizeof(float));
    weighed(d_weights, d_samples, count);

    for (int i = 0; i < 2; i++)
        cudaMalloc(&pair[i], count * sizeof(float));
    cudaMemcpy(pair[0], d_weights, count * sizeof(float), cudaMemcpyDeviceToDevice);
    for (int i = 0; i < 3; i++) {
        void (*kernel)(float *, const float *) = i == 1 ? negated : twice;
        kernel<<<1, count>>>(pair[1 - i % 2], pair[i % 2]);
    }
    cudaMemset(pair[1] + 1, 0, sizeof(float));
    cudaMemcpy(host, pair[1], count * sizeof(float), cudaMemcpyDeviceToHost);
    printf("%g\n", sum(host, count));

    size_t pitch;
    cudaMallocPitch(&rows, &pitch, 4 * sizeof(float), 2);
    cudaMemcpy2D(rows, pitch, host, 4 * sizeof(float), 4 * sizeof(float), 2, cudaMemcpyHostToDevice);
    picture.filterMode = cudaFilterModeLinear;
    cudaBindTexture2D(0, picture, rows, cudaCreateChannelDesc<float>(), 4, 2, pitch);
    sampled << <1, 8 >> >(d_weights);
    if (count < 10)
        halve(d_weights, d_weights, pair[1]);
    cudaMemcpy(host, d_weights, 8 * sizeof(float), cudaMemcpyDeviceToHost);

    cudaFuncAttributes attributes;
    cudaFuncGetAttributes(&attributes, twice);
    printf("%d\n", attributes.maxThreadsPerBlock);

    int *pinned;
    cudaHostAlloc(&pinned, sizeof(int), count > 9 ? cudaHostAllocWriteCombined : 0);
    *pinned = count;
    printf("%d\n", *pinned);
    cudaFreeHost(pinned);

    int launched;
    cudaDeviceProp properties;
    cudaMemcpyFromSymbol(&launched, launches, sizeof launched);
    CHECK(cudaGetDeviceProperties(&properties, 0));
    printf("%g %d %d\n", sum(host, 8), launched, properties.warpSize);
    CHECK(cudaFree(d_samples));
    cudaFree(rows);
    free(host);
    remakeTable(3);
    remakeTable(count);
}

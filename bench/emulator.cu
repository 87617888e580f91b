// The emulator against the same loops in scalar C++: cargo xtask bench emulator

#include <algorithm>
#include <chrono>
#include <cutil.h>
#include <math.h>
#include <vector>

#define SCALAR __attribute__((noinline, optimize("no-tree-vectorize")))

const int ITEMS = 1 << 22, SIDE = 384, TILE = 16, BODIES = 2048, GROUP = 128;

__global__ void saxpy(const float *x, const float *y, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < ITEMS)
        out[i] = 3 * x[i] + y[i];
}

SCALAR void saxpyOnHost(const float *x, const float *y, float *out)
{
    for (int i = 0; i < ITEMS; i++)
        out[i] = 3 * x[i] + y[i];
}

__global__ void multiply(const float *a, const float *b, float *out)
{
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y,
        column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < SIDE; start += TILE) {
        left[y][x] = a[row * SIDE + start + x];
        right[y][x] = b[(start + y) * SIDE + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    out[row * SIDE + column] = sum;
}

SCALAR void multiplyOnHost(const float *a, const float *b, float *out)
{
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++) {
            float sum = 0;
            for (int k = 0; k < SIDE; k++)
                sum += a[row * SIDE + k] * b[k * SIDE + column];
            out[row * SIDE + column] = sum;
        }
}

__device__ void pull(float4 self, float4 other, float3 &sum)
{
    float x = other.x - self.x, y = other.y - self.y, z = other.z - self.z;
    float inverse = 1 / sqrtf(x * x + y * y + z * z + 0.01f);
    float scale = other.w * inverse * inverse * inverse;
    sum.x += x * scale, sum.y += y * scale, sum.z += z * scale;
}

__global__ void attract(const float *bodies, const float *, float *out)
{
    __shared__ float4 tile[GROUP];
    int i = blockIdx.x * GROUP + threadIdx.x;
    float4 self = ((const float4 *)bodies)[i];
    float3 sum = {0, 0, 0};
    for (int start = 0; start < BODIES; start += GROUP) {
        tile[threadIdx.x] = ((const float4 *)bodies)[start + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < GROUP; j++)
            pull(self, tile[j], sum);
        __syncthreads();
    }
    ((float3 *)out)[i] = sum;
}

SCALAR void attractOnHost(const float *bodies, const float *, float *out)
{
    for (int i = 0; i < BODIES; i++) {
        float4 self = ((const float4 *)bodies)[i];
        float3 sum = {0, 0, 0};
        for (int j = 0; j < BODIES; j++) {
            const float *other = bodies + 4 * j;
            float x = other[0] - self.x, y = other[1] - self.y, z = other[2] - self.z;
            float inverse = 1 / __builtin_sqrtf(x * x + y * y + z * z + 0.01f);
            float scale = other[3] * inverse * inverse * inverse;
            sum.x += x * scale, sum.y += y * scale, sum.z += z * scale;
        }
        ((float3 *)out)[i] = sum;
    }
}

template <class Work>
double medianMs(Work work)
{
    std::vector<double> times;
    for (int round = 0; round < 9; round++) {
        auto start = std::chrono::steady_clock::now();
        work();
        times.push_back(
            std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                .count());
    }
    std::sort(times.begin(), times.end());
    return times[4];
}

typedef void Loop(const float *, const float *, float *);

static void compare(const char *name, Loop *kernel, dim3 grid, dim3 block, Loop *loop, int results)
{
    std::vector<float> input(2 * ITEMS), expected(results), found(results);
    for (float &value : input)
        value = rand() / (float)RAND_MAX;
    float *in, *out;
    CUDA_SAFE_CALL(cudaMalloc(&in, 8 * ITEMS));
    CUDA_SAFE_CALL(cudaMalloc(&out, 4 * results));
    CUDA_SAFE_CALL(cudaMemcpy(in, input.data(), 8 * ITEMS, cudaMemcpyHostToDevice));
    double scalar = medianMs([&] { loop(&input[0], &input[ITEMS], &expected[0]); });
    double emulated = medianMs([&] {
        kernel<<<grid, block>>>(in, in + ITEMS, out);
        CUDA_SAFE_CALL(cudaDeviceSynchronize());
    });
    CUDA_SAFE_CALL(cudaMemcpy(found.data(), out, 4 * results, cudaMemcpyDeviceToHost));
    for (int i = 0; i < results; i++)
        CUT_SAFE_CALL(fabs(found[i] - expected[i]) <= 1e-2 + 1e-4 * fabs(expected[i]));
    printf("%-16s scalar %7.2f ms   emulated %7.2f ms   %4.1fx\n", name, scalar, emulated,
           emulated / scalar);
}

int main()
{
    compare("saxpy", saxpy, ITEMS / 256, 256, saxpyOnHost, ITEMS);
    compare("matrix multiply", multiply, dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE),
            multiplyOnHost, SIDE * SIDE);
    compare("n-body", attract, BODIES / GROUP, GROUP, attractOnHost, 3 * BODIES);
}

// The emulator against the same loops in scalar C++: cargo xtask bench emulator

#include <algorithm>
#include <chrono>
#include <cutil.h>
#include <math.h>
#include <string.h>
#include <vector>

#define SCALAR __attribute__((noinline, optimize("no-tree-vectorize")))

const int ITEMS = 1 << 22, SIDE = 384, TILE = 16, BODIES = 2048, GROUP = 128;
const int ROWS = 2048, CUBE = 160, STARTS = 1 << 18, BINS = 256, BLOCK = 256;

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

// Each thread walks along a row, so a warp's loads are far apart.
__global__ void apply(const float *matrix, const float *vector, float *out)
{
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < ROWS; k++)
        sum += matrix[row * ROWS + k] * vector[k];
    out[row] = sum;
}

SCALAR void applyOnHost(const float *matrix, const float *vector, float *out)
{
    for (int row = 0; row < ROWS; row++) {
        float sum = 0;
        for (int k = 0; k < ROWS; k++)
            sum += matrix[row * ROWS + k] * vector[k];
        out[row] = sum;
    }
}

__host__ __device__ inline float smoothed(const float *in, int x, int y, int z)
{
    int i = (z * CUBE + y) * CUBE + x;
    if (x == 0 || y == 0 || z == 0 || x == CUBE - 1 || y == CUBE - 1 || z == CUBE - 1)
        return in[i];
    return 0.4f * in[i] + 0.1f * (in[i - 1] + in[i + 1] + in[i - CUBE] + in[i + CUBE] +
                                  in[i - CUBE * CUBE] + in[i + CUBE * CUBE]);
}

__global__ void smooth(const float *in, const float *, float *out)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[(blockIdx.z * CUBE + y) * CUBE + x] = smoothed(in, x, y, blockIdx.z);
}

SCALAR void smoothOnHost(const float *in, const float *, float *out)
{
    for (int z = 0; z < CUBE; z++)
        for (int y = 0; y < CUBE; y++)
            for (int x = 0; x < CUBE; x++)
                out[(z * CUBE + y) * CUBE + x] = smoothed(in, x, y, z);
}

// The steps that Collatz's sequence takes. Neighbours take very different numbers of them.
__host__ __device__ inline float steps(unsigned n)
{
    int count = 0;
    for (; n > 1 && count < 500; count++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return count;
}

__global__ void wander(const float *, const float *, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = steps(i);
}

SCALAR void wanderOnHost(const float *, const float *, float *out)
{
    for (int i = 0; i < STARTS; i++)
        out[i] = steps(i);
}

__global__ void gather(const float *places, const float *values, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = values[(int)(places[i] * (ITEMS - 1))];
}

SCALAR void gatherOnHost(const float *places, const float *values, float *out)
{
    for (int i = 0; i < ITEMS; i++)
        out[i] = values[(int)(places[i] * (ITEMS - 1))];
}

// The counts add up over the rounds, of which both sides have the same number.
__global__ void count(const float *values, const float *, float *out)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd((int *)out + (int)(values[i] * (BINS - 1)), 1);
}

SCALAR void countOnHost(const float *values, const float *, float *out)
{
    for (int i = 0; i < ITEMS; i++)
        ((int *)out)[(int)(values[i] * (BINS - 1))]++;
}

__global__ void total(const float *values, const float *, float *out)
{
    __shared__ float sums[BLOCK];
    int t = threadIdx.x, i = blockIdx.x * 2 * BLOCK + t;
    sums[t] = values[i] + values[i + BLOCK];
    __syncthreads();
    for (int half = BLOCK / 2; half > 0; half /= 2) {
        if (t < half)
            sums[t] += sums[t + half];
        __syncthreads();
    }
    if (t == 0)
        out[blockIdx.x] = sums[0];
}

SCALAR void totalOnHost(const float *values, const float *, float *out)
{
    for (int part = 0; part < ITEMS / (2 * BLOCK); part++) {
        float sum = 0;
        for (int i = 0; i < 2 * BLOCK; i++)
            sum += values[part * 2 * BLOCK + i];
        out[part] = sum;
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

static const char *wanted;
static std::vector<double> ratios;

static void compare(const char *name, Loop *kernel, dim3 grid, dim3 block, Loop *loop, int results)
{
    if (wanted && !strstr(name, wanted))
        return;
    std::vector<float> input(2 * ITEMS), expected(results), found(results);
    for (float &value : input)
        value = rand() / (float)RAND_MAX;
    float *in, *out;
    CUDA_SAFE_CALL(cudaMalloc(&in, 8 * ITEMS));
    CUDA_SAFE_CALL(cudaMalloc(&out, 4 * results));
    CUDA_SAFE_CALL(cudaMemcpy(in, input.data(), 8 * ITEMS, cudaMemcpyHostToDevice));
    CUDA_SAFE_CALL(cudaMemset(out, 0, 4 * results));
    double scalar = medianMs([&] { loop(&input[0], &input[ITEMS], &expected[0]); });
    double emulated = medianMs([&] {
        kernel<<<grid, block>>>(in, in + ITEMS, out);
        CUDA_SAFE_CALL(cudaDeviceSynchronize());
    });
    CUDA_SAFE_CALL(cudaMemcpy(found.data(), out, 4 * results, cudaMemcpyDeviceToHost));
    for (int i = 0; i < results; i++) {
        double slack = kernel == count ? 0 : 1e-2 + 1e-4 * fabs(expected[i]);
        if (!(fabs(found[i] - expected[i]) <= slack)) {
            fprintf(stderr, "%s: result %d is %g, and should be %g\n", name, i, found[i], expected[i]);
            exit(1);
        }
    }
    CUDA_SAFE_CALL(cudaFree(in));
    CUDA_SAFE_CALL(cudaFree(out));
    ratios.push_back(emulated / scalar);
    printf("%-16s scalar %7.2f ms   emulated %7.2f ms   %4.1fx\n", name, scalar, emulated,
           emulated / scalar);
}

// An argument picks the kernels that have it in their names.
int main(int argc, char **argv)
{
    wanted = argc > 1 ? argv[1] : 0;
    compare("saxpy", saxpy, ITEMS / 256, 256, saxpyOnHost, ITEMS);
    compare("matrix multiply", multiply, dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE),
            multiplyOnHost, SIDE * SIDE);
    compare("n-body", attract, BODIES / GROUP, GROUP, attractOnHost, 3 * BODIES);
    compare("matrix by vector", apply, ROWS / GROUP, GROUP, applyOnHost, ROWS);
    compare("3-D stencil", smooth, dim3(CUBE / 32, CUBE / 8, CUBE), dim3(32, 8), smoothOnHost,
            CUBE * CUBE * CUBE);
    compare("divergent loop", wander, STARTS / BLOCK, BLOCK, wanderOnHost, STARTS);
    compare("random gather", gather, ITEMS / BLOCK, BLOCK, gatherOnHost, ITEMS);
    compare("histogram", count, ITEMS / BLOCK, BLOCK, countOnHost, BINS);
    compare("reduction", total, ITEMS / (2 * BLOCK), BLOCK, totalOnHost, ITEMS / (2 * BLOCK));
    double logarithms = 0;
    for (double ratio : ratios)
        logarithms += log(ratio);
    printf("geometric mean %.2fx\n", exp(logarithms / ratios.size()));
}

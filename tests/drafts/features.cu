// One kernel for each family of things that a draft covers, and one that it does not.
#include <cutil_inline.h>
#include <cutil_math.h>

#define TILE 16
const int ROWS = 32;

struct Matrix { int width; float *cells; };
struct Body {
    float3 place;
    float mass;
    __device__ float pull(float3 at) const { return mass / (1 + length(place - at)); }
};

__constant__ float weights[3];
__device__ unsigned visits;
texture<float, 2> blended;
texture<uchar4, 2, cudaReadModeNormalizedFloat> colours;

// Mirrors a matrix in its diagonal.
__global__ void transpose(float *out, const float *in)
{
    __shared__ float tile[TILE][TILE + 1]; // The padding avoids bank conflicts.
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    tile[threadIdx.y][threadIdx.x] = in[y * ROWS + x];
    __syncthreads();
    x = blockIdx.y * TILE + threadIdx.x;
    y = blockIdx.x * TILE + threadIdx.y;
    out[y * ROWS + x] = tile[threadIdx.x][threadIdx.y];
}

__device__ float *row(Matrix m, int y) { return m.cells + y * m.width; }

__global__ void filter(Matrix out, Matrix in)
{
    const float *middle = row(in, blockIdx.x) + threadIdx.x;
    float sum = 0;
    for (int k = -1; k <= 1; k++)
        sum += weights[k + 1] * middle[k];
    out.cells[blockIdx.x * out.width + threadIdx.x] = sum * 0.1;
}

template <class T, int THREADS>
__global__ void total(T *sum, const T *values)
{
    extern __shared__ int raw[];
    T *part = (T *)raw;
    part[threadIdx.x] = values[threadIdx.x];
    for (unsigned step = THREADS / 2; step > 0; step >>= 1) {
        __syncthreads();
        if (threadIdx.x < step)
            part[threadIdx.x] += part[threadIdx.x + step];
    }
    if (threadIdx.x == 0)
        *sum = part[0];
}

static __global__ void tally(int *bins, int seed)
{
    int value = (threadIdx.x * 7 + seed) % 13;
    if (threadIdx.x >= 20)
        value += __popc(__ballot(1));
    atomicAdd(&bins[value], __popc(__ballot(value > 5)) + __shfl_xor(value, 1));
    atomicInc(&visits, 1000000);
}

__global__ void bodies(Body *all, const float4 *from)
{
    Body own = {make_float3(from[threadIdx.x]) * 0.5f, 2.0f};
    own.mass = own.pull(cross(own.place, make_float3(1, 2, 3)));
    all[threadIdx.x] = own;
}

__global__ void sample(float *out)
{
    float x = threadIdx.x * 0.37f - 2, y = threadIdx.y * 0.61f;
    float4 colour = tex2D(colours, x / 9, y / 3);
    out[threadIdx.y * 32 + threadIdx.x] = tex2D(blended, x, y) + colour.x + colour.w;
}

__global__ void assembled(int *out)
{
    int twice;
    asm("add.s32 %0, %1, %1;" : "=r"(twice) : "r"(threadIdx.x));
    out[threadIdx.x] = twice;
}

// Its only launch has zeros for `last`.
__global__ void descend(float *weight, const float *last) { weight[threadIdx.x] += 0.25f * last[threadIdx.x]; }

template <class T>
void sum_up(T *values) { total<T, 16><<<1, 16, 128>>>(values, values + 2); }
template void sum_up<double>(double *);

int main()
{
    const int count = ROWS * ROWS;
    float host[count], *a, *b, three[3] = {1, 2, 1};
    for (int i = 0; i < count; i++)
        host[i] = i * i % 97 / 3.0f;
    cudaMalloc(&a, sizeof host);
    cudaMalloc(&b, sizeof host);
    cudaMemcpy(a, host, sizeof host, cudaMemcpyHostToDevice);
    cudaMemcpyToSymbol(weights, three, sizeof three);
    transpose<<<dim3(2, 2), dim3(TILE, TILE)>>>(b, a);
    Matrix out = {ROWS, b}, in = {ROWS, a + 1};
    filter<<<ROWS, ROWS - 2>>>(out, in);
    total<float, 64><<<1, 64, 256>>>(b, a);
    sum_up((double *)b);
    bodies<<<1, 32>>>((Body *)b, (float4 *)a);

    blended.filterMode = colours.filterMode = cudaFilterModeLinear;
    colours.normalized = true;
    colours.addressMode[0] = cudaAddressModeWrap;
    cudaBindTexture2D(0, blended, a, blended.channelDesc, 7, 5, 128);
    cudaBindTexture2D(0, colours, a, colours.channelDesc, 6, 4, 128);
    sample<<<1, dim3(32, 8)>>>(b);
    cudaMemcpy(host, b, sizeof host, cudaMemcpyDeviceToHost);

    int *bins;
    cudaMalloc(&bins, 256);
    cudaMemset(bins, 0, 256);
    for (int round = 0; round < 3000; round++)
        tally<<<1, 32>>>(bins, round);
    total<int, 32><<<1, 32, 128>>>(bins + 32, bins);
    assembled<<<1, 8>>>(bins);
    cudaMemset(b, 0, sizeof host);
    descend<<<1, 32>>>(a, b);
}

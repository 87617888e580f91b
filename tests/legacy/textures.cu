// Texture and surface references in each binding, and with attributes that change after binding.
#include <cutil_inline.h>

typedef texture<float, 2> Plane;
Plane plane, pitched;
texture<int2> fetched;
static texture<unsigned char, 1, cudaReadModeNormalizedFloat> bytes;
texture<float, 3, cudaReadModeElementType> volume;
surface<void, 2> canvas;

const int N = 12;

__global__ void paint()
{
    surf2Dwrite(float(threadIdx.x + 10 * threadIdx.y), canvas, 4 * threadIdx.x, threadIdx.y);
}

__global__ void sample(float *out, int which, float step)
{
    const int i = threadIdx.x;
    const float x = (i - 3) * step;
    float texture = 0;
    switch (which) {
    case 0: texture = tex2D(plane, x, 0.75f * x); break;
    case 1: texture = tex2D(pitched, x, 1.25f); break;
    case 2: texture = tex1Dfetch(fetched, i).y; break;
    case 3: texture = tex1D(bytes, x); break;
    case 4: texture = tex3D(volume, x, 1 - x, 0.5f * x); break;
    }
    out[i] = texture;
}

static void show(const char *name, int which, float step)
{
    float *out, seen[N];
    cutilSafeCall(cudaMalloc(&out, sizeof seen));
    void *arguments[] = {&out, &which, &step};
    if (step > 0.5f)
        cudaLaunchKernel(sample, 1, N, arguments);
    else
        sample<<<1, N>>>(out, which, step);
    cutilSafeCall(cudaMemcpy(seen, out, sizeof seen, cudaMemcpyDeviceToHost));
    printf("%-12s", name);
    for (int i = 0; i < N; i++)
        printf(" %.4f", seen[i]);
    printf("\n");
}

int main()
{
    const cudaChannelFormatDesc floats = cudaCreateChannelDesc<float>();
    float numbers[64];
    for (int i = 0; i < 64; i++)
        numbers[i] = i * i % 23;

    cudaArray *array;
    cutilSafeCall(cudaMallocArray(&array, &floats, 4, 4, cudaArraySurfaceLoadStore));
    cutilSafeCall(cudaBindSurfaceToArray(canvas, array));
    paint<<<1, dim3(4, 4)>>>();
    cutilSafeCall(cudaBindTextureToArray(plane, array));
    show("point", 0, 0.7f);
    plane.filterMode = cudaFilterModeLinear;
    show("linear", 0, 0.7f);
    plane.normalized = true;
    const char *const modes[] = {"wrap", "clamp", "mirror", "border"};
    for (int mode = 0; mode < 4; mode++) {
        plane.addressMode[0] = plane.addressMode[1] = (cudaTextureAddressMode)mode;
        show(modes[mode], 0, 0.23f);
    }

    void *rows;
    size_t pitch, offset;
    cutilSafeCall(cudaMallocPitch(&rows, &pitch, 32, 4));
    cutilSafeCall(cudaMemcpy2D(rows, pitch, numbers, 32, 32, 4, cudaMemcpyHostToDevice));
    pitched.filterMode = cudaFilterModeLinear;
    cutilSafeCall(cudaBindTexture2D(0, pitched, rows, floats, 8, 4, pitch));
    show("pitched", 1, 1.1f);

    int pairs[32], *linear;
    for (int i = 0; i < 32; i++)
        pairs[i] = i;
    cutilSafeCall(cudaMalloc(&linear, sizeof pairs));
    cutilSafeCall(cudaMemcpy(linear, pairs, sizeof pairs, cudaMemcpyHostToDevice));
    cutilSafeCall(cudaBindTexture(&offset, fetched, linear + 4, 112));
    printf("offset %d\n", (int)offset);
    show("fetched", 2, 0);
    cutilSafeCall(cudaUnbindTexture(fetched));

    const unsigned char greys[] = {0, 51, 255, 128};
    cutilSafeCall(cudaMallocArray(&array, &bytes.channelDesc, 4, 1));
    cutilSafeCall(cudaMemcpyToArray(array, 0, 0, greys, 4, cudaMemcpyHostToDevice));
    bytes.filterMode = cudaFilterModeLinear;
    cutilSafeCall(cudaBindTextureToArray(bytes, array));
    show("normalized", 3, 0.5f);

    cudaMemcpy3DParms copy = {0};
    copy.extent = make_cudaExtent(4, 4, 4), copy.kind = cudaMemcpyHostToDevice;
    cutilSafeCall(cudaMalloc3DArray(&copy.dstArray, &floats, copy.extent));
    copy.srcPtr = make_cudaPitchedPtr(numbers, 16, 4, 4);
    cutilSafeCall(cudaMemcpy3D(&copy));
    volume.normalized = true, volume.filterMode = cudaFilterModeLinear;
    cutilSafeCall(cudaBindTextureToArray(volume, copy.dstArray, floats));
    show("volume", 4, 0.125f);
}

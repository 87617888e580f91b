#include <cutil_inline.h>

struct Window { float side, middle; };

texture<float, 1> source;

__global__ void smooth(float *out, int count, Window w)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float sides = tex1Dfetch(source, i - 1) + tex1Dfetch(source, i + 1);
    if (i < count) out[i] = w.side * sides + w.middle * tex1Dfetch(source, i);
}

int main(int argc, char **argv)
{
    int count = 5;
    cutGetCmdLineArgumenti(argc, (const char **)argv, "count", &count);
    size_t bytes = count * sizeof(float);
    float *signal = (float *)malloc(bytes), *in, *out;
    for (int i = 0; i < count; i++)
        signal[i] = i * i % 7;
    cutilSafeCall(cudaMalloc((void **)&in, bytes));
    cutilSafeCall(cudaMalloc((void **)&out, bytes));
    cutilSafeCall(cudaMemcpy(in, signal, bytes, cudaMemcpyHostToDevice));
    cutilSafeCall(cudaBindTexture(0, source, in, bytes));

    unsigned timer;
    cutCreateTimer(&timer);
    cutStartTimer(timer);
    Window window = {0.2f, 0.6f};
    smooth<<<(count + 63) / 64, 64>>>(out, count, window);
    cutilSafeCall(cudaThreadSynchronize());
    printf("took %f ms\n", cutGetTimerValue(timer));

    cutilSafeCall(cudaMemcpy(signal, out, bytes, cudaMemcpyDeviceToHost));
    for (int i = 0; i < count; i++)
        printf("%.6f\n", signal[i]);
}

// Calls and fields that CUDA has removed, with no header included.
__constant__ int factors[2];
namespace totals
{
__device__ int last;
}

__global__ void scale(int *out, char add, double more)
{
    syncthreads();
    totals::last = *out = factors[0] * factors[1] + add + (int)more;
}

int main()
{
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    printf("fields %d %d %d %d\n", device.clockRate > 0, device.deviceOverlap,
           device.computeMode == cudaComputeModeProhibited, device.warpSize);

    int values[] = {6, 7}, *out, last;
    size_t size;
    cudaMalloc(&out, sizeof(int));
    cudaMemcpyToSymbol("factors", values, sizeof values);
    cudaGetSymbolSize(&size, "factors");
    scale<<<1, 1>>>(out, 0, 0);
    const cudaError_t error = cudaThreadSynchronize();
    cudaMemcpyFromSymbol(&last, "totals::last", sizeof last);
    printf("by name %d %d %d\n", error, (int)size, last);

    cudaConfigureCall(1, 1);
    cudaSetupArgument(out, 0);
    cudaSetupArgument((char)100, 8);
    cudaSetupArgument(1000.0, 16);
    cudaLaunch("scale");
    cudaMemcpy(&last, out, sizeof last, cudaMemcpyDeviceToHost);
    printf("launched %d, and again %d\n", last, cudaLaunch(scale));
    return cudaThreadExit();
}

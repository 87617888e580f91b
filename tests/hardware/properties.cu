// Each field of cudaDeviceProp agrees with its attribute, which holds the struct's layout to
// account.

#include <stdio.h>

#define SAME(field, attribute)                                                                     \
    cudaDeviceGetAttribute(&value, cudaDevAttr##attribute, 0);                                     \
    printf("%s: %s\n", #field, value == (int)properties.field && value ? "agrees" : "differs");

int main()
{
    struct {
        cudaDeviceProp properties;
        int canary;
    } guarded = {{}, 1};
    const cudaDeviceProp &properties = guarded.properties;
    int value;
    cudaGetDeviceProperties(&guarded.properties, 0);
    SAME(maxThreadsPerBlock, MaxThreadsPerBlock);
    SAME(maxThreadsDim[2], MaxBlockDimZ);
    SAME(maxGridSize[0], MaxGridDimX);
    SAME(sharedMemPerBlock, MaxSharedMemoryPerBlock);
    SAME(totalConstMem, TotalConstantMemory);
    SAME(warpSize, WarpSize);
    SAME(regsPerBlock, MaxRegistersPerBlock);
    SAME(textureAlignment, TextureAlignment);
    SAME(multiProcessorCount, MultiProcessorCount);
    SAME(canMapHostMemory, CanMapHostMemory);
    SAME(maxTexture2D[1], MaxTexture2DHeight);
    SAME(maxTexture3D[2], MaxTexture3DDepth);
    SAME(maxTexture2DLinear[2], MaxTexture2DLinearPitch);
    SAME(memoryBusWidth, GlobalMemoryBusWidth);
    SAME(l2CacheSize, L2CacheSize);
    SAME(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
    SAME(asyncEngineCount, AsyncEngineCount);
    SAME(unifiedAddressing, UnifiedAddressing);
    SAME(major, ComputeCapabilityMajor);
    SAME(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor);
    SAME(regsPerMultiprocessor, MaxRegistersPerMultiprocessor);
    SAME(managedMemory, ManagedMemory);
    SAME(concurrentManagedAccess, ConcurrentManagedAccess);
    SAME(cooperativeLaunch, CooperativeLaunch);
    SAME(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
    SAME(hostRegisterSupported, HostRegisterSupported);
    SAME(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor);
    return !guarded.canary;
}

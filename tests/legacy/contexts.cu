// What the driver refuses before cuInit and without a context, and its calls as CUDA 2 had them.
#include <cuda.h>
#include <pthread.h>
#include <stdio.h>

#define SHOW(call) printf("%s: %d\n", #call, (int)(call))

static const char PTX[] = ".version 6.3\n.target sm_75\n.address_size 64\n.global .u32 table[5];\n";
static CUdeviceptr memory;

static void *elsewhere(void *)
{
    SHOW(cuMemAlloc(&memory, 4));
    return NULL;
}

int main()
{
    int count;
    CUdevice device;
    CUcontext context, popped;
    CUstream stream;
    CUmodule module;
    SHOW(cuDriverGetVersion(&count));
    SHOW(cuDeviceGetCount(&count));
    SHOW(cuMemAlloc(&memory, 4));
    SHOW(cuInit(0));
    SHOW(cuDeviceGet(&device, 0));
    SHOW(cuMemAlloc(&memory, 4));
    SHOW(cuStreamCreate(&stream, 0));
    SHOW(cuModuleLoadData(&module, PTX));
    SHOW(cuCtxSynchronize());
    SHOW(cuCtxCreate(&context, 0, device));
    SHOW(cuMemAlloc(&memory, 4));

    CUjit_option option = CU_JIT_TARGET;
    void *target = (void *)CU_TARGET_COMPUTE_13;
    unsigned size = 0, unused = 0, total = 0;
    CUdeviceptr table;
    SHOW(cuModuleLoadDataEx(&module, PTX, 1, &option, &target));
    char log[] = "stale";
    CUjit_option log_options[] = {CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_INFO_LOG_BUFFER};
    void *log_values[] = {(void *)sizeof log, log};
    SHOW((cuModuleLoadDataEx(&module, PTX, 2, log_options, log_values), log[0]));
    SHOW((cuModuleGetGlobal(&table, &size, module, "table"), size));
    SHOW((cuMemGetInfo(&unused, &total), total > 1 << 30));

    SHOW(cuCtxPopCurrent(&popped));
    SHOW(cuMemsetD8(memory, 0, 4));
    SHOW(cuMemcpyHtoD(memory, &size, 4));
    SHOW(cuCtxPushCurrent(context));
    SHOW(cuMemsetD8(memory, 0, 4));
    pthread_t thread;
    pthread_create(&thread, NULL, elsewhere, NULL), pthread_join(thread, NULL);
    SHOW(cuCtxDestroy(context));
    SHOW(cudaFree(0));
    SHOW(cuMemAlloc(&memory, 4));
}

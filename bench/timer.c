// Notes when each kernel of a program runs. CUDA's driver loads this library if CUDA_INJECTION64_PATH names it,
// and it writes a line for each launch to the file KERNEL_TIMES: the start, the nanoseconds and the kernel's symbol.
// It needs CUPTI, which is part of the CUDA toolkit, but not its headers.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { CONCURRENT_KERNEL = 10, BUFFER_BYTES = 8 << 20 };

// The start of CUpti_ActivityKernel9, and of its successors.
struct record {
    uint32_t kind, settings[3];
    uint64_t start, end, shape[9];
    const char *name;
};

static FILE *times;
static int (*next_record)(uint8_t *, size_t, struct record **);
static int (*flush)(uint32_t);

static void lend(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = (uint8_t *)malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_back(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t filled)
{
    for (struct record *it = NULL; next_record(buffer, filled, &it) == 0;)
        if (it->kind == CONCURRENT_KERNEL)
            fprintf(times, "%lu %lu %s\n", it->start, it->end - it->start, it->name);
    fflush(times);
    free(buffer);
}

static void finish(void)
{
    flush(1);
}

int InitializeInjection(void)
{
    void *cupti = dlopen("libcupti.so.13", RTLD_NOW);
    if (!cupti || !(times = fopen(getenv("KERNEL_TIMES"), "w")))
        return 0;
    next_record = dlsym(cupti, "cuptiActivityGetNextRecord");
    flush = dlsym(cupti, "cuptiActivityFlushAll");
    ((int (*)(void *, void *))dlsym(cupti, "cuptiActivityRegisterCallbacks"))(lend, take_back);
    ((int (*)(int))dlsym(cupti, "cuptiActivityEnable"))(CONCURRENT_KERNEL);
    return atexit(finish) == 0;
}

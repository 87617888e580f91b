// The ways to get a struct that holds a pointer to a kernel.
//
//   dummy-array-legacy [--mode=reported|bare|by-value|deep|rows|layout] [--n=N] [--longest=L]
//                      [--seed=S]

#include <stdio.h>
#include <stdlib.h>

#include <cutil.h>
#include <cuport/sample.h>

#include "dummy.h"

#define BLOCK 128
#define BLOCKS(n) ((n) / BLOCK + 1)
#define FILL 123.0
#define MOST_PRINTED 10

enum Mode { REPORTED, BARE, BY_VALUE, DEEP, ROWS, LAYOUT };

__global__ void testBare(double *arr, int n)
{
    printf("test\n");
    for (int i = 0; i < n; i++)
        arr[i] = FILL;
}

__global__ void testStruct(dummy *dum, int n)
{
    printf("test\n");
    for (int i = 0; i < n; i++)
        printf("dum->arr[%d] = %f\n", i, dum->arr[i]);
}

__global__ void fillBare(double *arr, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        arr[i] = FILL;
}

__global__ void fillByValue(dummy dum, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        dum.arr[i] = FILL;
}

__global__ void addThroughPointer(dummy *dum, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        dum->arr[i] += FILL;
}

// One thread a row turns it into its running totals.
__global__ void accumulate(row *rows, int count)
{
    int r = blockIdx.x * blockDim.x + threadIdx.x;
    if (r < count)
        for (int i = 1; i < rows[r].n; i++)
            rows[r].arr[i] += rows[r].arr[i - 1];
}

static double *randomArray(int n, Random *random)
{
    double *arr = new double[n];
    for (int i = 0; i < n; i++)
        arr[i] = random->unit();
    return arr;
}

// Copies the device array back, prints it and frees it.
static void finish(double *arr_d, int n)
{
    double *arr = new double[n];
    WeightedSum sum;
    CUT_CHECK_ERROR("launch");
    CUDA_SAFE_CALL(cudaThreadSynchronize());
    CUDA_SAFE_CALL(cudaMemcpy(arr, arr_d, n * sizeof(double), cudaMemcpyDeviceToHost));
    CUDA_SAFE_CALL(cudaFree(arr_d));
    for (int i = 0; i < n; i++) {
        if (i < MOST_PRINTED)
            printf("arr[%d] = %f\n", i, arr[i]);
        sum.add(arr[i]);
    }
    printf("values: %d, weighted sum: %.12f\n", n, sum.value());
    delete[] arr;
}

static double *deviceArray(int n)
{
    double *arr_d;
    CUDA_SAFE_CALL(cudaMalloc((void **)&arr_d, n * sizeof(double)));
    return arr_d;
}

// The reporter's mend. The host keeps the inner pointer, as it cannot read it out of dum_d.
static dummy *deepCopy(int n, int seed, double **arr_d)
{
    Random random(seed);
    dummy *dum = new dummy;
    dum->arr = randomArray(n, &random);

    dummy *dum_d;
    CUDA_SAFE_CALL(cudaMalloc((void **)&dum_d, sizeof(dummy)));
    CUDA_SAFE_CALL(cudaMemcpy(dum_d, dum, sizeof(dummy), cudaMemcpyHostToDevice));
    *arr_d = deviceArray(n);
    // &dum_d->arr only computes an address; it reads nothing.
    CUDA_SAFE_CALL(cudaMemcpy(&dum_d->arr, arr_d, sizeof(double *), cudaMemcpyHostToDevice));
    CUDA_SAFE_CALL(cudaMemcpy(*arr_d, dum->arr, n * sizeof(double), cudaMemcpyHostToDevice));

    delete[] dum->arr;
    delete dum;
    return dum_d;
}

static void reported(int seed)
{
    const int n = 10;
    double *arr_d = deviceArray(n);
    testBare<<<1, 1>>>(arr_d, n);
    finish(arr_d, n);

    dummy *dum_d = deepCopy(n, seed, &arr_d);
    testStruct<<<1, 1>>>(dum_d, n);
    CUDA_SAFE_CALL(cudaThreadSynchronize());
    CUDA_SAFE_CALL(cudaFree(arr_d));
    CUDA_SAFE_CALL(cudaFree(dum_d));
}

// The usual idiom for many structs: allocate, copy and patch, one at a time.
static void rows(int count, int longest, int seed)
{
    Random random(seed);
    row *host = new row[count];
    double **arrays_d = new double *[count];
    row *rows_d;
    CUDA_SAFE_CALL(cudaMalloc((void **)&rows_d, count * sizeof(row)));
    for (int r = 0; r < count; r++) {
        host[r].n = random.below(longest + 1);
        host[r].arr = randomArray(host[r].n, &random);
        arrays_d[r] = deviceArray(host[r].n);
        CUDA_SAFE_CALL(cudaMemcpy(arrays_d[r], host[r].arr, host[r].n * sizeof(double),
                                  cudaMemcpyHostToDevice));
        row patched = {arrays_d[r], host[r].n};
        CUDA_SAFE_CALL(cudaMemcpy(&rows_d[r], &patched, sizeof(row), cudaMemcpyHostToDevice));
    }

    accumulate<<<BLOCKS(count), BLOCK>>>(rows_d, count);
    CUT_CHECK_ERROR("accumulate");

    Digest lengths;
    WeightedSum sum;
    for (int r = 0; r < count; r++) {
        CUDA_SAFE_CALL(cudaMemcpy(host[r].arr, arrays_d[r], host[r].n * sizeof(double),
                                  cudaMemcpyDeviceToHost));
        CUDA_SAFE_CALL(cudaFree(arrays_d[r]));
        lengths.add(host[r].n);
        for (int i = 0; i < host[r].n; i++)
            sum.add(host[r].arr[i]);
        delete[] host[r].arr;
    }
    printf("rows: %d, digest of the lengths: 0x%016llx\n", count, lengths.hash);
    printf("values: %.0f, weighted sum: %.12f\n", sum.count, sum.value());
    CUDA_SAFE_CALL(cudaFree(rows_d));
    delete[] arrays_d;
    delete[] host;
}

int main(int argc, char **argv)
{
    Options options(argc, argv);
    int mode = options.choice("mode", "reported|bare|by-value|deep|rows|layout");
    int n = options.integer("n", 10, 0, 1 << 22);
    int longest = options.integer("longest", 64, 0, 256);
    int seed = options.integer("seed", 1, 0, INT_MAX);
    CUT_DEVICE_INIT(argc, argv);

    dummy dum, *dum_d;
    switch (mode) {
    case REPORTED:
        reported(seed);
        return 1; // as the reported program did, even on success
    case BARE:
        dum.arr = deviceArray(n);
        fillBare<<<BLOCKS(n), BLOCK>>>(dum.arr, n);
        finish(dum.arr, n);
        break;
    case BY_VALUE:
        dum.arr = deviceArray(n);
        fillByValue<<<BLOCKS(n), BLOCK>>>(dum, n);
        finish(dum.arr, n);
        break;
    case DEEP:
        dum_d = deepCopy(n, seed, &dum.arr);
        addThroughPointer<<<BLOCKS(n), BLOCK>>>(dum_d, n);
        finish(dum.arr, n);
        CUDA_SAFE_CALL(cudaFree(dum_d));
        break;
    case ROWS:
        rows(n, longest, seed);
        break;
    case LAYOUT:
        return printLayouts<Layouts>();
    }
    cudaThreadExit();
    return 0;
}

// What the programs in `constructs` share.
#pragma once
#include <assert.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

// A device array of `count` small numbers, some of them negative.
template <class T> T *numbers(int count)
{
    T *host = new T[count], *device;
    for (int i = 0; i < count; i++)
        host[i] = T(i * 7 % 23 - 5);
    cudaMalloc((void **)&device, count * sizeof(T));
    cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice);
    delete[] host;
    return device;
}

template <class T> T *uploaded(const T *host, int count)
{
    T *device;
    cudaMalloc((void **)&device, count * sizeof(T));
    cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice);
    return device;
}

// What `main` returns.
inline int finished()
{
    puts("finished");
    return cudaThreadSynchronize();
}

// The host fills device memory with a plain loop.
#include "../twin.h"

void program(bool mended)
{
    int host[8], *device;
    cudaMalloc(&device, sizeof host); //~ allocated here
    volatile int *target = mended ? host : device;
    for (int i = 2; i < 8; i++)
        target[i] = i; //~ device-pointer-on-host: offset 8 of a device allocation of 32 bytes
}

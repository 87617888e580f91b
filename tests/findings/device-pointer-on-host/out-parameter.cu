// A call is to store its result on the device.
#include "../twin.h"

void program(bool mended)
{
    int host, *device;
    cudaMalloc(&device, sizeof host); //~ allocated here
    cudaGetDeviceCount(mended ? &host : device); //~ device-pointer-on-host: `cudaGetDeviceCount`
}

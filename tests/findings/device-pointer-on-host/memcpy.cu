// The fault is inside libc.
#include "../twin.h"

void program(bool mended)
{
    static char host[5000], other[5000], *device;
    volatile size_t size = sizeof host;
    cudaMalloc(&device, size); //~ allocated here
    memcpy(host, mended ? other : device, size); //~ device-pointer-on-host: 5000 bytes
    puts(host);
}

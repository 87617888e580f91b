#include "../twin.h"

typedef unsigned long DWORD;
#define ROTATE(x, n) (((x) << (n)) | ((x) >> (32 - (n))))

__global__ void checksum(DWORD *hash, DWORD mask)
{
    for (int i = 0; i < 20; i++)
        *hash = (ROTATE(*hash, 5) ^ i) & mask; //~ windows-integer: takes a `long` for 32 bits
}

__global__ void draw(float *out, unsigned long seed, unsigned long mask)
{
    seed = (seed * 1664525 + 1013904223) & mask;
    *out = seed / 4294967296.0; //~ windows-integer: takes a `long` for 32 bits
}

static DWORD mixed(DWORD value)
{
    return value << 7 | value >> 25; //~ windows-integer: takes a `long` for 32 bits
}

void program(bool)
{
    const DWORD low = 0xffffffff;
    checksum<<<1, 1>>>(zeros<DWORD>(1), bug() == 0 ? ~0ul : low);
    draw<<<1, 1>>>(zeros<float>(1), 123456789, bug() == 1 ? ~0ul : low);
    printf("%lx %f\n", mixed(mixed(0x80000000) & (bug() == 2 ? ~0ul : low)), rand() / (RAND_MAX + 1.0));
}

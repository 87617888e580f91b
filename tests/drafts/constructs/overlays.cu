// Unions and bit-fields, whose members share their bytes.
#include "../arrays.h"

struct Flags { unsigned kind : 3; int bias : 6; bool isSet : 1; unsigned short id; };
union Word { float real; unsigned bits; struct { unsigned char low, high; }; };

__global__ void packing(Flags *all, int *out)
{
    Flags own = {threadIdx.x + 6, -3, false, 700};
    own.bias -= 31;
    own.isSet = own.kind++ > 6;
    all[threadIdx.x] = own;
    all[threadIdx.x].kind += 3;
    out[threadIdx.x] = own.bias * 10 + (own.kind = 9);
}

__global__ void punning(float *data)
{
    Word word = {data[threadIdx.x]};
    word.high ^= 0x40;
    word.bits |= 1;
    unsigned char bytes[4];
    memcpy(bytes, &word.real, 4);
    data[threadIdx.x] = word.real + bytes[3];
}

int main()
{
    packing<<<1, 3>>>((Flags *)numbers<int>(3), numbers<int>(3));
    punning<<<1, 3>>>(numbers<float>(3));
    return finished();
}

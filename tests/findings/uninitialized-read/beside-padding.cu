// Structs with padding are copied, which is fine; then a field that was left out is used.
#include "../twin.h"

struct Item { char tag; double value; short extra; };

__global__ void fill(Item *items, bool whole)
{
    items[threadIdx.x].tag = 1;
    items[threadIdx.x].value = 2;
    if (whole)
        items[threadIdx.x].extra = 3;
}

__global__ void copy(Item *to, const Item *from) { to[threadIdx.x] = from[threadIdx.x]; }

__global__ void use(Item *items)
{
    items[threadIdx.x].value = items[threadIdx.x].extra; //~ uninitialized-read: read of 2 bytes
}

void program(bool mended)
{
    Item *items, *copies;
    cudaMalloc(&items, 8 * sizeof(Item));
    cudaMalloc(&copies, 8 * sizeof(Item));
    fill<<<1, 8>>>(items, mended);
    copy<<<1, 8>>>(copies, items);
    use<<<1, 8>>>(items);
}

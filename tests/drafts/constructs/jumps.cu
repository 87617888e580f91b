// `goto` and `switch`: forwards, backwards, falling through, and into a loop.
#include "../arrays.h"

enum Mode { KEEP, NEGATE, SQUARE = 4 };

__global__ void searching(int *data)
{
    int i, tries = 0;
again:
    for (i = 0; i < 8; i++)
        if (data[i] == 9 + tries)
            goto found;
    i = -1;
found:
    data[8 + tries] = i;
    if (++tries < 3)
        goto again;
}

__global__ void choosing(int *data)
{
    int value = data[threadIdx.x];
    switch ((Mode)threadIdx.x) {
    case KEEP:
        break;
    case NEGATE:
    case 2:
        value = -value;
        break;
    default:
        value++;
    }
    switch (threadIdx.x) {
    case 0:
        value += 100;
    case SQUARE:
        if (value > 50)
            break;
        value *= value;
    default:
        value -= 1;
    }
    data[threadIdx.x] = value;
}

__global__ void intoLoop(int *data)
{
    int rounds = 2, sum = 0;
    switch (threadIdx.x % 3) {
    case 0:
        do {
            sum += 100;
        case 2:
            sum += 10;
        case 1:
            sum += 1;
        } while (--rounds > 0);
    }
    data[threadIdx.x] = sum;
}

int main()
{
    searching<<<1, 1>>>(numbers<int>(11));
    choosing<<<1, 6>>>(numbers<int>(6));
    intoLoop<<<1, 3>>>(numbers<int>(3));
    return finished();
}

// Kernels whose results would show the order of their blocks. With no argument they are all right,
// and with one, blocks also meet on purpose. Either way, the number of cores must change nothing.

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include <vector>

const int BLOCKS = 150, THREADS = 96, ITEMS = BLOCKS * THREADS;

__host__ __device__ unsigned scramble(unsigned x)
{
    x = (x ^ x >> 15) * 0x2c1b3c6d;
    x = (x ^ x >> 12) * 0x297a2d39;
    return x ^ x >> 15;
}

__device__ unsigned item()
{
    return blockIdx.x * THREADS + threadIdx.x;
}

// The terms differ in size, so each order of adding them rounds differently.
__global__ void addFloats(unsigned *out)
{
    atomicAdd((float *)out + item() % 3, ldexpf(scramble(item()) % 1000, item() % 30 - 15));
}

__global__ void mixAtomics(unsigned *out)
{
    unsigned x = scramble(item());
    atomicAdd(out + x % 7, x);
    atomicMax(out + x % 5, x);
    atomicXor(out + x % 9, x);
    atomicAdd((unsigned long long *)out + 8 + x % 2, (unsigned long long)x << 20);
}

__global__ void takeTickets(unsigned *out)
{
    out[1 + item()] = atomicAdd(out, 1);
}

__global__ void report(unsigned *out)
{
    out[item()] = item();
    if (threadIdx.x == 5 && blockIdx.x % 10 == 0)
        printf("block %d has %u\n", blockIdx.x, out[item()]);
}

// Blocks share words and pages, but no byte.
__global__ void interleave(unsigned *out)
{
    ((unsigned char *)out)[threadIdx.x * BLOCKS + blockIdx.x] += scramble(item());
}

__global__ void waitForLater(unsigned *out)
{
    if (threadIdx.x == 0) {
        volatile unsigned *flags = out;
        unsigned next = blockIdx.x % 30 == 29 ? 1 : 0;
        while (next == 0)
            next = flags[blockIdx.x + 1];
        flags[blockIdx.x] = next + 1;
    }
}

__global__ void lastBlockSums(unsigned *out)
{
    if (threadIdx.x == 0) {
        out[2 + blockIdx.x] = scramble(blockIdx.x);
        __threadfence();
        if (atomicAdd(out, 1) == BLOCKS - 1)
            for (int block = 0; block < BLOCKS; block++)
                out[1] += ((volatile unsigned *)out)[2 + block];
    }
}

// A few threads, picked by `Seed`, reach into other blocks' items. Each instance is a new kernel,
// because the emulator stops sharing out one that has needed its order.
template <int Seed>
__global__ void stray(unsigned *out)
{
    unsigned x = scramble(item() + Seed * ITEMS), other = scramble(x) % ITEMS, own = x;
    bool strays = x % 900 == 0;
    if (strays && Seed % 4 == 0)
        own += out[other];
    if (strays && Seed % 4 == 1)
        ((unsigned short *)out)[2 * other + 1] = x;
    if (strays && Seed % 4 == 2)
        atomicAdd(out + other, x);
    if (strays && Seed % 4 == 3)
        own += out[2 * ITEMS + other % 8];
    out[item()] += own;
}

// The bins start unset, which is one warning. The additions set them, so reading them is no other.
__global__ void countIntoUnset(unsigned *bins)
{
    atomicAdd(bins + blockIdx.x, scramble(item()));
}

__global__ void doubleBins(unsigned *bins)
{
    bins[threadIdx.x] *= 2;
}

static void show(const char *name, void (*kernel)(unsigned *))
{
    std::vector<unsigned> host(2 * ITEMS);
    unsigned *out;
    cudaMalloc(&out, 8 * ITEMS);
    cudaMemset(out, 0, 8 * ITEMS);
    for (int round = 0; round < (kernel == waitForLater ? 1 : 2); round++) {
        kernel<<<BLOCKS, THREADS>>>(out);
        cudaMemcpy(host.data(), out, 8 * ITEMS, cudaMemcpyDeviceToHost);
        unsigned digest = 0;
        for (unsigned word : host)
            digest = scramble(digest + word);
        printf("%s %08x\n", name, digest);
    }
    cudaFree(out);
}

#define SHOW(kernel) show(#kernel, kernel)

int main(int argc, char **)
{
    SHOW(addFloats), SHOW(mixAtomics), SHOW(takeTickets), SHOW(report), SHOW(interleave);
    SHOW(waitForLater), SHOW(lastBlockSums);
    if (argc > 1) {
        unsigned *bins;
        cudaMalloc(&bins, 4 * BLOCKS);
        countIntoUnset<<<BLOCKS, THREADS>>>(bins);
        doubleBins<<<1, BLOCKS>>>(bins);
        SHOW(stray<0>), SHOW(stray<1>), SHOW(stray<2>), SHOW(stray<3>);
        SHOW(stray<4>), SHOW(stray<5>), SHOW(stray<6>), SHOW(stray<7>);
    }
    // Another thread leaves page faults that are not this one's.
    rusage all, own;
    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &own);
    puts(all.ru_minflt > own.ru_minflt ? "together" : "alone");
}

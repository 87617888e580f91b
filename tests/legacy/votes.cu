// Votes and shuffles without a mask: in a whole warp, in a branch, and in a partial warp.
#include <sm_11_atomic_functions.h>

__global__ void vote(unsigned *out)
{
    const int lane = threadIdx.x % 32;
    out += 8 * threadIdx.x;
    out[0] = __ballot(lane % 3 == 0);
    out[1] = 10 * __all(lane < 8) + any(lane == 20);
    out[2] = __shfl(100 + lane, 2);
    out[3] = __shfl_xor(lane, 1) + 100 * __shfl_up(lane, 1, 4);
    out[4] = (unsigned)__shfl_down(lane + 0.5f, 2, 8);
    if (lane % 2)
        out[5] = __ballot(1), out[6] = __all(lane % 2), out[7] = __any(lane == 4);
}

int main()
{
    unsigned *out, seen[40][8];
    cudaMalloc(&out, sizeof seen);
    cudaMemset(out, 0, sizeof seen);
    vote<<<1, 40>>>(out);
    cudaMemcpy(seen, out, sizeof seen, cudaMemcpyDeviceToHost);
    for (int thread = 0; thread < 40; thread += 13) {
        for (int i = 0; i < 8; i++)
            printf(i % 5 ? " %u" : " %x", seen[thread][i]);
        printf("\n");
    }
}

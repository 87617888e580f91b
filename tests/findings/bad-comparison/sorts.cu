#include <thrust/device_ptr.h>
#include <thrust/sort.h>

#include "../twin.h"

struct Either {
    bool is_right;
    __host__ __device__ bool operator()(int2 a, int2 b) const { return a.x < b.x || ((!is_right || a.x == b.x) && a.y < b.y); }
};

struct AtMost {
    int slack;
    __host__ __device__ bool operator()(int2 a, int2 b) const { return a.x < b.x + slack; }
};

void program(bool)
{
    int2 pairs[21];
    int scores[21];
    for (int i = 0; i < 21; i++)
        pairs[i] = make_int2(i % 10, -i), scores[i] = i % 10;
    thrust::device_ptr<int2> there(zeros<int2>(21));
    cudaMemcpy(there.get(), pairs, sizeof pairs, cudaMemcpyHostToDevice);
    thrust::sort(there, there + 21, Either{bug() != 0}); //~ bad-comparison: not a strict weak order
    thrust::stable_sort(pairs, pairs + 21, AtMost{bug() == 1}); //~ bad-comparison: both ways round
    if (bug() == 2)
        thrust::sort_by_key(scores, scores + 21, pairs, thrust::greater_equal<int>()); //~ bad-comparison: not a strict weak order
    thrust::sort_by_key(scores, scores + 21, pairs); //~ help: use `>` for `>=`
}

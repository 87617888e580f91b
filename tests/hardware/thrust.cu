// Thrust's algorithms, on sizes below a tile and of many tiles.

#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/host_vector.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/scan.h>
#include <thrust/set_operations.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>

#include "digest.h"

typedef thrust::device_vector<int> Ints;

struct IsOdd {
    __host__ __device__ bool operator()(int x) const { return x & 1; }
};
struct Square {
    __host__ __device__ long long operator()(int x) const { return (long long)x * x; }
};
struct ByLastDigit {
    __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

static void show(const char *name, const Ints &values)
{
    show(name, thrust::host_vector<int>(values));
}

int main()
{
    for (int n : {1, 77, 4097, 40001}) {
        Random random(n);
        thrust::host_vector<int> host(n);
        for (int &x : host)
            x = (int)random.below(3000) - 1000;
        const Ints input = host;
        Ints sorted = input, out(n), keys = input;

        thrust::sort(sorted.begin(), sorted.end());
        show("sort", sorted);
        thrust::stable_sort(keys.begin(), keys.end(), ByLastDigit());
        show("stable_sort", keys);
        thrust::device_vector<double> reals = input;
        thrust::sequence(out.begin(), out.end());
        thrust::sort_by_key(reals.begin(), reals.end(), out.begin());
        show("sort_by_key", out);

        thrust::inclusive_scan(input.begin(), input.end(), out.begin());
        show("inclusive_scan", out);
        thrust::exclusive_scan_by_key(sorted.begin(), sorted.end(), input.begin(), out.begin());
        show("exclusive_scan_by_key", out);
        thrust::lower_bound(sorted.begin(), sorted.end(), input.begin(), input.end(), out.begin());
        show("lower_bound", out);

        out.erase(thrust::copy_if(input.begin(), input.end(), out.begin(), IsOdd()), out.end());
        show("copy_if", out);
        thrust::stable_partition(keys.begin(), keys.end(), IsOdd());
        show("stable_partition", keys);
        Ints distinct = sorted;
        distinct.erase(thrust::unique(distinct.begin(), distinct.end()), distinct.end());
        show("unique", distinct);
        out.resize(n + distinct.size());
        thrust::merge(sorted.begin(), sorted.end(), distinct.begin(), distinct.end(), out.begin());
        show("merge", out);
        out.erase(thrust::set_difference(sorted.begin(), sorted.end(), distinct.begin(),
                                         distinct.end(), out.begin()),
                  out.end());
        show("set_difference", out);

        printf("transform_reduce: %lld\n",
               thrust::transform_reduce(input.begin(), input.end(), Square(), 0LL,
                                        thrust::plus<long long>()));
        printf("count_if: %d\n", (int)thrust::count_if(input.begin(), input.end(), IsOdd()));
        printf("max_element: %d\n",
               (int)(thrust::max_element(input.begin(), input.end()) - input.begin()));
    }
}

// Sums values, and sums them by runs of equal keys, with Thrust.
//
//   thrust-reduce-legacy [--n=N] [--keys=zeros|equal|distinct|negative|runs] [--run=MEAN]
//                        [--values=zeros|small|huge] [--seed=S] [--layout]
//
// The defaults are the report's: four vectors of ten zeros.

#include <stdio.h>

#include <thrust/device_vector.h>
#include <thrust/functional.h>
#include <thrust/host_vector.h>
#include <thrust/reduce.h>

#include <cutil_inline.h>
#include <cuport/sample.h>

#include "run.h"

#define MOST_PRINTED 10

enum Keys { ZERO_KEYS, EQUAL, DISTINCT, NEGATIVE, RUNS };
enum Values { ZERO_VALUES, SMALL, HUGE_VALUES };

// Signed overflow is undefined, and these sums may wrap.
struct WrappingPlus {
    __host__ __device__ int operator()(int a, int b) const
    {
        return (int)((unsigned int)a + (unsigned int)b);
    }
};

static int nextKey(int kind, int i, int previous, int meanRun, Random *random)
{
    switch (kind) {
    case EQUAL:
        return 7;
    case DISTINCT:
        return i;
    case NEGATIVE: // unsorted, so a key comes back in later runs
        return INT_MIN + (int)random->below(3);
    case RUNS:
        return previous + (random->below(meanRun) == 0);
    }
    return 0;
}

static int nextValue(int kind, Random *random)
{
    switch (kind) {
    case SMALL:
        return (int)random->below(201) - 100;
    case HUGE_VALUES:
        return (int)random->bits();
    }
    return 0;
}

int main(int argc, char **argv)
{
    Options options(argc, argv);
    int n = options.integer("n", 10, 0, 1 << 30);
    int keyKind = options.choice("keys", "zeros|equal|distinct|negative|runs");
    int valueKind = options.choice("values", "zeros|small|huge");
    int meanRun = options.integer("run", 4, 1, INT_MAX);
    Random random(options.integer("seed", 1, 0, INT_MAX));
    cutilDeviceInit(argc, argv);
    if (options.flag("layout"))
        return printLayouts<Layouts>();

    thrust::host_vector<int> h_keys(n), h_values(n);
    for (int i = 0; i < n; i++) {
        h_keys[i] = nextKey(keyKind, i, i ? h_keys[i - 1] : 0, meanRun, &random);
        h_values[i] = nextValue(valueKind, &random);
    }
    thrust::device_vector<int> keys = h_keys, values = h_values, outKeys(n), outValues(n);

    unsigned int timer;
    cutilCheckError(cutCreateTimer(&timer));
    cutilCheckError(cutStartTimer(timer));
    int sum = thrust::reduce(values.begin(), values.end(), 0, WrappingPlus());
    int runs = thrust::reduce_by_key(keys.begin(), keys.end(), values.begin(), outKeys.begin(),
                                     outValues.begin(), thrust::equal_to<int>(), WrappingPlus())
                   .first -
               outKeys.begin();
    cutilSafeCall(cudaThreadSynchronize());
    cutilCheckError(cutStopTimer(timer));
    fprintf(stderr, "time: %f ms\n", cutGetTimerValue(timer));
    cutilCheckError(cutDeleteTimer(timer));

    h_keys = outKeys;
    h_values = outValues;
    printf("items: %d\nsum: %d\nruns: %d\n", n, sum, runs);
    Digest digest;
    for (int i = 0; i < runs; i++) {
        Run run = {h_keys[i], h_values[i]};
        if (i < MOST_PRINTED)
            printf("key %d: %d\n", run.key, run.value);
        digest.add(run.key);
        digest.add(run.value);
    }
    printf("digest of the runs: 0x%016llx\n", digest.hash);
    return 0;
}

// cuRAND's device API, and its host API's default generator through a mix of calls.
#include <curand.h>
#include <curand_kernel.h>
#include <vector>

#include "digest.h"

const int MOST = 10000;
static curandGenerator_t generator;
static void *values;

template <class State>
__global__ void draw(unsigned *out)
{
    State state;
    curand_init(2010, threadIdx.x, 77, &state);
    unsigned *const own = out + 4 * threadIdx.x;
    own[0] = curand(&state), own[1] = __float_as_uint(curand_uniform(&state));
    own[2] = lrintf(100 * curand_normal(&state)),
    own[3] = lrint(1e6 * curand_normal_double(&state));
}

template <class T>
std::vector<T> fetch(int count)
{
    std::vector<T> all(count);
    cudaMemcpy(&all[0], values, count * sizeof(T), cudaMemcpyDeviceToHost);
    return all;
}

static void showNext(const char *name)
{
    curandGenerate(generator, (unsigned *)values, 5000);
    show(name, fetch<unsigned>(5000));
}

int main()
{
    cudaMalloc(&values, MOST * sizeof(double));
    draw<curandState><<<1, 8>>>((unsigned *)values), show("XORWOW", fetch<unsigned>(32));
    draw<curandStatePhilox4_32_10><<<1, 8>>>((unsigned *)values),
        show("Philox", fetch<unsigned>(32));

    curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
    showNext("no seed");
    curandSetPseudoRandomGeneratorSeed(generator, 0x123456789abULL), showNext("seeded");
    curandSetGeneratorOffset(generator, 5000000123ULL), showNext("offset");
    curandGenerateUniform(generator, (float *)values, MOST), show("floats", fetch<unsigned>(MOST));
    curandGenerateUniformDouble(generator, (double *)values, 4099),
        show("doubles", fetch<long long>(4099));
    showNext("after those");
    curandGenerateNormal(generator, (float *)values, MOST, 1, 2);
    std::vector<float> floats = fetch<float>(MOST);
    printf("normal %.3f %.3f %.3f\n", floats[0], floats[1], floats[MOST - 1]);
    curandGenerateLogNormal(generator, (float *)values, 6, 0.5f, 0.25f), floats = fetch<float>(6);
    printf("log-normal %.3f %.3f\n", floats[0], floats[5]);
    curandGenerateNormalDouble(generator, (double *)values, MOST, 1, 2);
    std::vector<double> doubles = fetch<double>(MOST);
    printf("normal %.10f %.10f %.10f\n", doubles[0], doubles[1], doubles[MOST - 1]);
    curandGenerateLogNormalDouble(generator, (double *)values, 6, 0.5, 0.25),
        doubles = fetch<double>(6);
    printf("log-normal %.10f %.10f\n", doubles[0], doubles[5]);
    showNext("after those");
    printf("odd %d\n", curandGenerateNormal(generator, (float *)values, 5, 0, 1));
    printf("null %d %d\n", curandCreateGenerator(0, CURAND_RNG_PSEUDO_DEFAULT),
           curandCreateGeneratorHost(0, CURAND_RNG_PSEUDO_DEFAULT));
    curandDestroyGenerator(generator);

    std::vector<unsigned> on_host(5000);
    curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_XORWOW);
    curandGenerate(generator, &on_host[0], on_host.size());
    show("on the host", on_host);
    return curandDestroyGenerator(generator);
}

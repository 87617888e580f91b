// The old helpers where they were peculiar, and names that programs defined for themselves.
#include <cutil_inline.h>
#include <cutil_math.h>
#include <helper_string.h>
#include <shrUtils.h>
#include <sys/stat.h>

inline __host__ __device__ float smoothstep(float, float, float)
{
    return 7;
}
inline __host__ __device__ float3 operator-(const float3 &a, float b)
{
    return make_float3(a.x - 2 * b);
}
template <class T>
T lerp(T a, T b, float t)
{
    return a + t * (b - a);
}

__device__ double atomicAdd(double *cell, double amount)
{
    unsigned long long *bits = (unsigned long long *)cell, seen = 0, before;
    do {
        before = seen;
        seen = atomicCAS(bits, before,
                         __double_as_longlong(__longlong_as_double(before) + 2 * amount));
    } while (seen != before);
    return __longlong_as_double(seen);
}

__device__ inline double __shfl_xor(double value, int mask, int width = 32)
{
    return __hiloint2double(__shfl_xor(__double2hiint(value), mask, width),
                            __shfl_xor(__double2loint(value), mask, width));
}

template <class T>
__device__ T __shfl(T value, int, int = 32)
{
    return value + 100;
}
static __device__ float __ldg(const float *place)
{
    return *place + 1000;
}
__host__ __device__ float norm3df(float x, float y, float z)
{
    return x + y + z;
}

struct Totals {
    double poured, swapped;
    float loaded, norm;
    int count, shuffled;
};

__global__ void useOwn(Totals *totals)
{
    const double other = __shfl_xor(0.5 + threadIdx.x, 1);
    atomicAdd(&totals->poured, 0.5), atomicAdd(&totals->count, 1);
    if (threadIdx.x == 0) {
        totals->swapped = other, totals->shuffled = __shfl(1, 0);
        totals->loaded = __ldg(&totals->norm), totals->norm = norm3df(1.0f, 2.0f, 2.0f);
    }
}

static void showFile(const char *path)
{
    FILE *file = fopen(path, "rb");
    for (int next; (next = getc(file)) != EOF;)
        printf(next < ' ' ? "<%d>" : "%c", next);
    printf("\n"), fclose(file);
}

int main(int argc, char **)
{
    Totals *totals;
    if (argc > 1)
        CUDA_SAFE_CALL(cudaErrorUnknown);
    else
        CUDA_SAFE_CALL(cudaMallocManaged(&totals, sizeof *totals));
    CUDA_SAFE_CALL(cudaMemset(totals, 0, sizeof *totals))
    useOwn<<<1, 32>>>(totals), cudaThreadSynchronize();
    printf("own %g %d %g %d %g %g\n", totals->poured, totals->count, totals->swapped,
           totals->shuffled, totals->loaded, totals->norm);
    printf("vectors %g %g %g %g\n", smoothstep(0.0f, 4.0f, 2.0f), (make_float3(5) - 1.0f).x,
           (6.0f / make_float2(2, 3)).y, lerp(1.0, 3.0, 0.5f));

    const char *words[] = {"bin/old", "-N=2", "-n=3", "--Quiet", "-size5", "-big=1e3", "-device=9"};
    int lower = 0, upper = 0, size = -1, big = -1;
    char stale[] = "stale", *text = stale;
    cutGetCmdLineArgumenti(7, words, "n", &lower), cutGetCmdLineArgumenti(7, words, "N", &upper);
    CUT_SAFE_CALL(cutGetCmdLineArgumenti(7, words, "size", &size));
    CUT_SAFE_CALL(cutGetCmdLineArgumenti(7, words, "big", &big));
    CUT_SAFE_CALL(cutGetCmdLineArgumentstr(7, words, "file", &text));
    printf("cutil %d %d %d %d %d %d\n", lower, upper, cutCheckCmdLineFlag(7, words, "quiet"), size,
           big, !text);
    printf("helper %d %d\n", getCmdLineArgumentInt(7, words, "size"),
           getCmdLineArgumentInt(7, words, "big"));
    CUT_DEVICE_INIT(7, words);
    printf("device %d\n", cutilDeviceInit(7, words));

    const float wanted[] = {1 / 3.0f, 2e7f}, near[] = {0.3338f, 2e7f};
    const unsigned char dark[] = {10, 20, 30}, lighter[] = {11, 20, 30};
    printf("thresholds %d %d %d %d\n", cutComparefet(wanted, near, 2, 1e-6f, 0),
           cutComparefe(wanted, near, 2, 1e-6f), cutCompareubt(dark, lighter, 3, 1, 0),
           cutCompareubt(dark, lighter, 3, 1.5f, 0));

    char *letters = NULL;
    unsigned count, width = 2, height = 1;
    cutWriteFilef("floats", wanted, 2, 0.5f), showFile("floats");
    cutWriteFileb("letters", "a#7", 3), showFile("letters");
    cutReadFileb("letters", &letters, &count), printf("%.*s\n", count, letters);
    unsigned char room[8], *pixels = room;
    cutSavePPMub("one.ppm", dark, 1, 1), showFile("one.ppm");
    printf("another size %d\n", cutLoadPPMub("one.ppm", &pixels, &width, &height));
    cutLoadPPM4ub("one.ppm", &pixels, &width, &height);
    printf("allocated %d %d\n", pixels != room, pixels[2]);

    mkdir("data", 0777), cutWriteFileb("data/floats", "", 0);
    printf("found %s %s\n", cutFindFilePath("floats", words[0]),
           shrFindFilePath("floats", words[0]));
    shrLog(LOGBOTH, 0, "with an int %d %g\n", 1, 2.5);
    shrLog(LOGCONSOLE | MASTER, 0.0, "with a double %d %g\n", 1, 2.5);
    shrLog(LOGFILE, 0, "not shown\n");
}

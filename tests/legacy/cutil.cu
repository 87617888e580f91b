// The cutil helpers do real work, and each comparison can fail.
#include <cutil_inline.h>
#include <cutil_math.h>
#include <multithreading.h>

__global__ void turn(float3 *v)
{
    *v = cross(normalize(*v), make_float3(0, 0, 2)) + lerp(make_float3(1), make_float3(3), 0.5f);
}

static CUT_THREADPROC twice(int *value)
{
    *value *= 2;
    CUT_THREADEND;
}

int main(int argc, char **argv)
{
    CUT_DEVICE_INIT(argc, argv)
    unsigned int timer = 0;
    cutilCheckError(cutCreateTimer(&timer));
    cutStartTimer(timer);

    float3 v = make_float3(3, 0, 4), *on_device;
    CUDA_SAFE_CALL(cudaMalloc((void **)&on_device, sizeof v))
    cutilSafeCall(cudaMemcpy(on_device, &v, sizeof v, cudaMemcpyHostToDevice));
    turn<<<1, 1>>>(on_device);
    CUT_CHECK_ERROR("turn")
    cutilSafeCall(cudaMemcpy(&v, on_device, sizeof v, cudaMemcpyDeviceToHost));
    printf("vector %.3f %.3f %.3f\n", v.x, v.y, v.z);

    const char *words[] = {"program", "--n=12", "-scale=0.5", "--quiet"};
    int n = 0, absent = 7;
    float scale = 0;
    cutGetCmdLineArgumenti(4, words, "n", &n);
    cutGetCmdLineArgumenti(4, words, "absent", &absent);
    cutGetCmdLineArgumentf(4, words, "scale", &scale);
    printf("arguments %d %d %g %d %d\n", n, absent, scale, cutCheckCmdLineFlag(4, words, "quiet"),
           cutCheckCmdLineFlag(4, words, "qui"));

    float written[] = {0, 0.2f, 0.6f, 1}, near[] = {0, 0.2f, 0.61f, 1}, *read = NULL, *greys = NULL;
    unsigned int count, width, height;
    CUT_SAFE_CALL(cutWriteFilef("numbers.dat", written, 4, 0))
    CUT_SAFE_CALL(cutReadFilef(cutFindFilePath("numbers.dat", argv[0]), &read, &count))
    printf("file %u %d, missing %d\n", count, cutComparef(written, read, 4),
           cutFindFilePath("missing.dat", argv[0]) == NULL);
    printf("comparisons %d %d %d %d %d\n", cutComparef(written, near, 4),
           cutComparefe(written, near, 4, 0.1f), cutComparefe(written, near, 4, 0.001f),
           cutCompareL2fe(written, near, 4, 0.1f), cutCompareL2fe(written, near, 4, 0.001f));
    cutSavePGMf("greys.pgm", written, 2, 2);
    cutLoadPGMf("greys.pgm", &greys, &width, &height);
    printf("image %ux%u %d\n", width, height, cutComparefe(written, greys, 4, 0.005f));

    cutEndThread(cutStartThread((CUT_THREADROUTINE)twice, &n));
    cutStopTimer(timer);
    printf("thread %d, timer %d\n", n, cutGetTimerValue(timer) > 0);
    CUT_EXIT(argc, argv)
}

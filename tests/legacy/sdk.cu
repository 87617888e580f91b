// The helpers of SDK 3 and 4, and of CUDA 5.
#include <helper_cuda.h>
#include <sdkHelper.h>
#include <shrQATest.h>
#include <shrUtils.h>

int main(int argc, char **argv)
{
    shrQAStart(argc, argv);
    shrSetLogFileName("log.txt");
    shrLog("logged %d\n", (int)shrRoundUp(32, 33));
    std::string line;
    std::getline(std::ifstream("log.txt"), line);
    std::cout << "the file has " << line << std::endl;

    StopWatchInterface *timer = NULL;
    sdkCreateTimer(&timer);
    sdkStartTimer(&timer);
    checkCudaErrors(cudaSetDevice(findCudaDevice(argc, argv)));
    sdkStopTimer(&timer);
    printf("cores %d %d\n", ConvertSMVer2Cores(2, 1), _ConvertSMVer2Cores(9, 0));

    const int expected[] = {1, 2, 3, 4}, found[] = {1, 2, 3, 9};
    printf("comparisons %d %d\n", compareData(expected, found, 4, 0, 0.0f),
           compareData(expected, found, 4, 0, 0.5f));

    unsigned char pixels[] = {1, 2, 3, 4, 5, 6}, *loaded = NULL;
    unsigned width, height, channels;
    __savePPM("two.ppm", pixels, 2, 1, 3);
    __loadPPM("two.ppm", &loaded, &width, &height, &channels);
    printf("image %u %u %u %d\n", width, height, channels, loaded[5]);
    shrQAFinishExit(argc, argv, sdkGetTimerValue(&timer) > 0 ? QA_PASSED : QA_FAILED);
}

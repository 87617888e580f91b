/* The CUDA SDK's utility library, as programs of 2008-2012 call it. Header-only; C or C++. */
#ifndef CUPORT_CUTIL_H
#define CUPORT_CUTIL_H

#include "cuport/arguments.h"
#include "cuport/checks.h"
#include "cuport/comparisons.h"
#include "cuport/devices.h"
#include "cuport/removed.h"
#include "cuport/timers.h"

/* Before SDK 2.0, CUT_DEVICE_INIT took no arguments. */
#define CUPORT_THIRD(a, b, chosen, ...) chosen
#define CUPORT_WITH_ARGUMENTS(argc, argv) (argc), (const char **)(argv)
#define CUPORT_WITHOUT_ARGUMENTS(...) 0, NULL
#define CUPORT_ARGUMENTS(...)                                                                      \
    CUPORT_THIRD(__VA_ARGS__, CUPORT_WITH_ARGUMENTS, CUPORT_WITHOUT_ARGUMENTS, 0)(__VA_ARGS__)

/* These were brace blocks, so callers may leave out the semicolon. */
/* clang-format off */
#define CUDA_SAFE_CALL(call) { cuportCheck((call), #call, __FILE__, __LINE__); }
#define CUDA_SAFE_CALL_NO_SYNC(call) { cuportCheck((call), #call, __FILE__, __LINE__); }
#define CUDA_SAFE_THREAD_SYNC() { cuportCheck(cudaDeviceSynchronize(), "waiting", __FILE__, __LINE__); }
#define CU_SAFE_CALL(call) { cuportCheckCode((call), "CUDA", #call, __FILE__, __LINE__); }
#define CU_SAFE_CALL_NO_SYNC(call) { cuportCheckCode((call), "CUDA", #call, __FILE__, __LINE__); }
#define CU_SAFE_CTX_SYNC() { CU_SAFE_CALL(cuCtxSynchronize()); }
#define CUFFT_SAFE_CALL(call) { cuportCheckCode((call), "cuFFT", #call, __FILE__, __LINE__); }
#define CUT_SAFE_CALL(call) { cuportCheckTrue((call), #call, __FILE__, __LINE__); }
#define CUT_SAFE_MALLOC(call) { cuportCheckTrue(!!(call), #call, __FILE__, __LINE__); }
#define CUT_CONDITION(test) { cuportCheckTrue(!!(test), #test, __FILE__, __LINE__); }
#define CUT_CHECK_ERROR(message) { cuportCheckLaunch((message), __FILE__, __LINE__); }
#define CUT_DEVICE_INIT(...) { cuportInitDevice(CUPORT_ARGUMENTS(__VA_ARGS__), 0, __FILE__, __LINE__); }
#define CUT_CHECK_DEVICE() { CUT_DEVICE_INIT(); }
#define CUT_DEVICE_INIT_DRV(device, ...) { int n_ = 0; cutGetCmdLineArgumenti(CUPORT_ARGUMENTS(__VA_ARGS__), "device", &n_); \
    CU_SAFE_CALL(cuInit(0)) CU_SAFE_CALL(cuDeviceGet(&(device), n_)); }
#define CUT_EXIT(argc, argv) { cuportExit((argc), (const char **)(argv), EXIT_SUCCESS); }
/* clang-format on */

/* Only -deviceemu counted bank conflicts. */
#define CUT_BANK_CHECKER(array, index) (array)[index]

#endif

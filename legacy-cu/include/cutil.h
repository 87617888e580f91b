/* The CUDA SDK's utility library, as programs of 2008-2012 call it. Header-only; C or C++. */
#ifndef CUPORT_CUTIL_H
#define CUPORT_CUTIL_H
#pragma GCC system_header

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

/* In some SDK releases the macros below were brace blocks, so callers may leave out the semicolon.
 * In others they were statements, so callers put a semicolon before an `else`. Here they are
 * blocks, and cuport's compilers drop a semicolon between such a block and an `else`. They
 * recognise the block by the `(void)0;` at its end. */
/* clang-format off */
#define CUPORT_BLOCK(...) { __VA_ARGS__; (void)0; }
#define CUDA_SAFE_CALL(call) CUPORT_BLOCK(cuportCheckAndWait((call), #call, __FILE__, __LINE__))
#define CUDA_SAFE_CALL_NO_SYNC(call) CUPORT_BLOCK(cuportCheck((call), #call, __FILE__, __LINE__))
#define CUDA_SAFE_THREAD_SYNC() CUPORT_BLOCK(cuportCheck(cudaDeviceSynchronize(), "waiting", __FILE__, __LINE__))
#define CU_SAFE_CALL_NO_SYNC(call) CUPORT_BLOCK(cuportCheckCode((call), "CUDA", #call, __FILE__, __LINE__))
#define CU_SAFE_CTX_SYNC() CU_SAFE_CALL_NO_SYNC(cuCtxSynchronize())
#define CUFFT_SAFE_CALL(call) CUPORT_BLOCK(cuportCheckCode((call), "cuFFT", #call, __FILE__, __LINE__))
#define CUT_SAFE_MALLOC(call) CUPORT_BLOCK(cuportCheckTrue(!!(call), #call, __FILE__, __LINE__))
#define CUT_CONDITION(test) CUPORT_BLOCK(cuportCheckTrue(!!(test), #test, __FILE__, __LINE__))
#define CUT_CHECK_ERROR(message) CUPORT_BLOCK(cuportCheckLaunch((message), __FILE__, __LINE__))
#define CUT_DEVICE_INIT(...) CUPORT_BLOCK(cuportInitNearest(CUPORT_ARGUMENTS(__VA_ARGS__), __FILE__, __LINE__))
#define CUT_CHECK_DEVICE() CUT_DEVICE_INIT()
#define CUT_DEVICE_INIT_DRV(device, ...) CUPORT_BLOCK(int count_ = 0; CU_SAFE_CALL_NO_SYNC(cuInit(0)) cuDeviceGetCount(&count_); \
    CU_SAFE_CALL_NO_SYNC(cuDeviceGet(&(device), cuportNearest(CUPORT_ARGUMENTS(__VA_ARGS__), count_))))
#define CUT_EXIT(argc, argv) CUPORT_BLOCK(cuportExit((argc), (const char **)(argv), EXIT_SUCCESS))

#ifdef _DEBUG
/* Waits only if there is a context: the call may have been made without one, or have destroyed
 * it. */
#define CU_SAFE_CALL(call) CUPORT_BLOCK(CUcontext context_ = NULL; CU_SAFE_CALL_NO_SYNC(call) \
    cuCtxGetCurrent(&context_); if (context_) CU_SAFE_CTX_SYNC())
#define CUT_SAFE_CALL(call) CUPORT_BLOCK(cuportCheckTrue((call), #call, __FILE__, __LINE__))
#else
#define CU_SAFE_CALL CU_SAFE_CALL_NO_SYNC
/* In 2008 this checked nothing, so programs wrap calls that fail, such as one for an absent flag. */
#define CUT_SAFE_CALL(call) CUPORT_BLOCK((void)(call))
#endif
/* clang-format on */

#define CUTIL_API
#define DLL_MAPPING

/* A plain access: only builds with -deviceemu counted bank conflicts. */
#define CUT_BANK_CHECKER(array, index) (array)[index]

#endif

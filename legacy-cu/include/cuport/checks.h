/* What the check macros do: report on stderr and exit. */
#ifndef CUPORT_CHECKS_H
#define CUPORT_CHECKS_H

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#include "arguments.h"
#include "terminal.h"

/* The test matrix reads the number after "CUDA error". */
static inline void cuportCheck(cudaError_t error, const char *what, const char *file, int line)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "%s:%d: CUDA error %d (%s: %s) in %s\n", file, line, (int)error,
            cudaGetErrorName(error), cudaGetErrorString(error), what);
    exit(EXIT_FAILURE);
}

/* As in the SDK, only a build with _DEBUG waits for the device. Otherwise a fault in a kernel
 * surfaces at the next call that waits. */
static inline void cuportCheckAndWait(cudaError_t error, const char *what, const char *file,
                                      int line)
{
    cuportCheck(error, what, file, line);
#ifdef _DEBUG
    cuportCheck(cudaDeviceSynchronize(), what, file, line);
#endif
}

static inline void cuportCheckLaunch(const char *message, const char *file, int line)
{
    cuportCheckAndWait(cudaGetLastError(), message, file, line);
}

static inline void cuportCheckCode(int code, const char *library, const char *what,
                                   const char *file, int line)
{
    if (code == 0)
        return;
    fprintf(stderr, "%s:%d: %s error %d in %s\n", file, line, library, code, what);
    exit(EXIT_FAILURE);
}

/* Exits, at a terminal only after Enter is pressed. Old programs waited like this to keep their
 * console window open. */
static inline void cuportExit(int argc, const char **argv, int status)
{
    if (cuportIsTerminal(0) && cuportIsTerminal(1) &&
        !cutCheckCmdLineFlag(argc, argv, "noprompt") &&
        !cutCheckCmdLineFlag(argc, argv, "qatest")) {
        printf("\nPress Enter to exit.\n");
        getchar();
    }
    exit(status);
}

static inline void cuportCheckTrue(int result, const char *what, const char *file, int line)
{
    if (result)
        return;
    fprintf(stderr, "%s:%d: %s failed\n", file, line, what);
    exit(EXIT_FAILURE);
}

#endif

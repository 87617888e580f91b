/* What the check macros do: report on stderr and exit. */
#ifndef CUPORT_CHECKS_H
#define CUPORT_CHECKS_H

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#include "arguments.h"

/* Programs have names of their own that all of unistd.h would clash with. */
#ifdef __cplusplus
extern "C"
#endif
    int cuportIsTerminal(int file) __asm__("isatty");

/* The test matrix reads the number after "CUDA error". */
static inline void cuportCheck(cudaError_t error, const char *what, const char *file, int line)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "%s:%d: CUDA error %d (%s: %s) in %s\n", file, line, (int)error,
            cudaGetErrorName(error), cudaGetErrorString(error), what);
    exit(EXIT_FAILURE);
}

/* Does not wait for the kernel: a fault in it surfaces at the next call that does. */
static inline void cuportCheckLaunch(const char *message, const char *file, int line)
{
    cuportCheck(cudaGetLastError(), message, file, line);
}

static inline void cuportCheckCode(int code, const char *library, const char *what,
                                   const char *file, int line)
{
    if (code == 0)
        return;
    fprintf(stderr, "%s:%d: %s error %d in %s\n", file, line, library, code, what);
    exit(EXIT_FAILURE);
}

/* Old programs waited, to keep a console window open. */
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

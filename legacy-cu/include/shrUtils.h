/* The SDK's shared utilities: a log, and cutil's functions under other names. */
#ifndef CUPORT_SHRUTILS_H
#define CUPORT_SHRUTILS_H

/* Programs count on getting these too. */
#include <stdarg.h>
#ifdef __cplusplus
#include <fstream>
#include <iostream>
#include <string>
#include <vector>
#endif

#include "cuport/checks.h"
#include "cuport/comparisons.h"
#include "cuport/cores.h"
#include "cuport/extremes.h"
#include "cuport/timers.h"

#define shrBOOL CUTBoolean
#define shrTRUE CUTTrue
#define shrFALSE CUTFalse
#define shrCheckCmdLineFlag cutCheckCmdLineFlag
#define shrGetCmdLineArgumenti cutGetCmdLineArgumenti
#define shrGetCmdLineArgumentf cutGetCmdLineArgumentf
#define shrGetCmdLineArgumentstr cutGetCmdLineArgumentstr
#define shrGetCmdLineArgumentListstr cutGetCmdLineArgumentListstr
#define shrFindFilePath cutFindFilePath
#define shrFree cutFree
#define shrComparef cutComparef
#define shrComparei cutComparei
#define shrCompareub cutCompareub
#define shrComparefe cutComparefe
#define shrCompareube cutCompareube
#define shrComparefet cutComparefet
#define shrCompareuit cutCompareuit
#define shrCompareubt cutCompareubt
#define shrCompareL2fe cutCompareL2fe
#define shrComparePPM cutComparePPM
#define shrComparePGM cutComparePGM
#define shrLoadPGMub cutLoadPGMub
#define shrSavePGMub cutSavePGMub
#define shrLoadPPM4ub cutLoadPPM4ub
#define shrSavePPM4ub cutSavePPM4ub
#define shrReadFilef cutReadFilef
#define shrReadFiled cutReadFiled
#define shrReadFilei cutReadFilei
#define shrReadFileui cutReadFileui
#define shrReadFileb cutReadFileb
#define shrReadFileub cutReadFileub
#define shrWriteFilef cutWriteFilef
#define shrWriteFiled cutWriteFiled
#define shrWriteFilei cutWriteFilei
#define shrWriteFileui cutWriteFileui
#define shrWriteFileb cutWriteFileb
#define shrWriteFileub cutWriteFileub
#define shrGetCmdLineArgumentu(argc, argv, name, value)                                            \
    cutGetCmdLineArgumenti(argc, argv, name, (int *)(value))
#define shrEXIT(argc, argv) cuportExit((argc), (const char **)(argv), EXIT_SUCCESS)

#define CLAMP(value, low, high) MIN(high, MAX(low, value))
#define HDASHLINE "-----------------------------------------------------------\n"

enum {
    LOGCONSOLE = 1,
    LOGFILE = 2,
    LOGBOTH = 3,
    APPENDMODE = 4,
    MASTER = 8,
    ERRORMSG = 16,
    CLOSELOG = 32
};

/* There is a log file only if the program names one. */
__attribute__((weak)) FILE *cuportLog;

static inline void shrSetLogFileName(const char *path)
{
    if (cuportLog)
        fclose(cuportLog);
    cuportLog = fopen(path, "w");
}

static inline int shrLogEx(int mode, int error, const char *format, ...)
{
    FILE *const files[] = {mode & LOGCONSOLE ? stdout : NULL, mode & LOGFILE ? cuportLog : NULL};
    int i;
    for (i = 0; i < 2; i++) {
        va_list arguments;
        if (!files[i])
            continue;
        if (mode & ERRORMSG)
            fprintf(files[i], "\nerror %d: ", error);
        va_start(arguments, format);
        vfprintf(files[i], format, arguments);
        va_end(arguments);
        fflush(files[i]);
    }
    return mode & ERRORMSG ? error : 0;
}

#define shrLog(...) shrLogEx(LOGBOTH, 0, __VA_ARGS__)

static inline void cuportCheckEqual(long found, long expected, void (*cleanUp)(int),
                                    const char *file, int line)
{
    if (found == expected)
        return;
    fprintf(stderr, "%s:%d: found %ld, expected %ld\n", file, line, found, expected);
    (cleanUp ? cleanUp : exit)(EXIT_FAILURE);
}

#define shrCheckErrorEX(found, expected, cleanUp)                                                  \
    cuportCheckEqual((found), (expected), (cleanUp), __FILE__, __LINE__)
#define shrCheckError(found, expected) shrCheckErrorEX(found, expected, NULL)

__attribute__((weak)) double cuportLastTimes[3];

/* The seconds since the last call for the same one of three counters. */
static inline double shrDeltaT(int counter)
{
    double *const last = &cuportLastTimes[(unsigned)counter % 3], then = *last;
    *last = cuportNow();
    return then ? (*last - then) / 1000 : 0;
}

static inline size_t shrRoundUp(int group, int size)
{
    return (size + group - 1) / group * group;
}

static inline void shrFillArray(float *values, int count)
{
    while (count-- > 0)
        *values++ = rand() / (float)RAND_MAX;
}

#endif

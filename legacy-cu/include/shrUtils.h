/* The SDK's shared utilities: a log, and cutil's functions under other names. */
#ifndef CUPORT_SHRUTILS_H
#define CUPORT_SHRUTILS_H
#pragma GCC system_header

/* Programs expect this header to include these headers too. */
#include <assert.h>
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
#define shrFindFilePath cuportFindShared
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

CUPORT_HELPER void shrSetLogFileName(const char *path)
{
    if (cuportLog)
        fclose(cuportLog);
    cuportLog = fopen(path, "w");
}

static inline int cuportLogTo(int mode, int error, const char *format, va_list arguments)
{
    FILE *const files[] = {mode & LOGCONSOLE ? stdout : NULL, mode & LOGFILE ? cuportLog : NULL};
    int i;
    for (i = 0; i < 2; i++) {
        va_list copy;
        if (!files[i])
            continue;
        if (mode & ERRORMSG)
            fprintf(files[i], "\nerror %d: ", error);
        __builtin_va_copy(copy, arguments);
        vfprintf(files[i], format, copy);
        va_end(copy);
        fflush(files[i]);
    }
    return mode & ERRORMSG ? error : 0;
}

CUPORT_HELPER int shrLogEx(int mode, int error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error = cuportLogTo(mode, error, format, arguments);
    va_end(arguments);
    return error;
}

/* Whether an argument that is either a small int or a string is the int. No string has an address
 * that near to 0. */
static inline int cuportIsNumber(const char *argument)
{
    const size_t bits = (size_t)argument;
    return (bits >> 32 == 0 || ~bits >> 32 == 0) && (unsigned)bits + 0x8000 < 0x10000;
}

/* Before SDK 3.0, shrLog took a mode and then an int or a double ahead of the format. A program's
 * own header may declare any of the three forms, so this one function tells them apart at run
 * time. */
CUPORT_HELPER int shrLog(const char *format, ...)
{
    int mode = LOGBOTH, error = 0;
    va_list arguments;
    va_start(arguments, format);
    if (cuportIsNumber(format)) {
        mode = (int)(size_t)format, format = va_arg(arguments, const char *);
        if (cuportIsNumber(format))
            error = (int)(size_t)format, format = va_arg(arguments, const char *);
        else
            error = (int)va_arg(arguments, double);
    }
    error = cuportLogTo(mode, error, format, arguments);
    va_end(arguments);
    return error;
}

#define shrLog(first, ...) shrLog((const char *)(size_t)(first), ##__VA_ARGS__)

/* Unlike cutLoadPPM4ub, this fills the buffer in `*data` if there is one, and assumes that the
 * buffer is large enough. */
CUPORT_HELPER CUTBoolean shrLoadPPM4ub(const char *path, unsigned char **data, unsigned int *width,
                                       unsigned int *height)
{
    unsigned char *loaded;
    if (!cutLoadPPM4ub(path, &loaded, width, height))
        return CUTFalse;
    if (*data)
        memcpy(*data, loaded, (size_t)4 * *width * *height), free(loaded);
    else
        *data = loaded;
    return CUTTrue;
}

CUPORT_HELPER unsigned char *shrLoadRawFile(const char *path, size_t size)
{
    FILE *file = path ? fopen(path, "rb") : NULL;
    unsigned char *bytes = file ? (unsigned char *)calloc(size + 1, 1) : NULL;
    if (!bytes || fread(bytes, 1, size, file) != size)
        cuportBadFile(file, path, file ? "is truncated" : "cannot be read");
    else
        fclose(file);
    return bytes;
}

CUPORT_HELPER void shrPrintArray(float *values, int count)
{
    int i;
    for (i = 0; i < count; i++)
        shrLog("%d: %.3f\n", i, values[i]);
}

static inline void cuportCheckEqual(long found, long expected, void (*cleanUp)(int),
                                    const char *file, int line)
{
    if (found == expected)
        return;
    fprintf(stderr, "%s:%d: found %ld, expected %ld\n", file, line, found, expected);
    if (cleanUp)
        cleanUp(EXIT_FAILURE);
    else
        exit(EXIT_FAILURE);
}

#define shrCheckErrorEX(found, expected, cleanUp)                                                  \
    cuportCheckEqual((found), (expected), (cleanUp), __FILE__, __LINE__)
#define shrCheckError(found, expected) shrCheckErrorEX(found, expected, NULL)

__attribute__((weak)) double cuportLastTimes[3];

/* Returns the seconds since the last call with the same `counter`, of which there are three. */
CUPORT_HELPER double shrDeltaT(int counter)
{
    double *const last = &cuportLastTimes[(unsigned)counter % 3], then = *last;
    *last = cuportNow();
    return then ? (*last - then) / 1000 : 0;
}

CUPORT_HELPER size_t shrRoundUp(int group, int size)
{
    return (size + group - 1) / group * group;
}

CUPORT_HELPER void shrFillArray(float *values, int count)
{
    while (count-- > 0)
        *values++ = rand() / (float)RAND_MAX;
}

#endif

/* What console programs took from Windows: its clocks, and a few types. */
#ifndef CUPORT_WINDOWS_H
#define CUPORT_WINDOWS_H
#pragma GCC system_header

#include "tchar.h"

typedef int BOOL, INT, LONG;
typedef unsigned char BYTE, UCHAR;
typedef unsigned short WORD, USHORT;
typedef unsigned int DWORD, UINT, ULONG;
typedef long long LONGLONG, INT64;
typedef unsigned long long ULONGLONG, UINT64;
typedef float FLOAT;
typedef char CHAR, *LPSTR;
typedef const char *LPCSTR;
typedef void *HANDLE, *LPVOID;

typedef union _LARGE_INTEGER {
    __extension__ struct {
        DWORD LowPart;
        LONG HighPart;
    };
    LONGLONG QuadPart;
} LARGE_INTEGER, *PLARGE_INTEGER;

typedef struct _SYSTEMTIME {
    WORD wYear, wMonth, wDayOfWeek, wDay, wHour, wMinute, wSecond, wMilliseconds;
} SYSTEMTIME;

#ifndef TRUE
#define TRUE 1
#define FALSE 0
#endif
#define WINAPI
#define MAX_PATH _MAX_PATH
#define ZeroMemory(to, size) memset(to, 0, size)
#define CopyMemory memcpy

/* Windows defines min and max as macros, which would break today's C++ headers, so in C++ they are
 * templates. nvcc has its own min and max. */
#if !defined(NOMINMAX) && !defined(__CUDACC__) && !defined(min)
#ifdef __cplusplus
extern "C++" {
template <class A, class B>
auto min(A a, B b) -> decltype(a + b)
{
    return a < b ? a : b;
}
template <class A, class B>
auto max(A a, B b) -> decltype(a + b)
{
    return a > b ? a : b;
}
}
#else
#define min __min
#define max __max
#endif
#endif

static __inline__ BOOL QueryPerformanceFrequency(LARGE_INTEGER *ticks)
{
    ticks->QuadPart = 10000000;
    return TRUE;
}

static __inline__ BOOL QueryPerformanceCounter(LARGE_INTEGER *ticks)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    ticks->QuadPart = now.tv_sec * 10000000LL + now.tv_nsec / 100;
    return TRUE;
}

static __inline__ ULONGLONG GetTickCount64(void)
{
    LARGE_INTEGER ticks;
    QueryPerformanceCounter(&ticks);
    return ticks.QuadPart / 10000;
}

static __inline__ DWORD GetTickCount(void)
{
    return (DWORD)GetTickCount64();
}

#define timeGetTime GetTickCount
#define timeBeginPeriod(milliseconds) 0
#define timeEndPeriod(milliseconds) 0

static __inline__ void cuportSplitTime(SYSTEMTIME *to, int is_local)
{
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    (is_local ? localtime_r : gmtime_r)(&now.tv_sec, &parts);
    to->wYear = parts.tm_year + 1900, to->wMonth = parts.tm_mon + 1, to->wDay = parts.tm_mday;
    to->wDayOfWeek = parts.tm_wday, to->wHour = parts.tm_hour, to->wMinute = parts.tm_min;
    to->wSecond = parts.tm_sec, to->wMilliseconds = now.tv_nsec / 1000000;
}

#define GetLocalTime(to) cuportSplitTime(to, 1)
#define GetSystemTime(to) cuportSplitTime(to, 0)

static __inline__ void Sleep(DWORD milliseconds)
{
    const struct timespec span = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    nanosleep(&span, NULL);
}

#endif

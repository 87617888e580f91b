/* The names that Microsoft's C library and compiler had. A file gets this header only if it needs
 * one of them. Each name has to be a macro, because cuport learns the list of names from the macro
 * definitions in this file. */
#ifndef CUPORT_MICROSOFT_H
#define CUPORT_MICROSOFT_H
#pragma GCC system_header

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define errno_t int
#define rsize_t size_t
#define __int8 char
#define __int16 short
#define __int32 int
#define __int64 long long
#define __cdecl
#define __stdcall
#define __forceinline inline __attribute__((always_inline))
#define __declspec(what) CUPORT_DECLSPEC_##what
#define CUPORT_DECLSPEC_align(bytes) __attribute__((aligned(bytes)))
#define CUPORT_DECLSPEC_noinline __attribute__((__noinline__))
#define CUPORT_DECLSPEC_thread __thread
#define CUPORT_DECLSPEC_dllexport
#define CUPORT_DECLSPEC_dllimport

#define _MAX_PATH 260
#define _TRUNCATE ((size_t)-1)
#define _countof(array) (sizeof(array) / sizeof *(array))
#define __min(a, b) ((a) < (b) ? (a) : (b))
#define __max(a, b) ((a) > (b) ? (a) : (b))
#define stricmp strcasecmp
#define strnicmp strncasecmp
#define _stricmp strcasecmp
#define _strcmpi strcasecmp
#define _strnicmp strncasecmp
#define _strdup strdup
#define _snprintf snprintf
#define _vsnprintf vsnprintf
#define _atoi64 atoll
#define _fseeki64 fseeko
#define _ftelli64 ftello
#define _isnan isnan
#define _finite isfinite
#define _hypot hypot
#define _copysign copysign
#define _aligned_malloc(size, alignment) memalign(alignment, size)
#define _aligned_free free
#define printf_s printf
#define fprintf_s fprintf
#define strtok_s strtok_r
#define strnlen_s strnlen
#define fopen_s(file, path, mode) ((*(file) = fopen(path, mode)) ? 0 : errno)
#define localtime_s(parts, time) (localtime_r(time, parts) ? 0 : EINVAL)
#define gmtime_s(parts, time) (gmtime_r(time, parts) ? 0 : EINVAL)
#define fread_s(to, room, size, count, file)                                                       \
    (cuportCheckRoom(room, (size) * (count), "fread_s"), fread(to, size, count, file))
#define memcpy_s(to, room, from, size)                                                             \
    (cuportCheckRoom(room, size, "memcpy_s"), memcpy(to, from, size), 0)
#define memmove_s(to, room, from, size)                                                            \
    (cuportCheckRoom(room, size, "memmove_s"), memmove(to, from, size), 0)
#define strcpy_s cuportCopy
#define strncpy_s cuportCopyUpTo
#define strcat_s cuportAppend
#define strncat_s cuportAppendUpTo
#define sprintf_s cuportPrint
#define vsprintf_s cuportPrintList
#define _snprintf_s cuportPrintUpTo
#define gets_s cuportGetLine
#define itoa cuportDigits
#define _itoa cuportDigits
#define _itoa_s cuportDigitsInto
#define scanf_s(...) cuportScan(stdin, NULL, __VA_ARGS__)
#define fscanf_s(file, ...) cuportScan(file, NULL, __VA_ARGS__)
#define sscanf_s(text, ...) cuportScan(NULL, text, __VA_ARGS__)

/* Aborts if a buffer is too small, as Microsoft's checked functions did. */
static __inline__ void cuportCheckRoom(size_t room, size_t needed, const char *function)
{
    if (needed <= room)
        return;
    fprintf(stderr, "%s: the buffer has %zu bytes, but %zu are needed\n", function, room, needed);
    abort();
}

static __inline__ int cuportCopyUpTo(char *to, size_t room, const char *from, size_t most)
{
    const size_t length = strnlen(from, most == _TRUNCATE ? room - 1 : most);
    cuportCheckRoom(room, length + 1, "a copy of a string");
    memmove(to, from, length);
    to[length] = '\0';
    return most == _TRUNCATE && from[length] ? 80 /* STRUNCATE */ : 0;
}

static __inline__ int cuportCopy(char *to, size_t room, const char *from)
{
    return cuportCopyUpTo(to, room, from, strlen(from));
}

static __inline__ int cuportAppendUpTo(char *to, size_t room, const char *from, size_t most)
{
    const size_t used = strnlen(to, room);
    cuportCheckRoom(room, used + 1, "a copy of a string");
    return cuportCopyUpTo(to + used, room - used, from, most);
}

static __inline__ int cuportAppend(char *to, size_t room, const char *from)
{
    return cuportAppendUpTo(to, room, from, strlen(from));
}

static __inline__ int cuportPrintList(char *to, size_t room, const char *format, va_list values)
{
    const int length = vsnprintf(to, room, format, values);
    cuportCheckRoom(room, (size_t)length + 1, "sprintf_s");
    return length;
}

static __inline__ int cuportPrint(char *to, size_t room, const char *format, ...)
{
    va_list values;
    int length;
    va_start(values, format);
    length = cuportPrintList(to, room, format, values);
    va_end(values);
    return length;
}

static __inline__ int cuportPrintUpTo(char *to, size_t room, size_t most, const char *format, ...)
{
    const size_t used = most < room ? most + 1 : room;
    va_list values;
    int length;
    va_start(values, format);
    length = vsnprintf(to, used, format, values);
    va_end(values);
    return (size_t)length < used ? length : -1;
}

static __inline__ char *cuportGetLine(char *to, size_t room)
{
    if (!fgets(to, (int)room, stdin))
        return NULL;
    to[strcspn(to, "\r\n")] = '\0';
    return to;
}

/* _itoa_s. A negative number gets a sign only in base 10, and is otherwise written as unsigned. */
static __inline__ int cuportDigitsInto(int value, char *to, size_t room, int base)
{
    const int is_negative = base == 10 && value < 0;
    unsigned rest = is_negative ? 0u - value : value;
    char text[34], *first = text + sizeof text - 1;
    *first = '\0';
    do
        *--first = "0123456789abcdefghijklmnopqrstuvwxyz"[rest % base];
    while (rest /= base);
    if (is_negative)
        *--first = '-';
    return cuportCopy(to, room, first);
}

static __inline__ char *cuportDigits(int value, char *to, int base)
{
    return cuportDigitsInto(value, to, 34, base), to;
}

/* Scans `file`, or `text` if `file` is NULL. In scanf_s, the pointer for each %s, %c and %[ is
 * followed by its buffer's size, which scanf does not expect. So the format is passed to scanf one
 * conversion at a time. */
static __inline__ int cuportScan(FILE *file, const char *text, const char *format, ...)
{
    char *const part = (char *)malloc(strlen(format) + 32);
    int count = 0, read = 0, used = 0;
    va_list pointers;
    va_start(pointers, format);
    while (*format && used >= 0) {
        const char *const start = format + strcspn(format, "%");
        const char *const kind =
            *start ? start + 1 + strspn(start + 1, "*0123456789hlLjzt") : start;
        const char *end = *kind == '[' ? strchr(kind + 2 + (kind[1] == '^'), ']') : kind;
        const int stores = *kind && *kind != '%' && start[1] != '*';
        void *const to = stores ? va_arg(pointers, void *) : NULL;
        const unsigned room = stores && strchr("sc[", *kind) ? va_arg(pointers, unsigned) : 0;
        end = !end ? kind + strlen(kind) : end + (*end != '\0');
        if (room && *kind != 'c' && kind == start + 1)
            sprintf(part, "%.*s%u%.*s%%n", (int)(kind - format), format, room - 1,
                    (int)(end - kind), kind);
        else
            sprintf(part, "%.*s%%n", (int)(end - format), format);
        used = -1, format = end;
        read = file ? fscanf(file, part, stores ? to : &used, &used)
                    : sscanf(text, part, stores ? to : &used, &used);
        count += read > 0, text += file || used < 0 ? 0 : used;
    }
    va_end(pointers);
    free(part);
    return count == 0 && read == EOF ? EOF : count;
}

#ifdef __cplusplus
/* In C++, a program may leave out the buffer's size if the buffer is an array. */
#define CUPORT_FOR_ARRAYS(function)                                                                \
    template <size_t room, class... Rest>                                                          \
    static auto function(char(&to)[room], const char *text, Rest... rest)                          \
        ->decltype(function(&*to, room, text, rest...))                                            \
    {                                                                                              \
        return function(&*to, room, text, rest...);                                                \
    }

extern "C++" {
/* clang-format off */
CUPORT_FOR_ARRAYS(cuportCopy)
CUPORT_FOR_ARRAYS(cuportCopyUpTo)
CUPORT_FOR_ARRAYS(cuportAppend)
CUPORT_FOR_ARRAYS(cuportAppendUpTo)
CUPORT_FOR_ARRAYS(cuportPrint)
CUPORT_FOR_ARRAYS(cuportPrintList)

template <size_t room, class... Rest>
static int cuportPrintUpTo(char (&to)[room], size_t most, const char *format, Rest... rest) { return cuportPrintUpTo(&*to, room, most, format, rest...); }
template <size_t room> static char *cuportGetLine(char (&to)[room]) { return cuportGetLine(to, room); }
template <size_t room> static int cuportDigitsInto(int value, char (&to)[room], int base) { return cuportDigitsInto(value, to, room, base); }
/* clang-format on */
}
#endif

#endif

/* Variables and kernels that are named by strings, as they could be until CUDA 5. */
#ifndef CUPORT_NAMES_H
#define CUPORT_NAMES_H

#include <errno.h>

typedef struct CuportName {
    const char *symbol; /* mangled */
    const void *address;
    struct CuportName *next;
} CuportName;

/* The list of all variables and kernels, which launches.h fills. It is weak, so that all files of a
 * program share it. */
__attribute__((weak)) CuportName *cuportNames;

/* Whether a mangled symbol, or the innermost name in it, is `name`. */
static __inline__ int cuportIsNamed(const char *symbol, const char *name)
{
    const char *part = NULL, *rest = symbol + 2;
    size_t length = 0;
    if (strncmp(symbol, "_Z", 2) != 0 || strcmp(symbol, name) == 0)
        return strcmp(symbol, name) == 0;
    if (strrchr(name, ':'))
        name = strrchr(name, ':') + 1;
    do {
        char *digits_end;
        rest += strspn(rest, "NL");
        if (*rest < '1' || *rest > '9')
            break;
        length = strtoul(rest, &digits_end, 10);
        part = digits_end, rest = part + length;
    } while (symbol[2] == 'N');
    return part && length == strlen(name) && strncmp(part, name, length) == 0;
}

/* POSIX's access, declared under another name. unistd.h is not included, since it declares many
 * names that old programs define for themselves. */
int cuportAccess(const void *path, int mode) __asm__("access");

/* Whether there is a variable or a kernel at `address`. */
static __inline__ int cuportIsKnown(const void *address)
{
    const CuportName *known = cuportNames;
    while (known && known->address != address)
        known = known->next;
    return known != NULL;
}

/* Returns the address of the variable or kernel that the string `text` names. Returns `text` itself
 * if it already is such an address, or if it names nothing. */
static __inline__ const void *cuportNamed(const void *text)
{
    const CuportName *known;
    if (cuportIsKnown(text))
        return text;
    /* `text` may be a device pointer, which would crash the host if it were read. access fails with
     * EFAULT for such an address, and does not crash. */
    if (!text || (cuportAccess(text, 0) != 0 && errno == EFAULT))
        return text;
    for (known = cuportNames; known; known = known->next)
        if (cuportIsNamed(known->symbol, (const char *)text))
            return known->address;
    return text;
}

#ifdef __cplusplus
/* If `text` is itself a device variable of type `char *`, the program means that variable and not a
 * name. */
extern "C++" {
template <class Text>
static inline const void *cuportMeant(const Text &text)
{
    return cuportIsKnown(&text) ? (const void *)&text : cuportNamed(text);
}
}

#define CUPORT_BY_NAME(Text)                                                                       \
    static inline cudaError_t cudaMemcpyToSymbol(Text name, const void *from, size_t size,         \
                                                 size_t offset = 0,                                \
                                                 cudaMemcpyKind kind = cudaMemcpyHostToDevice)     \
    {                                                                                              \
        return cudaMemcpyToSymbol(cuportMeant(name), from, size, offset, kind);                    \
    }                                                                                              \
    static inline cudaError_t cudaMemcpyFromSymbol(void *to, Text name, size_t size,               \
                                                   size_t offset = 0,                              \
                                                   cudaMemcpyKind kind = cudaMemcpyDeviceToHost)   \
    {                                                                                              \
        return cudaMemcpyFromSymbol(to, cuportMeant(name), size, offset, kind);                    \
    }                                                                                              \
    static inline cudaError_t cudaMemcpyToSymbolAsync(                                             \
        Text name, const void *from, size_t size, size_t offset = 0,                               \
        cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t stream = 0)                     \
    {                                                                                              \
        return cudaMemcpyToSymbolAsync(cuportMeant(name), from, size, offset, kind, stream);       \
    }                                                                                              \
    static inline cudaError_t cudaMemcpyFromSymbolAsync(                                           \
        void *to, Text name, size_t size, size_t offset = 0,                                       \
        cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t stream = 0)                     \
    {                                                                                              \
        return cudaMemcpyFromSymbolAsync(to, cuportMeant(name), size, offset, kind, stream);       \
    }                                                                                              \
    static inline cudaError_t cudaGetSymbolAddress(void **address, Text name)                      \
    {                                                                                              \
        return cudaGetSymbolAddress(address, cuportMeant(name));                                   \
    }                                                                                              \
    static inline cudaError_t cudaGetSymbolSize(size_t *size, Text name)                           \
    {                                                                                              \
        return cudaGetSymbolSize(size, cuportMeant(name));                                         \
    }                                                                                              \
    static inline cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Text name)     \
    {                                                                                              \
        return cudaFuncGetAttributes(attributes, cuportMeant(name));                               \
    }                                                                                              \
    static inline cudaError_t cudaFuncSetCacheConfig(Text name, cudaFuncCache preference)          \
    {                                                                                              \
        return cudaFuncSetCacheConfig(cuportMeant(name), preference);                              \
    }

extern "C++" {
CUPORT_BY_NAME(const char *const &)
CUPORT_BY_NAME(char *const &)
}
#else
#define cudaMemcpyToSymbol(name, ...) cudaMemcpyToSymbol(cuportNamed(name), __VA_ARGS__)
#define cudaMemcpyFromSymbol(to, name, ...) cudaMemcpyFromSymbol(to, cuportNamed(name), __VA_ARGS__)
#define cudaGetSymbolAddress(address, name) cudaGetSymbolAddress(address, cuportNamed(name))
#endif

#endif

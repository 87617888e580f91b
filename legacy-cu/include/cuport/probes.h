/* What the probes call that cuport puts into a program for the emulator. None of them changes a
 * result, and on a GPU they do nothing.
 *
 * In device code, a probe leaves a marker in the PTX: a `mov` to a register whose name starts with
 * `cuport_`. A name of the user's is given as three numbers of eight bytes. */
#pragma GCC system_header
#if defined(__CUDACC__) && !defined(CUPORT_PROBES_H)
#define CUPORT_PROBES_H

#define CUPORT_PROBE static __host__ __device__ __forceinline__
#define CUPORT_NAME long long A, long long B, long long C
#ifdef __CUDA_ARCH__
#define CUPORT_ASM asm
#else
#define CUPORT_ASM(...)
#endif

extern "C" {
__attribute__((weak)) void cuportHostUses(const volatile void *, unsigned long, int is_write);
__attribute__((weak)) void cuportHostHasNoOrder();
}

/* An index into a `T`, which is checked if that is an array. `Kind` is 0 for a local array, 1 for a
 * member and 2 for a row. An array of one element may be longer than it says. */
template <class T, int Kind, CUPORT_NAME>
struct cuportPart {
    template <class I>
    CUPORT_PROBE I index(I given)
    {
        return given;
    }
};

template <class T, unsigned long N, int Kind, CUPORT_NAME>
struct cuportPart<T[N], Kind, A, B, C> {
    template <class I>
    CUPORT_PROBE __typeof__(+*(I *)0) index(I given)
    {
        const __typeof__(+given) own = given;
        int zero = 0;
        /* The result only seems to depend on the marker, so the optimiser drops that for an index
         * which it knows to be inside, and can still keep such an array in registers. */
        CUPORT_ASM("{ .reg .b64 cuport_index_%2_%3_%4_%5_%6_%7;"
                   " mov.b64 cuport_index_%2_%3_%4_%5_%6_%7, %1; mov.b32 %0, 0; }"
                   : "=r"(zero)
                   : "l"((long long)own), "n"(Kind), "n"(N), "n"(sizeof(T)), "n"(A), "n"(B), "n"(C));
        return own + (zero & -int(N > 1 && (unsigned long long)own >= N));
    }
};

/* Gives a variable that has no value a zero which the emulator follows. */
template <int IsPart, CUPORT_NAME, class T>
CUPORT_PROBE void cuportUnset(T &)
{
}

#define CUPORT_UNSET(T, Word, bits, constraint, ...)                                               \
    template <int IsPart, CUPORT_NAME, ##__VA_ARGS__>                                              \
    CUPORT_PROBE void cuportUnset(T &variable)                                                     \
    {                                                                                              \
        Word word = 0;                                                                             \
        CUPORT_ASM("{ .reg .b" #bits " cuport_unset_%1_%2_%3_%4;"                                  \
                   " mov.b" #bits " cuport_unset_%1_%2_%3_%4, 0;"                                  \
                   " mov.b" #bits " %0, cuport_unset_%1_%2_%3_%4; }"                               \
                   : constraint(word)                                                              \
                   : "n"(IsPart), "n"(A), "n"(B), "n"(C));                                         \
        variable = (T)word;                                                                        \
    }

#define CUPORT_UNSET_PART(member) cuportUnset<1, A, B, C>(variable.member);
#define CUPORT_UNSET_VECTOR(T, parts)                                                              \
    template <int IsPart, CUPORT_NAME>                                                             \
    CUPORT_PROBE void cuportUnset(T &variable)                                                     \
    {                                                                                              \
        CUPORT_UNSET_PART(x) CUPORT_UNSET_PART(y) parts                                            \
    }
#define CUPORT_UNSET_VECTORS(stem)                                                                 \
    CUPORT_UNSET_VECTOR(stem##2, )                                                                 \
    CUPORT_UNSET_VECTOR(stem##3, CUPORT_UNSET_PART(z))                                             \
    CUPORT_UNSET_VECTOR(stem##4, CUPORT_UNSET_PART(z) CUPORT_UNSET_PART(w))

/* clang-format off */
CUPORT_UNSET(bool, int, 32, "=r") CUPORT_UNSET(char, int, 32, "=r")
CUPORT_UNSET(signed char, int, 32, "=r") CUPORT_UNSET(unsigned char, int, 32, "=r")
CUPORT_UNSET(short, int, 32, "=r") CUPORT_UNSET(unsigned short, int, 32, "=r")
CUPORT_UNSET(int, int, 32, "=r") CUPORT_UNSET(unsigned, int, 32, "=r")
CUPORT_UNSET(long, long, 64, "=l") CUPORT_UNSET(unsigned long, long, 64, "=l")
CUPORT_UNSET(long long, long, 64, "=l") CUPORT_UNSET(unsigned long long, long, 64, "=l")
CUPORT_UNSET(float, float, 32, "=f") CUPORT_UNSET(double, double, 64, "=d")
CUPORT_UNSET(T *, long, 64, "=l", class T)
CUPORT_UNSET_VECTORS(int) CUPORT_UNSET_VECTORS(float) CUPORT_UNSET_VECTORS(double)
/* clang-format on */

/* A longer array is likely to lie in local memory, where no value is followed. */
template <int IsPart, CUPORT_NAME, class T, unsigned long N>
CUPORT_PROBE void cuportUnset(T (&array)[N])
{
    for (unsigned long index = 0; index < N && sizeof array <= 64; index++)
        cuportUnset<1, A, B, C>(array[index]);
}

/* Notes the size that the struct behind a kernel's parameter has in device code. */
template <int Index, class T>
CUPORT_PROBE void cuportPointee(T *, int, char (*)[sizeof(T)] = 0)
{
#ifdef __CUDA_ARCH__
    if (__is_class(T))
        asm volatile("{ .reg .b32 cuport_pointee_%0_%1; mov.b32 cuport_pointee_%0_%1, 0; }"
                     :
                     : "n"(Index), "n"(sizeof(T)));
#endif
}

template <int Index>
CUPORT_PROBE void cuportPointee(const volatile void *, long)
{
}

static __device__ __forceinline__ void cuportHasWideLong()
{
    asm volatile("{ .reg .b32 cuport_long; mov.b32 cuport_long, 0; }");
}

/* An index with which host code reads or writes an element of `array`. */
template <class T, class I>
static inline I cuportUses(T *array, I index, int is_write, int)
{
    if (cuportHostUses)
        cuportHostUses(&array[index], sizeof(T), is_write);
    return index;
}

template <class Other, class I>
static inline I cuportUses(const Other &, I index, int, ...)
{
    return index;
}

#if __cplusplus >= 201103
template <class Vector, class I, class = decltype((const void *)((const Vector *)0)->data())>
static inline I cuportUses(const Vector &vector, I index, int is_write, long)
{
    return cuportUses(vector.data(), index, is_write, 0);
}

/* A sort's comparison, which is also asked the other way round. */
template <class Less>
struct cuportOrder {
    mutable Less less;

#pragma nv_exec_check_disable
    template <class T, class U>
    __host__ __device__ bool operator()(T &&first, U &&second) const
    {
        const bool is_less = less(first, second);
        if (is_less && less(second, first)) {
#ifdef __CUDA_ARCH__
            asm volatile("{ .reg .b32 cuport_order; mov.b32 cuport_order, 0; }");
#else
            if (cuportHostHasNoOrder)
                cuportHostHasNoOrder();
#endif
        }
        return is_less;
    }
};

/* The last argument of a sort, which is an iterator if the sort is given no comparison. */
template <class Iterator, class = decltype(*(Iterator *)0 - *(Iterator *)0, **(Iterator *)0)>
static inline Iterator cuportLastArgument(Iterator end, int)
{
    return end;
}

template <class Less>
static inline cuportOrder<Less> cuportLastArgument(Less less, long)
{
    return {less};
}
#endif

#endif

// Calls each routine of BLAS that the emulator has, through the macros of either form of cuBLAS.
// The values are small whole numbers, so every order of summing gives the same result.
#include <vector>

#include "digest.h"

const int ROOM = 64;

template <class T, class Real>
struct Operands {
    T *a, *b, *c, *x, *y;
    Digest digest;

    Operands()
    {
        cudaMalloc((void **)&a, 5 * ROOM * sizeof(T)), b = a + ROOM, c = b + ROOM, x = c + ROOM,
                                                       y = x + ROOM;
    }

    static T number(Real real, Real imaginary)
    {
        const Real parts[] = {real, imaginary};
        T value;
        memcpy(&value, parts, sizeof value);
        return value;
    }

    // With a leading dimension of 7, the diagonal of `a` is 1 and -1, so that solutions are whole
    // too.
    void fill()
    {
        Random random(5);
        std::vector<T> all(5 * ROOM);
        for (int i = 0; i < 5 * ROOM; i++) {
            const Real real = random.below(7) - 3.0, imaginary = random.below(5) - 2.0;
            all[i] = i < ROOM && i % 8 == 0 ? number(i % 16 ? 1 : -1, 0) : number(real, imaginary);
        }
        cublasSetVector(5 * ROOM, sizeof(T), &all[0], 1, a, 1);
    }

    template <class Result>
    void add(Result result)
    {
        for (size_t i = 0; i < sizeof result / sizeof(Real); i++)
            digest.add((int)lrint(64 * ((Real *)&result)[i]));
    }
    void add(int place) { digest.add(place); }

    void collect()
    {
        std::vector<T> all(5 * ROOM);
        cublasGetMatrix(ROOM, 5, sizeof(T), a, ROOM, &all[0], ROOM);
        for (int i = 0; i < 5 * ROOM; i++)
            add(all[i]);
    }

    void show(const char *name) { printf("%s %016llx\n", name, digest.hash), digest = Digest(); }
};

// Each runs its routine for every choice among `count`, which `i` counts.
#define RUN(name, count, ...)                                                                      \
    for (int i = 0; i < count; i++)                                                                \
        o.fill(), CALL(cublas##name, __VA_ARGS__), o.collect();                                    \
    o.show(#name);
#define ASK(name, Result, count, ...)                                                              \
    for (int i = 0; i < count; i++) {                                                              \
        Result result;                                                                             \
        o.fill(), CALL_FOR(result, cublas##name, __VA_ARGS__), o.add(result);                      \
    }                                                                                              \
    o.show(#name);

#define STEP (i % 2 ? -2 : 1)
#define TRIANGULAR UPLO(i / 2), OP(i / 4), DIAG(i / 12)

#define OF_EVERY_TYPE(P, p, sum)                                                                   \
    ASK(I##p##amax, int, 2, 9, o.x, 1 + i)                                                         \
    ASK(I##p##amin, int, 2, 9, o.x, 1 + i)                                                         \
    ASK(sum##asum, Real, 2, 9, o.x, 1 + i)                                                         \
    ASK(sum##nrm2, Real, 2, 9, o.x, 1 + i)                                                         \
    RUN(P##scal, 2, 9, ALPHA, o.x, 1 + i)                                                          \
    RUN(P##axpy, 2, 9, ALPHA, o.x, STEP, o.y, 3)                                                   \
    RUN(P##copy, 2, 9, o.x, STEP, o.y, 3)                                                          \
    RUN(P##swap, 2, 9, o.x, STEP, o.y, 3)                                                          \
    RUN(P##rot, 2, 9, o.x, STEP, o.y, 3, REAL, BETA)                                               \
    RUN(P##gemv, 6, OP(i / 2), 5, 3, ALPHA, o.a, 7, o.x, STEP, BETA, o.y, 2)                       \
    RUN(P##trmv, 24, TRIANGULAR, 4, o.a, 7, o.x, STEP)                                             \
    RUN(P##trsv, 24, TRIANGULAR, 4, o.a, 7, o.x, STEP)                                             \
    RUN(P##gemm, 9, OP(i), OP(i / 3), 5, 3, 4, ALPHA, o.a, 7, o.b, 6, BETA, o.c, 8)                \
    RUN(P##symm, 4, SIDE(i), UPLO(i / 2), 5, 3, ALPHA, o.a, 7, o.b, 6, BETA, o.c, 8)               \
    RUN(P##syrk, 4, UPLO(i), OP(i / 2), 5, 3, ALPHA, o.a, 7, BETA, o.c, 8)                         \
    RUN(P##syr2k, 4, UPLO(i), OP(i / 2), 5, 3, ALPHA, o.a, 7, o.b, 6, BETA, o.c, 8)                \
    RUN(P##trmm, 24, SIDE(i), TRIANGULAR, 4, 3, ALPHA, o.a, 7, o.b, 6 INTO_C)                      \
    RUN(P##trsm, 24, SIDE(i), TRIANGULAR, 4, 3, ALPHA, o.a, 7, o.b, 6)

#define OF_REALS(P)                                                                                \
    ASK(P##dot, T, 2, 9, o.x, STEP, o.y, 3)                                                        \
    RUN(P##ger, 2, 5, 3, ALPHA, o.x, STEP, o.y, 2, o.a, 7)                                         \
    RUN(P##symv, 4, UPLO(i / 2), 5, ALPHA, o.a, 7, o.x, STEP, BETA, o.y, 2)                        \
    RUN(P##syr, 4, UPLO(i / 2), 5, ALPHA, o.x, STEP, o.a, 7)                                       \
    RUN(P##syr2, 4, UPLO(i / 2), 5, ALPHA, o.x, STEP, o.y, 2, o.a, 7)

#define OF_COMPLEX(P, r)                                                                           \
    ASK(P##dotu, T, 2, 9, o.x, STEP, o.y, 3)                                                       \
    ASK(P##dotc, T, 2, 9, o.x, STEP, o.y, 3)                                                       \
    RUN(P##r##scal, 2, 9, REAL, o.x, 1 + i)                                                        \
    RUN(P##r##rot, 2, 9, o.x, STEP, o.y, 3, REAL, REAL)                                            \
    RUN(P##geru, 2, 5, 3, ALPHA, o.x, STEP, o.y, 2, o.a, 7)                                        \
    RUN(P##gerc, 2, 5, 3, ALPHA, o.x, STEP, o.y, 2, o.a, 7)                                        \
    RUN(P##hemv, 4, UPLO(i / 2), 5, ALPHA, o.b, 7, o.x, STEP, BETA, o.y, 2)                        \
    RUN(P##her, 4, UPLO(i / 2), 5, REAL, o.x, STEP, o.a, 7)                                        \
    RUN(P##her2, 4, UPLO(i / 2), 5, ALPHA, o.x, STEP, o.y, 2, o.a, 7)                              \
    RUN(P##hemm, 4, SIDE(i), UPLO(i / 2), 5, 3, ALPHA, o.a, 7, o.b, 6, BETA, o.c, 8)               \
    RUN(P##herk, 4, UPLO(i), OP(i / 2 * 2), 5, 3, REAL, o.b, 6, REAL, o.a, 7)                      \
    RUN(P##her2k, 4, UPLO(i), OP(i / 2 * 2), 5, 3, ALPHA, o.c, 8, o.b, 6, REAL, o.a, 7)

#define FOR_TYPE(Element, Part, calls)                                                             \
    {                                                                                              \
        typedef Element T;                                                                         \
        typedef Part Real;                                                                         \
        Operands<T, Real> o;                                                                       \
        const T alpha = o.number(2, -1), beta = o.number(-3, 1);                                   \
        const Real real = 2;                                                                       \
        calls                                                                                      \
    }

static void callAll()
{
    FOR_TYPE(float, float, OF_EVERY_TYPE(S, s, S) OF_REALS(S) ONLY_NEW(S))
    FOR_TYPE(double, double, OF_EVERY_TYPE(D, d, D) OF_REALS(D) ONLY_NEW(D))
    FOR_TYPE(cuComplex, float, OF_EVERY_TYPE(C, c, Sc) OF_COMPLEX(C, s) ONLY_NEW(C))
    FOR_TYPE(cuDoubleComplex, double, OF_EVERY_TYPE(Z, z, Dz) OF_COMPLEX(Z, d) ONLY_NEW(Z))
}

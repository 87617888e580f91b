/* For a function that a program defines although CUDA or libm has one of the same name. cuport's
 * compilers rename the program's function, and with it every call. CUPORT_FORWARD passes the calls
 * that do not match the program's function on to CUDA's or libm's. */
#ifndef CUPORT_OWN_H
#define CUPORT_OWN_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __CUDACC__
#define CUPORT_EITHER_SIDE                                                                         \
    _Pragma("nv_exec_check_disable") template <class... Types>                                     \
    __host__ __device__
#else
#define CUPORT_EITHER_SIDE template <class... Types>
#endif

#ifdef __cplusplus
#define CUPORT_FORWARD(renamed, original)                                                          \
    CUPORT_EITHER_SIDE inline auto renamed(Types &&...arguments)->decltype(original(arguments...)) \
    {                                                                                              \
        return original(arguments...);                                                             \
    }                                                                                              \
    namespace std                                                                                  \
    {                                                                                              \
    using ::renamed;                                                                               \
    }
#else
#define CUPORT_FORWARD(renamed, original)
#endif

#endif

/* What cutil's functions return, and how they are declared. */
#ifndef CUPORT_BOOLEAN_H
#define CUPORT_BOOLEAN_H

/* If the program has included its own copy of cutil.h, that has defined CUTBoolean already. */
#ifndef _CUTIL_H_
typedef enum CUTBoolean { CUTFalse = 0, CUTTrue = 1 } CUTBoolean;
#endif

/* libcutil and libshrutil are built from these same headers, with CUPORT_HELPER defined so that the
 * functions are exported. */
#ifndef CUPORT_HELPER
#define CUPORT_HELPER static inline
#endif

/* Declares a last parameter that programs may pass or leave out. C has no default arguments, so
 * there the function is variadic. */
#ifdef __cplusplus
#define CUPORT_OPTIONAL(parameter) parameter = 0
#else
#define CUPORT_OPTIONAL(parameter) ...
#endif

#endif

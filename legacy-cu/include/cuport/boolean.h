/* What cutil's functions return, and how they are declared. */
#ifndef CUPORT_BOOLEAN_H
#define CUPORT_BOOLEAN_H

/* A program's own cutil.h has it. */
#ifndef _CUTIL_H_
typedef enum CUTBoolean { CUTFalse = 0, CUTTrue = 1 } CUTBoolean;
#endif

/* libcutil and libshrutil are these same headers, compiled with another value. */
#ifndef CUPORT_HELPER
#define CUPORT_HELPER static inline
#endif

/* C has no default arguments, and programs pass the last one or leave it out. */
#ifdef __cplusplus
#define CUPORT_OPTIONAL(parameter) parameter = 0
#else
#define CUPORT_OPTIONAL(parameter) ...
#endif

#endif

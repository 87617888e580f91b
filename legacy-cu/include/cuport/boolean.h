/* What cutil's functions return. */
#ifndef CUPORT_BOOLEAN_H
#define CUPORT_BOOLEAN_H

typedef enum CUTBoolean { CUTFalse = 0, CUTTrue = 1 } CUTBoolean;

#endif

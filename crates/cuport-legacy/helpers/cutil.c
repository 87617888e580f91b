/* libcutil, for a program that carries the SDK's own headers. Its own definitions win over these.
 */
#define CUPORT_HELPER __attribute__((weak))

#include <cuport/arguments.h>
#include <cuport/comparisons.h>
#include <cuport/timers.h>
#include <multithreading.h>

/* MIN and MAX, which programs expect the SDK's helper headers to define. */
#ifndef CUPORT_EXTREMES_H
#define CUPORT_EXTREMES_H

#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#endif
#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif

#endif

/* All helpers that need no device, from SDK 4.1 on. */
#ifndef CUPORT_HELPER_FUNCTIONS_H
#define CUPORT_HELPER_FUNCTIONS_H
#pragma GCC system_header

/* Programs expect this header to include these headers too. */
#include <algorithm>
#include <assert.h>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

#include "cuport/cores.h"
#include "helper_image.h"
#include "helper_string.h"
#include "helper_timer.h"

#endif

/* Takes the place of Thrust, in code that is drafted with the program and its functors. Each algorithm is made of a
 * few steps, and each step is a kernel on the device or a loop on the host. */
#pragma once
#pragma clang system_header

#include <algorithm>
#include <cuda_runtime.h>
#include <iostream>
#include <iterator>
#include <limits>
#include <stdexcept>
#include <stdlib.h>
#include <type_traits>
#include <vector>

#define THRUST_VERSION 300001
#define THRUST_MAJOR_VERSION 3
#define THRUST_MINOR_VERSION 0
#define THRUST_SUBMINOR_VERSION 1
/* The names that Thrust has dropped are here too. */
#define CUPORT_THRUST_H

#include "thrust/values.h"

#include "thrust/iterators.h"

#include "thrust/steps.h"

#define CUPORT_VECTOR host_vector
#define CUPORT_SYSTEM Host
#include "thrust/vector.h"

#define CUPORT_VECTOR device_vector
#define CUPORT_SYSTEM Device
#include "thrust/vector.h"

#include "thrust/algorithms.h"

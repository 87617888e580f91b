// The legacy program's types, without their functions, for bindgen and for the port's kernels.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/types.h>
#include <vector_types.h>

struct Window { float side, middle; };

/* A device for OpenGL and checks for its errors, from SDK 4.1 on. */
#ifndef CUPORT_HELPER_CUDA_GL_H
#define CUPORT_HELPER_CUDA_GL_H
#pragma GCC system_header

#include "cutil_gl_error.h"
#include "cutil_gl_inline.h"
#include "helper_cuda.h"

#define gpuGLDeviceInit cutilDeviceInit
#define findCudaGLDevice findCudaDevice
#define sdkCheckErrorGL cutCheckErrorGL
#define SDK_CHECK_ERROR_GL CUT_CHECK_ERROR_GL

#endif

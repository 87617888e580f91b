/* Choosing a device for OpenGL, which is now the same as choosing a device for any other work. */
#ifndef CUPORT_CUTIL_GL_INLINE_H
#define CUPORT_CUTIL_GL_INLINE_H
#pragma GCC system_header

#include <cuda_gl_interop.h>

#include "cutil_inline.h"

#define cutilGLDeviceInit cutilDeviceInit
#define cutilGLDeviceInitDrv cutilDeviceInitDrv
#define cutilChooseCudaGLDevice cutilChooseCudaDevice

#endif

/* Checks for OpenGL's errors. The macros check only in a build with _DEBUG. */
#ifndef CUPORT_CUTIL_GL_ERROR_H
#define CUPORT_CUTIL_GL_ERROR_H
#pragma GCC system_header

#include <GL/gl.h>
#include <GL/glu.h>

#include "cutil.h"

static inline CUTBoolean cutCheckErrorGL(const char *file, int line)
{
    const GLenum error = glGetError();
    if (error == GL_NO_ERROR)
        return CUTTrue;
    fprintf(stderr, "%s:%d: OpenGL error %#x (%s)\n", file, line, error, gluErrorString(error));
    return CUTFalse;
}

#ifdef _DEBUG
#define CUT_GL_HAS_ERROR (!cutCheckErrorGL(__FILE__, __LINE__))
#else
#define CUT_GL_HAS_ERROR CUTFalse
#endif
#define CUT_CHECK_ERROR_GL() CUPORT_BLOCK(if (CUT_GL_HAS_ERROR) exit(EXIT_FAILURE))
#define CUT_CHECK_ERROR_GL2 CUT_CHECK_ERROR_GL

#endif

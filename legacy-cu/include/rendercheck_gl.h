/* Reads back what a sample has drawn, and compares it with a reference. */
#ifndef CUPORT_RENDERCHECK_GL_H
#define CUPORT_RENDERCHECK_GL_H
#pragma GCC system_header

#include <GL/glew.h>
#include <GL/glut.h>
/* Programs expect this header to include these headers too. */
#include <assert.h>
#include <map>
#include <string>
#include <vector>

#include "cuport/comparisons.h"

using std::map;
using std::string;
using std::vector;

/* An off-screen framebuffer, to draw into in place of the window. */
class CFrameBufferObject
{
    GLuint buffer, colours, depths;

  public:
    CFrameBufferObject(unsigned width, unsigned height, unsigned, bool has_floats, GLenum target)
    {
        glGenTextures(1, &colours);
        glBindTexture(target, colours);
        glTexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
        glTexImage2D(target, 0, has_floats ? GL_RGBA32F : GL_RGBA8, width, height, 0, GL_RGBA,
                     GL_UNSIGNED_BYTE, NULL);
        glBindTexture(target, 0);
        glGenRenderbuffers(1, &depths);
        glBindRenderbuffer(GL_RENDERBUFFER, depths);
        glRenderbufferStorage(GL_RENDERBUFFER, GL_DEPTH_COMPONENT24, width, height);
        glGenFramebuffers(1, &buffer);
        bindRenderPath();
        glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, target, colours, 0);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, GL_RENDERBUFFER, depths);
        unbindRenderPath();
    }

    GLuint getFbo() { return buffer; }
    GLuint getTex() { return colours; }
    void bindRenderPath() { glBindFramebuffer(GL_FRAMEBUFFER, buffer); }
    void unbindRenderPath() { glBindFramebuffer(GL_FRAMEBUFFER, 0); }

    /* Fills the viewport with what has been drawn. */
    void renderQuad(int width, int height, GLenum target)
    {
        const float right = target == GL_TEXTURE_2D ? 1 : width,
                    top = target == GL_TEXTURE_2D ? 1 : height;
        glBindTexture(target, colours);
        glEnable(target);
        glBegin(GL_TRIANGLE_STRIP);
        for (int corner = 0; corner < 4; corner++) {
            glTexCoord2f(corner % 2 * right, corner / 2 * top);
            glVertex2f(corner % 2 * 2 - 1, corner / 2 * 2 - 1);
        }
        glEnd();
        glDisable(target);
    }
};

/* An image in host memory. The class makes no OpenGL call until readback is called. */
class CheckRender
{
    typedef std::vector<unsigned char> Bytes;

    Bytes image;
    unsigned width, height, depth;
    bool is_checking;
    GLenum format;
    std::string program;
    CFrameBufferObject *source;

    unsigned char *upright(bool inverts, void **other)
    {
        unsigned char *const rows = other ? (unsigned char *)*other : imageData();
        const size_t row = (size_t)width * depth;
        for (size_t y = 0; inverts && y < height / 2; y++)
            for (size_t x = 0; x < row; x++)
                std::swap(rows[y * row + x], rows[(height - 1 - y) * row + x]);
        return rows;
    }

    /* Returns the path of the file `name`, or `name` itself if it is not found, so that the
     * function that reads it can say which file is missing. */
    std::string find(const char *name)
    {
        char *const found = cuportFindShared(name, program.c_str());
        const std::string path = found ? found : name;
        free(found);
        return path;
    }

    static Bytes load(const std::string &path)
    {
        Bytes bytes;
        FILE *const file = fopen(path.c_str(), "rb");
        for (int next; file && (next = getc(file)) != EOF;)
            bytes.push_back(next);
        file ? fclose(file) : cuportBadFile(NULL, path.c_str(), "cannot be read");
        return bytes;
    }

    /* Samples give `count` in bytes as often as in values, so it is capped at the number of values
     * in the file `made`. */
    template <class T, class Compare>
    bool compare(const char *made, const char *reference, size_t count, float epsilon,
                 float threshold, Compare agree)
    {
        const Bytes found = load(made), expected = load(find(reference));
        count = count < found.size() / sizeof(T) ? count : found.size() / sizeof(T);
        return count > 0 && expected.size() >= count * sizeof(T) &&
               agree((const T *)&expected[0], (const T *)&found[0], count, epsilon, threshold);
    }

  public:
    CheckRender(unsigned width, unsigned height, unsigned depth, CFrameBufferObject *source)
        : image((size_t)width * height * 4 + 1), width(width), height(height), depth(depth),
          is_checking(false), format(GL_BGRA), source(source)
    {
    }
    virtual ~CheckRender() {}

    void setExecPath(const char *path) { program = path; }
    void setPixelFormat(GLenum wanted) { format = wanted == GL_RGBA8 ? GL_RGBA : wanted; }
    void EnableQAReadback(bool wanted) { is_checking = wanted; }
    bool IsQAReadback() { return is_checking; }
    bool IsFBO() { return source; }
    unsigned char *imageData() { return &image[0]; }

    /* Reads the image from the framebuffer object `buffer`, or else from `source`, or else from the
     * framebuffer that is bound for reading. */
    bool readback(GLuint, GLuint, GLuint buffer = 0)
    {
        GLint before = 0;
        glGetIntegerv(GL_READ_FRAMEBUFFER_BINDING, &before);
        glBindFramebuffer(GL_READ_FRAMEBUFFER, buffer   ? buffer
                                               : source ? source->getFbo()
                                                        : before);
        glPushClientAttrib(GL_CLIENT_PIXEL_STORE_BIT);
        glBindBuffer(GL_PIXEL_PACK_BUFFER, 0);
        glPixelStorei(GL_PACK_ALIGNMENT, 1);
        glReadPixels(0, 0, width, height, depth == 1 ? GL_RED : format, GL_UNSIGNED_BYTE,
                     imageData());
        glPopClientAttrib();
        glBindFramebuffer(GL_READ_FRAMEBUFFER, before);
        return true;
    }

    void savePGM(const char *path, bool inverts, void **other)
    {
        cutSavePGMub(path, upright(inverts, other), width, height);
    }
    void savePPM(const char *path, bool inverts, void **other)
    {
        cutSavePPM4ub(path, upright(inverts, other), width, height);
    }

    void dumpBin(const void *data, unsigned size, const char *path)
    {
        FILE *const file = fopen(path, "wb");
        if (!file || (fwrite(data, 1, size, file) != size) | fclose(file))
            cuportBadFile(NULL, path, "cannot be written");
    }

    bool PGMvsPGM(const char *made, const char *reference, float epsilon, float threshold = 0)
    {
        return cutComparePGM(made, find(reference).c_str(), epsilon, threshold);
    }
    bool PPMvsPPM(const char *made, const char *reference, float epsilon, float threshold = 0)
    {
        return cutComparePPM(made, find(reference).c_str(), epsilon, threshold);
    }
    bool compareBin2BinUint(const char *made, const char *reference, unsigned count, float epsilon,
                            float threshold)
    {
        return compare<unsigned>(made, reference, count, epsilon, threshold, cutCompareuit);
    }
    bool compareBin2BinFloat(const char *made, const char *reference, unsigned count, float epsilon,
                             float threshold)
    {
        return compare<float>(made, reference, count, epsilon, threshold, cutComparefet);
    }
};

struct CheckBackBuffer : CheckRender {
    CheckBackBuffer(unsigned width, unsigned height, unsigned depth, bool = true)
        : CheckRender(width, height, depth, NULL)
    {
    }
};

struct CheckFBO : CheckRender {
    CheckFBO(unsigned width, unsigned height, unsigned depth, CFrameBufferObject *source = NULL)
        : CheckRender(width, height, depth, source)
    {
    }
};

#endif

// Draws a frame's number in three stripes, each shared with OpenGL in another way.
#include <GL/glew.h>
#include <GL/glut.h>
#include <cutil_inline.h>
#include <cutil_gl_inline.h>
#include <cutil_gl_error.h>
#include <paramgl.h>
#include <rendercheck_gl.h>

const int WIDTH = 32, STRIPE = 8, SIZE = 4 * WIDTH * STRIPE;
static GLuint buffers[2], picture;
static cudaGraphicsResource *shared[2];
static unsigned *scratch;
static int frame, overrun;

// It adds to what the buffer holds, so both directions of a copy count.
__global__ void brighten(unsigned *pixels, unsigned step)
{
    pixels[blockIdx.x * WIDTH + threadIdx.x] += step;
}

static void display()
{
    unsigned *pixels;
    cudaArray *array;
    size_t size;
    cutilSafeCall(cudaGLMapBufferObject((void **)&pixels, buffers[0]));
    brighten<<<STRIPE + overrun, WIDTH>>>(pixels, 10);
    cutilSafeCall(cudaGLUnmapBufferObject(buffers[0]));

    cutilSafeCall(cudaGraphicsMapResources(2, shared, 0));
    cutilSafeCall(cudaGraphicsResourceGetMappedPointer((void **)&pixels, &size, shared[0]));
    cutilSafeCall(cudaGraphicsSubResourceGetMappedArray(&array, shared[1], 0, 0));
    cutilSafeCall(cudaMemcpyFromArray(scratch, array, 0, 0, size, cudaMemcpyDeviceToDevice));
    brighten<<<STRIPE, WIDTH>>>(pixels, 20 << 8);
    brighten<<<STRIPE, WIDTH>>>(scratch, 30 << 16);
    cutilSafeCall(cudaMemcpyToArray(array, 0, 0, scratch, size, cudaMemcpyDeviceToDevice));
    cutilSafeCall(cudaGraphicsUnmapResources(2, shared, 0));

    glEnable(GL_TEXTURE_2D);
    beginWinCoords(), glRecti(0, 0, WIDTH, STRIPE), endWinCoords();
    glDisable(GL_TEXTURE_2D);
    for (int i = 0; i < 2; i++) {
        glWindowPos2i(0, i * STRIPE);
        glBindBuffer(GL_PIXEL_UNPACK_BUFFER, buffers[i]);
        glDrawPixels(WIDTH, STRIPE, GL_RGBA, GL_UNSIGNED_BYTE, 0);
    }
    CheckBackBuffer seen(WIDTH, 3 * STRIPE, 4);
    seen.setPixelFormat(GL_RGBA), seen.readback(WIDTH, 3 * STRIPE);
    printf("frame %d at %d ms is %d\n", ++frame, glutGet(GLUT_ELAPSED_TIME), *seen.imageData());
    cutCheckErrorGL(__FILE__, __LINE__);
    glutSwapBuffers();
}

int main(int argc, char **argv)
{
    static const char black[SIZE] = {0};
    overrun = cutCheckCmdLineFlag(argc, (const char **)argv, "overrun");
    glutInit(&argc, argv);
    glutInitDisplayMode(cutCheckCmdLineFlag(argc, (const char **)argv, "single") ? GLUT_SINGLE
                                                                                 : GLUT_DOUBLE);
    glutInitWindowSize(WIDTH, 3 * STRIPE), glutCreateWindow("stripes"), glewInit();
    cutilSafeCall(cudaGLSetGLDevice(0));
    cutilSafeCall(cudaMalloc(&scratch, SIZE));
    glGenTextures(1, &picture), glBindTexture(GL_TEXTURE_2D, picture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, WIDTH, STRIPE, 0, GL_RGBA, GL_UNSIGNED_BYTE, black);
    glGenBuffers(2, buffers);
    for (int i = 0; i < 2; i++)
        glBindBuffer(GL_ARRAY_BUFFER, buffers[i]),
            glBufferData(GL_ARRAY_BUFFER, SIZE, black, GL_DYNAMIC_DRAW);
    cutilSafeCall(cudaGLRegisterBufferObject(buffers[0]));
    cutilSafeCall(cudaGraphicsGLRegisterBuffer(shared, buffers[1], cudaGraphicsMapFlagsNone));
    cutilSafeCall(
        cudaGraphicsGLRegisterImage(shared + 1, picture, GL_TEXTURE_2D, cudaGraphicsMapFlagsNone));
    glutDisplayFunc(display);
    glutMainLoop();
}

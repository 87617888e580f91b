/* What the driver API has dropped or changed. */
#ifndef CUPORT_DRIVER_H
#define CUPORT_DRIVER_H

#include <stdlib.h>
#include <string.h>

#if CUDA_VERSION >= 13000
#define CUPORT_FIFTH(a, b, c, d, chosen, ...) chosen
#define cuportCtxCreate(context, flags, device) cuCtxCreate_v4(context, NULL, flags, device)
#undef cuCtxCreate
#define cuCtxCreate(...) CUPORT_FIFTH(__VA_ARGS__, cuCtxCreate_v4, cuportCtxCreate, 0)(__VA_ARGS__)
#endif

#define CU_TARGET_COMPUTE_10 ((CUjit_target)10)
#define CU_TARGET_COMPUTE_11 ((CUjit_target)11)
#define CU_TARGET_COMPUTE_12 ((CUjit_target)12)
#define CU_TARGET_COMPUTE_13 ((CUjit_target)13)
#define CU_TARGET_COMPUTE_20 ((CUjit_target)20)
#define CU_TARGET_COMPUTE_21 ((CUjit_target)21)

/* cuModuleLoadDataEx, except that a JIT target that CUDA no longer supports means the current
 * GPU. */
static __inline__ CUresult cuportLoadData(CUmodule *module, const void *image, unsigned count,
                                          const CUjit_option *options, void **values)
{
    CUjit_option *const mended = (CUjit_option *)calloc(count + 1, sizeof *mended);
    CUresult result;
    unsigned i;
    for (i = 0; i < count; i++)
        mended[i] = options[i] == CU_JIT_TARGET && (unsigned)(size_t)values[i] < 75
                        ? CU_JIT_TARGET_FROM_CUCONTEXT
                        : options[i];
    result = cuModuleLoadDataEx(module, image, count, count ? mended : NULL, values);
    free(mended);
    return result;
}
#define cuModuleLoadDataEx cuportLoadData

#ifdef __cplusplus
/* Sizes were unsigned ints until CUDA 3.2. CuportSize receives a size_t from the driver and stores
 * it in the program's unsigned int, clamped to the largest value that fits. */
extern "C++" {
struct CuportSize {
    unsigned *narrow;
    size_t wide;

    explicit CuportSize(unsigned *to) : narrow(to), wide(0) {}
    operator size_t *() { return &wide; }
    ~CuportSize() { *narrow = wide > ~0u ? ~0u : (unsigned)wide; }
};

/* These overloads are templates, so that a call that passes NULL for a size still goes to the
 * driver's own function. */
template <class T>
CUresult cuMemGetInfo(T *free, T *total)
{
    return cuMemGetInfo(CuportSize(free), CuportSize(total));
}
template <class T>
CUresult cuDeviceTotalMem(T *total, CUdevice device)
{
    return cuDeviceTotalMem(CuportSize(total), device);
}
template <class T>
CUresult cuModuleGetGlobal(CUdeviceptr *address, T *size, CUmodule module, const char *name)
{
    return cuModuleGetGlobal(address, CuportSize(size), module, name);
}
template <class T>
CUresult cuMemGetAddressRange(CUdeviceptr *base, T *size, CUdeviceptr address)
{
    return cuMemGetAddressRange(base, CuportSize(size), address);
}
template <class T>
CUresult cuMemAllocPitch(CUdeviceptr *address, T *pitch, size_t width, size_t height,
                         unsigned element)
{
    return cuMemAllocPitch(address, CuportSize(pitch), width, height, element);
}
}
#endif

/* What a CUtexref points to. In a module, a texture reference is a device variable whose first
 * field is its texture object; see textures.h. */
typedef struct CuportTexRef {
    CUdeviceptr variable;
    CUtexObject object;
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampling;
    CUarray_format format;
    unsigned channels;
    int bound;
} CuportTexRef;

/* Makes the texture object anew from the current attributes. Programs set those one by one, so an
 * invalid combination is no error: the next call may correct it. Until then there is no object, and
 * a launch reads zeros. */
static __inline__ CUresult cuportRemake(CuportTexRef *texture)
{
    CUDA_RESOURCE_DESC resource = texture->resource;
    CUDA_TEXTURE_DESC sampling = texture->sampling;
    const CUtexObject old = texture->object;
    CUresult result;
    if (!texture->bound)
        return CUDA_SUCCESS;
    if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
        resource.res.linear.format = texture->format,
        resource.res.linear.numChannels = texture->channels;
        sampling.filterMode = CU_TR_FILTER_MODE_POINT,
        sampling.flags &= ~CU_TRSF_NORMALIZED_COORDINATES;
    }
    if (cuTexObjectCreate(&texture->object, &resource, &sampling, NULL) != CUDA_SUCCESS)
        texture->object = 0;
    result = cuMemcpyHtoD(texture->variable, &texture->object, sizeof old);
    if (old)
        cuTexObjectDestroy(old);
    return result;
}

static __inline__ CUresult cuportGetTexRef(CUtexref *handle, CUmodule module, const char *name)
{
    CuportTexRef *texture = (CuportTexRef *)calloc(1, sizeof *texture);
    int axis;
    for (axis = 0; axis < 3; axis++)
        texture->sampling.addressMode[axis] = CU_TR_ADDRESS_MODE_CLAMP;
    texture->format = CU_AD_FORMAT_FLOAT, texture->channels = 1;
    *handle = (CUtexref)texture;
    return cuModuleGetGlobal(&texture->variable, NULL, module, name);
}

#define CUPORT_SETTER(name, parameters, ...)                                                       \
    static __inline__ CUresult name parameters                                                     \
    {                                                                                              \
        CuportTexRef *t = (CuportTexRef *)handle;                                                  \
        __VA_ARGS__;                                                                               \
        return cuportRemake(t);                                                                    \
    }

CUPORT_SETTER(cuportSetArray, (CUtexref handle, CUarray array, unsigned flags), (void)flags,
              memset(&t->resource, 0, sizeof t->resource), t->resource.res.array.hArray = array,
              t->bound = 1)
CUPORT_SETTER(cuportSetAddress, (size_t * offset, CUtexref handle, CUdeviceptr memory, size_t size),
              memset(&t->resource, 0, sizeof t->resource),
              t->resource.resType = CU_RESOURCE_TYPE_LINEAR,
              t->resource.res.linear.devPtr = memory - memory % 512,
              t->resource.res.linear.sizeInBytes = size + memory % 512, t->bound = 1,
              (void)(offset && (*offset = memory % 512)))
CUPORT_SETTER(
    cuportSetAddress2D,
    (CUtexref handle, const CUDA_ARRAY_DESCRIPTOR *shape, CUdeviceptr memory, size_t pitch),
    memset(&t->resource, 0, sizeof t->resource), t->resource.resType = CU_RESOURCE_TYPE_PITCH2D,
    t->resource.res.pitch2D.devPtr = memory, t->resource.res.pitch2D.format = shape->Format,
    t->resource.res.pitch2D.numChannels = shape->NumChannels,
    t->resource.res.pitch2D.width = shape->Width, t->resource.res.pitch2D.height = shape->Height,
    t->resource.res.pitch2D.pitchInBytes = pitch, t->bound = 1)
CUPORT_SETTER(cuportSetAddressMode, (CUtexref handle, int axis, CUaddress_mode mode),
              t->sampling.addressMode[(unsigned)axis % 3] = mode)
CUPORT_SETTER(cuportSetFilterMode, (CUtexref handle, CUfilter_mode mode),
              t->sampling.filterMode = mode)
CUPORT_SETTER(cuportSetFlags, (CUtexref handle, unsigned flags), t->sampling.flags = flags)
CUPORT_SETTER(cuportSetFormat, (CUtexref handle, CUarray_format format, int channels),
              t->format = format, t->channels = channels)

/* Binding has put the object where the kernel reads it, so this only checks that there is one. */
static __inline__ CUresult cuportParamSetTexRef(CUfunction function, int unit, CUtexref handle)
{
    const CuportTexRef *texture = (const CuportTexRef *)handle;
    (void)function, (void)unit;
    return texture->bound && !texture->object ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

#undef cuTexRefSetAddress
#undef cuTexRefSetAddress2D
#define cuTexRefSetAddress2D cuportSetAddress2D
#define cuModuleGetTexRef cuportGetTexRef
#define cuTexRefSetArray cuportSetArray
#define cuTexRefSetAddress cuportSetAddress
#define cuTexRefSetAddressMode cuportSetAddressMode
#define cuTexRefSetFilterMode cuportSetFilterMode
#define cuTexRefSetFlags cuportSetFlags
#define cuTexRefSetFormat cuportSetFormat
#define cuParamSetTexRef cuportParamSetTexRef

#endif

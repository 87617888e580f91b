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

/* A module's texture is a variable that starts with its object; see textures.h. */
typedef struct CuportTexRef {
    CUdeviceptr variable;
    CUtexObject object;
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampling;
    CUarray_format format;
    unsigned channels;
    int bound;
} CuportTexRef;

/* Attributes are set one by one, so an error may be mended by the next call; a launch with no
 * object reads zeros. */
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
CUPORT_SETTER(cuportSetAddress, (size_t *offset, CUtexref handle, CUdeviceptr memory, size_t size),
              memset(&t->resource, 0, sizeof t->resource),
              t->resource.resType = CU_RESOURCE_TYPE_LINEAR,
              t->resource.res.linear.devPtr = memory - memory % 512,
              t->resource.res.linear.sizeInBytes = size + memory % 512, t->bound = 1,
              (void)(offset && (*offset = memory % 512)))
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
#define cuModuleGetTexRef cuportGetTexRef
#define cuTexRefSetArray cuportSetArray
#define cuTexRefSetAddress cuportSetAddress
#define cuTexRefSetAddressMode cuportSetAddressMode
#define cuTexRefSetFilterMode cuportSetFilterMode
#define cuTexRefSetFlags cuportSetFlags
#define cuTexRefSetFormat cuportSetFormat
#define cuParamSetTexRef cuportParamSetTexRef

#endif

/* The host functions that bind texture references, implemented with texture objects. They compile
 * without nvcc. */
#ifndef CUPORT_BINDINGS_H
#define CUPORT_BINDINGS_H

/* Tells the emulator of a binding. */
extern "C" __attribute__((weak)) void cuportBinds(const void *reference, const void *memory);

extern "C++" {
/* The hook that launches.h calls before each launch. It is null until a texture is bound. */
__attribute__((weak)) void (*cuportBeforeLaunch)();

struct textureReference {
    cudaTextureObject_t object; /* first, where driver.h expects it */
    int normalized;
    cudaTextureFilterMode filterMode;
    cudaTextureAddressMode addressMode[3];
    cudaChannelFormatDesc channelDesc;
    int sRGB;
    cudaTextureReadMode readMode;
};

struct CuportBinding {
    const textureReference *reference;
    textureReference made; /* the texture object, and the attributes that it was made with */
    cudaResourceDesc resource;
    int device;
    CuportBinding *next;
    size_t excess; /* the bytes by which the memory's start was rounded down to align it */
};

/* The calling thread's list of bindings. Each thread has its own, as it did when each thread had
 * its own context. */
inline CuportBinding *&cuportBindings()
{
    static __thread CuportBinding *first;
    return first;
}

inline cudaError_t cuportMakeObject(CuportBinding &binding)
{
    const textureReference now = *binding.reference;
    cudaTextureDesc sampling = cudaTextureDesc();
    memcpy(sampling.addressMode, now.addressMode, sizeof now.addressMode);
    sampling.readMode = now.readMode, sampling.sRGB = now.sRGB;
    /* Linear memory is only read with tex1Dfetch, which neither filters nor normalises
     * coordinates. */
    if (binding.resource.resType != cudaResourceTypeLinear)
        sampling.filterMode = now.filterMode, sampling.normalizedCoords = now.normalized;
    const cudaTextureObject_t old = binding.made.object;
    binding.made = now;
    cudaError_t error =
        cudaCreateTextureObject(&binding.made.object, &binding.resource, &sampling, NULL);
    /* The copy also waits for the kernels that use the old object, so that object can then be
     * destroyed. */
    if (error == cudaSuccess)
        error = cudaMemcpyToSymbol((const void *)binding.reference, &binding.made.object,
                                   sizeof old, 0, cudaMemcpyHostToDevice);
    if (old && old != binding.made.object && cudaPeekAtLastError() == cudaSuccess &&
        cudaDestroyTextureObject(old) != cudaSuccess)
        cudaGetLastError(); /* a device reset has destroyed the old object; clear the error */
    return error;
}

/* Makes a new object for each bound texture whose attributes have changed. Old CUDA let a program
 * change them at any time before a launch. */
inline void cuportRefreshTextures()
{
    const size_t start = sizeof(cudaTextureObject_t), size = sizeof(textureReference) - start;
    int device = 0;
    for (CuportBinding *binding = cuportBindings(); binding; binding = binding->next)
        if (binding->made.object &&
            memcmp((char *)&binding->made + start, (const char *)binding->reference + start,
                   size) &&
            cudaGetDevice(&device) == cudaSuccess && device == binding->device)
            cuportMakeObject(*binding);
}

inline CuportBinding &cuportBinding(const textureReference *reference)
{
    int device = 0;
    cudaGetDevice(&device);
    for (CuportBinding *binding = cuportBindings(); binding; binding = binding->next)
        if (binding->reference == reference && binding->device == device)
            return *binding;
    const CuportBinding fresh = {reference, textureReference(), cudaResourceDesc(),
                                 device,    cuportBindings(),   0};
    return *(cuportBindings() = new CuportBinding(fresh));
}

inline cudaError_t cuportBind(const textureReference *reference, const cudaResourceDesc &resource,
                              size_t excess = 0)
{
    CuportBinding &binding = cuportBinding(reference);
    binding.resource = resource, binding.excess = excess;
    cuportBeforeLaunch = cuportRefreshTextures;
    if (cuportBinds)
        cuportBinds(reference, resource.res.linear.devPtr);
    return cuportMakeObject(binding);
}

/* Rounds `memory` down to where a texture may start, and stores the difference in `excess` and
 * `*offset`. Fails if there is a difference but `offset` is NULL. */
inline bool cuportAlign(size_t *offset, const void *&memory, size_t &excess)
{
    excess = (size_t)memory % 512;
    memory = (const char *)memory - excess;
    if (offset)
        *offset = excess;
    return offset || excess == 0;
}

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference *reference,
                                   const void *memory, const cudaChannelFormatDesc *format,
                                   size_t size = UINT_MAX)
{
    const size_t most = (size_t(1) << 24) * (format->x + format->y + format->z + format->w);
    cudaResourceDesc resource = cudaResourceDesc();
    size_t excess;
    if (!cuportAlign(offset, memory, excess))
        return cudaErrorInvalidValue;
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear.devPtr = (void *)memory, resource.res.linear.desc = *format;
    resource.res.linear.sizeInBytes = size == UINT_MAX ? most : size + excess;
    return size ? cuportBind(reference, resource, excess) : cudaSuccess;
}

inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference *reference,
                                     const void *memory, const cudaChannelFormatDesc *format,
                                     size_t width, size_t height, size_t pitch)
{
    const size_t bits = format->x + format->y + format->z + format->w;
    cudaResourceDesc resource = cudaResourceDesc();
    size_t excess;
    if (!cuportAlign(offset, memory, excess) || bits == 0)
        return cudaErrorInvalidValue;
    resource.resType = cudaResourceTypePitch2D;
    resource.res.pitch2D.devPtr = (void *)memory, resource.res.pitch2D.desc = *format;
    resource.res.pitch2D.width = width + 8 * excess / bits, resource.res.pitch2D.height = height;
    resource.res.pitch2D.pitchInBytes = pitch;
    return cuportBind(reference, resource, excess);
}

inline cudaResourceDesc cuportResource(cudaArray_const_t array)
{
    cudaResourceDesc resource = cudaResourceDesc();
    resource.resType = cudaResourceTypeArray, resource.res.array.array = (cudaArray_t)array;
    return resource;
}

/* The format argument is ignored, since an array knows its own format. */
inline cudaError_t cudaBindTextureToArray(const textureReference *reference,
                                          cudaArray_const_t array, const cudaChannelFormatDesc *)
{
    return cuportBind(reference, cuportResource(array));
}

/* Unbinding does nothing. Programs unbind while their kernels still run, so the object has to stay
 * until the next binding. */
inline cudaError_t cudaUnbindTexture(const textureReference *reference)
{
    return reference ? cudaSuccess : cudaErrorInvalidTexture;
}

inline cudaError_t cudaGetTextureAlignmentOffset(size_t *offset, const textureReference *reference)
{
    const CuportBinding &binding = cuportBinding(reference);
    *offset = binding.excess;
    return binding.made.object ? cudaSuccess : cudaErrorInvalidTextureBinding;
}

inline cudaError_t cudaGetTextureReference(const textureReference **reference, const void *name)
{
    *reference = (const textureReference *)cuportNamed(name);
    for (const CuportName *known = cuportNames; known; known = known->next)
        if (known->address == *reference)
            return cudaSuccess;
    return cudaErrorInvalidTexture;
}

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &texture,
                                   const void *memory, const cudaChannelFormatDesc &format,
                                   size_t size = UINT_MAX)
{
    return cudaBindTexture(offset, &texture, memory, &format, size);
}

inline cudaError_t cudaBindTexture(size_t *offset, const textureReference &texture,
                                   const void *memory, size_t size = UINT_MAX)
{
    return cudaBindTexture(offset, &texture, memory, &texture.channelDesc, size);
}

inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &texture,
                                     const void *memory, const cudaChannelFormatDesc &format,
                                     size_t width, size_t height, size_t pitch)
{
    return cudaBindTexture2D(offset, &texture, memory, &format, width, height, pitch);
}

inline cudaError_t cudaBindTexture2D(size_t *offset, const textureReference &texture,
                                     const void *memory, size_t width, size_t height, size_t pitch)
{
    return cudaBindTexture2D(offset, &texture, memory, &texture.channelDesc, width, height, pitch);
}

inline cudaError_t cudaBindTextureToArray(const textureReference &texture, cudaArray_const_t array,
                                          const cudaChannelFormatDesc & = cudaChannelFormatDesc())
{
    return cudaBindTextureToArray(&texture, array, NULL);
}

inline cudaError_t cudaUnbindTexture(const textureReference &texture)
{
    return cudaUnbindTexture(&texture);
}
}

#endif

/* What the templates need of AMD's GPUs. */

/* C has no word for a function that runs on a GPU, so all that follows does. */
#pragma clang force_cuda_host_device begin

/* 64 on GCN and CDNA, 32 on RDNA. hiprtc_compiler.c defines it. */
constexpr unsigned pp_warp_threads = PP_WAVEFRONT;
#ifdef __AMDGCN_WAVEFRONT_SIZE
static_assert(pp_warp_threads == __AMDGCN_WAVEFRONT_SIZE);
#endif

/* The word of the thread `distance` further on in the wavefront. The whole wavefront calls it. */
__forceinline__ unsigned pp_shuffle_word(unsigned word, unsigned distance)
{
    return __shfl_down(word, distance, pp_warp_threads);
}

/* Likewise, the word of the wavefront's thread `lane`, which is below pp_warp_threads. */
__forceinline__ unsigned pp_lane_word(unsigned word, unsigned lane)
{
    return __shfl(word, lane, pp_warp_threads);
}

/* Likewise, a bit for each thread of the wavefront that votes yes. */
__forceinline__ unsigned long long pp_ballot(bool vote)
{
    return __ballot(vote);
}

/* Likewise, a barrier for the wavefront's accesses to shared memory. */
__forceinline__ void pp_sync_warp()
{
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
    __builtin_amdgcn_wave_barrier();
}

/* Ends the kernel with a fault. */
__forceinline__ void pp_trap()
{
    __builtin_trap();
}

/* Stores a word in the host's memory. Once the host sees it, it may use all that the thread has
 * seen written, which takes a release at system scope to get out of the GPU's second-level cache.
 */
__forceinline__ void pp_tell_host(unsigned long long *word, unsigned long long value)
{
    __hip_atomic_store(word, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}

/* Between two looks at a word that another block is to write. */
__forceinline__ void pp_pause()
{
    __builtin_amdgcn_s_sleep(2);
}

/* The shared memory whose size the launch gives, aligned to 64 bytes. */
__device__ __forceinline__ unsigned char *pp_dynamic_shared()
{
    extern __shared__ __attribute__((aligned(64))) unsigned char pp_dynamic_bytes[];
    return pp_dynamic_bytes;
}

/* Whether it points into the thread's own variables, on which atomics do not work. */
__forceinline__ bool pp_is_private(const void *pointer)
{
    return __builtin_amdgcn_is_private((const __attribute__((address_space(0))) void *)pointer);
}

/* Relaxed atomics on global memory, among all threads of the GPU. T is int, long long, or one of
 * those unsigned; for loads, stores and sums also float or double. Changes return the old value. */
template <class T> __forceinline__ T pp_load_relaxed(const T *from)
{
    return __hip_atomic_load(from, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class T> __forceinline__ void pp_store_relaxed(T *to, T value)
{
    __hip_atomic_store(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class T> __forceinline__ T pp_fetch_add(T *to, T value)
{
    return __hip_atomic_fetch_add(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class T> __forceinline__ T pp_fetch_min(T *to, T value)
{
    return __hip_atomic_fetch_min(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

template <class T> __forceinline__ T pp_fetch_max(T *to, T value)
{
    return __hip_atomic_fetch_max(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

/* T is unsigned. */
template <class T> __forceinline__ T pp_compare_swap(T *to, T expected, T value)
{
    __hip_atomic_compare_exchange_strong(to, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                         __HIP_MEMORY_SCOPE_AGENT);
    return expected;
}

template <class T> __forceinline__ T pp_swap(T *to, T value)
{
    return __hip_atomic_exchange(to, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

/* Through the multiprocessor's own cache, which need not see what others store. */
__forceinline__ unsigned long long pp_load_cached(const unsigned long long *from)
{
    return __hip_atomic_load(from, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
}

/* Hiding the number from the optimiser has not been shown to help here. */
__forceinline__ long pp_opaque(long number)
{
    return number;
}

#define PP_LACKS_WIDE_DIVISION
#define PP_INFINITY __builtin_inff()

/* What the templates need of NVIDIA's GPUs. */

constexpr unsigned pp_warp_threads = 32;

/* The word of the thread `distance` further on in the warp. The whole warp calls it. */
__forceinline__ unsigned pp_shuffle_word(unsigned word, unsigned distance)
{
    return __shfl_down_sync(0xffffffffu, word, distance);
}

/* Likewise, the word of the warp's thread `lane`, which is below pp_warp_threads. */
__forceinline__ unsigned pp_lane_word(unsigned word, unsigned lane)
{
    return __shfl_sync(0xffffffffu, word, lane);
}

/* Likewise, a bit for each thread of the warp that votes yes. */
__forceinline__ unsigned long long pp_ballot(bool vote)
{
    return __ballot_sync(0xffffffffu, vote);
}

/* Likewise, a barrier for the warp's accesses to shared memory. */
__forceinline__ void pp_sync_warp()
{
    __syncwarp();
}

__forceinline__ unsigned pp_hidden(unsigned word)
{
    asm volatile("" : "+r"(word));
    return word;
}
#define PP_HIDDEN pp_hidden

/* Ends the kernel with a fault. */
__forceinline__ void pp_trap()
{
    __trap();
}

/* Stores a word in the host's memory. The host's copies go through the same second-level cache as
 * kernels, so a fence of the GPU's own scope before it is enough for them. */
__forceinline__ void pp_tell_host(unsigned long long *word, unsigned long long value)
{
    *(volatile unsigned long long *)word = value;
}

/* Between two looks at a word that another block is to write. */
__forceinline__ void pp_pause()
{
#if __CUDA_ARCH__ >= 700
    __nanosleep(100);
#endif
}

/* The shared memory whose size the launch gives, aligned to 64 bytes. */
__forceinline__ unsigned char *pp_dynamic_shared()
{
    extern __shared__ __align__(64) unsigned char pp_dynamic_bytes[];
    return pp_dynamic_bytes;
}

/* Whether it points into the thread's own variables, on which atomics fault. */
__forceinline__ bool pp_is_private(const void *pointer)
{
    return __isLocal(pointer);
}

/* Relaxed atomics on global memory, among all threads of the GPU. T is int, long long, or one of
 * those unsigned; for loads, stores and sums also float or double. Changes return the old value. */
template <class T> __forceinline__ T pp_load_relaxed(const T *from)
{
    return *(const volatile T *)from;
}

template <class T> __forceinline__ void pp_store_relaxed(T *to, T value)
{
    *(volatile T *)to = value;
}

template <class T> __forceinline__ T pp_fetch_add(T *to, T value)
{
    return atomicAdd(to, value);
}

__forceinline__ long long pp_fetch_add(long long *to, long long value)
{
    return atomicAdd((unsigned long long *)to, (unsigned long long)value);
}

template <class T> __forceinline__ T pp_fetch_min(T *to, T value)
{
    return atomicMin(to, value);
}

template <class T> __forceinline__ T pp_fetch_max(T *to, T value)
{
    return atomicMax(to, value);
}

/* T is unsigned. */
template <class T> __forceinline__ T pp_compare_swap(T *to, T expected, T value)
{
    return atomicCAS(to, expected, value);
}

template <class T> __forceinline__ T pp_swap(T *to, T value)
{
    return atomicExch(to, value);
}

/* Through the multiprocessor's own cache, which need not see what others store. */
__forceinline__ unsigned long long pp_load_cached(const unsigned long long *from)
{
    unsigned long long word;
    asm volatile("ld.ca.u64 %0, [%1];" : "=l"(word) : "l"(from));
    return word;
}

/* The same number, about which the optimiser knows nothing. */
__forceinline__ long pp_opaque(long number)
{
    asm("" : "+l"(number));
    return number;
}

/* For resident kernels, which only this vendor has. A store after pp_release() carries all that the
 * thread has stored or seen to one that loads it and then calls pp_acquire(). */
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 13
#define PP_FENCE(order) asm volatile("fence." order ".gpu;" ::: "memory")
#else
#define PP_FENCE(order) __threadfence()
#endif

__forceinline__ void pp_release()
{
    PP_FENCE("release");
}

__forceinline__ void pp_acquire()
{
    PP_FENCE("acquire");
}

/* It wraps around. */
__forceinline__ unsigned pp_now_ns()
{
    unsigned now_ns;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(now_ns));
    return now_ns;
}

__forceinline__ char *pp_in_global_memory(char *pointer)
{
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

#define PP_INFINITY __INFINITY__

/* The hardware saturates to 32 and 64 bits. For NaN it gives 0 only from a float to 32 bits, and
 * otherwise sets the top bit. */
template <class T, class X> __forceinline__ T pp_to_integer(T least, T most, X x)
{
    constexpr bool is_float = sizeof x == 4, is_signed = T(-1) < T(0);
    const auto clamp = [=](auto whole) {
        return whole < least ? least : whole > most ? most : T(whole);
    };
    T whole;
    if constexpr (sizeof(T) == 8 && is_signed)
        whole = clamp(is_float ? __float2ll_rz(x) : __double2ll_rz(x));
    else if constexpr (sizeof(T) == 8)
        whole = clamp(is_float ? __float2ull_rz(x) : __double2ull_rz(x));
    else if constexpr (is_signed)
        whole = clamp(is_float ? __float2int_rz(x) : __double2int_rz(x));
    else
        whole = clamp(is_float ? __float2uint_rz(x) : __double2uint_rz(x));
    return (is_float && sizeof(T) <= 4) || x == x ? whole : T(0);
}
#define PP_TO_INTEGER(type, least, most, x) pp_to_integer<type>(least, most, x)

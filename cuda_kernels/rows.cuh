// Lists on the device. Every kernel runs on a batch: blockIdx.y picks the frame, and its Job says where its rows are.

#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads, WIDE / (threads))
#define INLINE __device__ __forceinline__

using byte = unsigned char;
using int64 = long long;

// A stage marks what it keeps, and `pack` closes the gaps. Greedy choices start from OPEN.
enum : byte { DROPPED, KEPT, OPEN };

template <class T> struct List {
    T* items;
    byte* marks;
    int count;

    INLINE T& operator[](int k) const { return items[k]; }
};

// A list for each frame. A count above the capacity tells the host to grow the rows and redo the batch.
template <class T> struct Rows {
    byte* items;
    byte* marks;
    int* counts;
    int capacity, item_bytes;
    int place;  // in Job::rows

    INLINE T* item(const Job& job, int k = 0) const {
        return (T*)(items + ((int64)job.rows[place] * capacity + k) * item_bytes);
    }
    INLINE List<T> of(const Job& job) const { return first(job, min(counts[job.rows[place]], capacity)); }
    // The list that a kernel is about to write.
    INLINE List<T> sized(const Job& job, int count) const {
        if (blockIdx.x == 0 && threadIdx.x == 0) counts[job.rows[place]] = count;
        return first(job, count);
    }
    INLINE List<T> first(const Job& job, int count) const {
        return {item(job), marks + (int64)job.rows[place] * capacity, count};
    }
    INLINE Rows back(int hops) const { return {items, marks, counts, capacity, item_bytes, place + hops}; }
};

// Counts stay on the device, so grids have a fixed size and stride over their lists.
#define EACH_BLOCK(k, count) for (int k = blockIdx.x; k < (count); k += gridDim.x)
#define EACH_THREAD(k, count) for (int k = blockIdx.x * THREADS + threadIdx.x; k < (count); k += gridDim.x * THREADS)
#define EACH_WARP(k, count) for (int k = blockIdx.x * WARPS + warp(); k < (count); k += gridDim.x * WARPS)
#define SHARE_OUT(k, count) for (int k = threadIdx.x; k < (count); k += blockDim.x)

INLINE int lane() { return threadIdx.x % 32; }
INLINE int warp() { return threadIdx.x / 32; }

// Every lane gets the result.
template <class T, class F> INLINE T warp_reduce(T value, F combine) {
    for (int flip = 16; flip; flip /= 2) value = combine(value, __shfl_xor_sync(~0u, value, flip));
    return value;
}

template <class T> INLINE T warp_sum(T value) { return warp_reduce(value, [](T a, T b) { return a + b; }); }
template <class T> INLINE T warp_min(T value) { return warp_reduce(value, [](T a, T b) { return min(a, b); }); }

#if __CUDA_ARCH__ >= 800
INLINE int warp_sum(int value) { return __reduce_add_sync(~0u, value); }
#endif

// Call take(k, place) for each k below `count` that is wanted, with places in order from 0, and return how many there
// were. Each thread of the block has a stretch of the list, so one scan serves any length. Once a kernel.
template <class Wanted, class Take> INLINE int select_in_order(int count, Wanted wanted, Take take) {
    __shared__ int totals[32];
    int stretch = (count + blockDim.x - 1) / blockDim.x, begin = threadIdx.x * stretch;
    int end = min(begin + stretch, count), own = 0;
    for (int k = begin; k < end; ++k) own += wanted(k);
    int place = own, all = 0;
    for (int step = 1; step < 32; step *= 2) {
        int lower = __shfl_up_sync(~0u, place, step);
        if (lane() >= step) place += lower;
    }
    if (lane() == 31) totals[warp()] = place;
    __syncthreads();
    place -= own;
    for (int w = 0; w < blockDim.x / 32; ++w) {
        if (w < warp()) place += totals[w];
        all += totals[w];
    }
    for (int k = begin; k < end; ++k)
        if (wanted(k)) take(k, place++);
    return all;
}

// Gives what a greedy pass from the best item down would, in a few parallel rounds of one block: an item is dropped
// once a better one that beats it is kept, and kept once all such are dropped. Marks only ever leave OPEN, so it does
// not matter how soon a thread sees another's. range(k) bounds the j for which beats(j, k) can hold.
template <class Range, class Beats> INLINE void settle(volatile byte* marks, int count, Range range, Beats beats) {
    bool waiting;
    do {
        waiting = false;
        SHARE_OUT(k, count) {
            if (marks[k] != OPEN) continue;
            byte verdict = KEPT;
            int2 rivals = range(k);
            for (int j = rivals.x; j < rivals.y && verdict != DROPPED; ++j) {
                byte mark = marks[j];
                if (mark != DROPPED && beats(j, k)) verdict = mark == KEPT ? DROPPED : OPEN;
            }
            marks[k] = verdict;
            waiting |= verdict == OPEN;
        }
    } while (__syncthreads_or(waiting));
}

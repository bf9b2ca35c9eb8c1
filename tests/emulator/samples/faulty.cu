// One planted fault a kernel. Each runs as 2 blocks of 64 threads on 128 ints, with `one` equal to 1.
#define KERNEL(name) extern "C" __global__ void name(int* data, int one)
#define T threadIdx.x
#define I (blockIdx.x * 64 + T)
constexpr unsigned ALL = 0xffffffffu;

struct Triple { int a, b, c; };
__device__ int element(const int* array, int index) { return array[index]; }
struct Row { int values[128]; };
__device__ int pick(Row row, int index) { return row.values[index]; }
__device__ int recurse(int depth) {
    volatile int frame[256];
    frame[0] = depth;
    return depth ? recurse(depth + 1) + frame[0] : 0;
}

KERNEL(write_past_end) { data[I + one] = 0; }
KERNEL(read_before_start) { data[I] = data[int(I) - one]; }
KERNEL(struct_past_end) { ((Triple*)data)[42 * one] = *(Triple*)data; }
KERNEL(struct_argument_past_end) { data[I] = pick(((Row*)data)[one], T); }
KERNEL(atomic_past_end) { atomicAdd(data + 128 * one, 1); }
KERNEL(null_pointer) { data[I] = *(int*)(size_t)(one - 1); }
KERNEL(shared_index) { __shared__ int tile[8][8]; tile[0][T % 8 + one] = 0; }
KERNEL(shared_pointer) { __shared__ int tile[64]; data[I] = element(tile, T + one); }
KERNEL(local_index) { int few[4] = {}; few[data[0] + 4 * one] = 1; data[I] = few[0]; }
KERNEL(misaligned_vector) { data[I] = ((const uint4*)(data + one))->y; }
KERNEL(misaligned_vector_copy) { *(uint4*)data = __ldg((const uint4*)(data + 5 * one)); }
KERNEL(misaligned_word) { *(int*)((char*)data + one) = 0; }
KERNEL(misaligned_atomic) { atomicAdd((unsigned long long*)(data + one), 1); }
KERNEL(return_before_barrier) { if (T == 9) return; __syncthreads(); }
KERNEL(two_barriers) {
    if (T < 32) __syncthreads();
    else __syncthreads();
}
KERNEL(lane_skips_shuffle) { if (T != 9) data[I] = __shfl_sync(ALL, one, 0); __syncthreads(); }
KERNEL(lane_outside_mask) { __syncwarp(0xffff); }
KERNEL(endless_wait) { while (!*(volatile int*)data) {} }
KERNEL(divide_by_zero) { data[I] = one / data[I]; }
KERNEL(wide_shift) { data[I] = 1u << (31 + one); }
KERNEL(huge_float) { data[I] = int(one * 1e20f); }
KERNEL(stack_overflow) { data[I] = recurse(one); }
KERNEL(trap) { __trap(); }

KERNEL(missing_barrier) {
    __shared__ int tile[64];
    tile[T] = T;
    __syncwarp();
    data[I] = tile[T % 32];
}
KERNEL(missing_syncwarp) { __shared__ int tile[64]; tile[T] = T; data[I] = tile[T & ~1]; }
KERNEL(blocks_collide) { data[T] = blockIdx.x; }
KERNEL(lost_update) { data[0] += one; }
KERNEL(lost_shared_update) {
    __shared__ int count;
    if (T == 0) count = 0;
    __syncthreads();
    count += one;
    __syncthreads();
    data[I] = count;
}

KERNEL(stale_shared) { __shared__ int tile[64]; data[I] = tile[T]; tile[T] = one; }
KERNEL(absent_lane) { if (T % 32 < 16) data[I] = __shfl_sync(0xffff, one, 20); }

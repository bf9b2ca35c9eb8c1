// Correct kernels that between them use all that the emulator offers.
constexpr unsigned ALL = 0xffffffffu;

struct Box { int x, y; double score; };
__constant__ const int PRIMES[4] = {2, 3, 5, 7};

extern "C" __global__ void scale(const int* __restrict__ in, int* __restrict__ out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = __ldg(in + i) * FACTOR;
}

extern "C" __global__ void coordinates(int4* out) {
    int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] =
        make_int4(blockIdx.z, blockIdx.y, threadIdx.z, __shfl_sync(ALL, thread, 0));
}

template <class T> __device__ T block_scan(T value) {
    static __shared__ T totals[32];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    for (int step = 1; step < 32; step *= 2) {
        T below = __shfl_up_sync(ALL, value, step);
        if (lane >= step) value += below;
    }
    if (lane == 31) totals[warp] = value;
    __syncthreads();
    for (int i = 0; i < warp; ++i) value += totals[i];
    return value;
}

extern "C" __global__ void __launch_bounds__(2 * (256 + 128), 1) scan(long long* values) {
    long long* mine = values + blockIdx.x * blockDim.x + threadIdx.x;
    *mine = block_scan(*mine);
}

extern "C" __global__ void shuffles(const double* in, double* out) {
    int lane = threadIdx.x;
    out[lane] = __shfl_sync(ALL, in[lane], 11, 8);
    out[32 + lane] = __shfl_up_sync(ALL, in[lane], 3, 16);
    out[64 + lane] = __shfl_down_sync(ALL, float(in[lane]), 3, 8);
    out[96 + lane] = __shfl_xor_sync(lane < 16 ? 0xffffu : 0xffff0000u, in[lane], 5);
}

extern "C" __global__ void votes(unsigned* out) {
    int t = threadIdx.x;
    unsigned* mine = out + 8 * t;
    mine[0] = __syncthreads_count(t % 3 == 0);
    mine[1] = __syncthreads_or(t == 40) + 2 * __syncthreads_or(0);
    mine[2] = __syncthreads_and(1) + 2 * __syncthreads_and(t != 40);
    mine[3] = __ballot_sync(ALL, t % 2);
    mine[4] = __any_sync(ALL, t == 40);
    mine[5] = __all_sync(ALL, t != 40);
    mine[6] = __match_any_sync(ALL, t / 4);
    if (t % 32 >= 4) return;
    __syncwarp();
    mine[7] = __ballot_sync(ALL, 1);
}

template <class T> __device__ void combine(T* out, T value) {
    atomicAdd(out, value), atomicMin(out + 1, value), atomicMax(out + 2, value), atomicOr(out + 3, value);
    for (T seen = 0, old; (old = atomicCAS(out + 4, seen, seen + value)) != seen;) seen = old;
    atomicAdd(out + 6, atomicExch(out + 5, value));
}

extern "C" __global__ void atomics(const unsigned* in, unsigned* narrow, unsigned long long* wide) {
    unsigned value = in[blockIdx.x * blockDim.x + threadIdx.x];
    combine(narrow, value);
    combine(wide, (unsigned long long)value << 30);
}

extern "C" __global__ void intrinsics(unsigned a, unsigned b, float x, long long* out) {
    long long results[] = {
        __popc(a), __ffs(b), __clz(b), __clz(a & 0), __dp4a(a, b, 1u), __dp4a(int(a), int(b), 1),
        __vsadu4(a, b), __vabsdiffu4(a, b), __vminu4(a, b), __byte_perm(a, b, 0x7140), __funnelshift_r(a, b, 40),
        min(int(a), 3), max(a, b), abs(int(a)), (long long)rint(x), (long long)floor(-x), (long long)sqrtf(x * 10),
    };
    out[threadIdx.x] = results[threadIdx.x];
}

extern "C" __global__ void move_boxes(Box* boxes, Box by) {
    Box box = boxes[threadIdx.x];
    boxes[threadIdx.x] = {box.x + by.x * PRIMES[threadIdx.x], box.y + by.y, box.score * by.score};
}

extern "C" __global__ void multiply_add(float* x) { x[0] = x[0] * x[0] + x[1]; }

extern "C" __global__ void gather(const int* const* rows, int* out) { out[threadIdx.x] = rows[threadIdx.x][1]; }

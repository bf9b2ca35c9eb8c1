// Runs a grid, one block at a time, with the block's threads as fibers.
//
// A fiber runs threads one after another until one of them waits, and only then is another fiber started, so a
// kernel that never waits is a loop. Threads that have just been woken run first, which lets one warp get as far
// ahead of the others as the barriers allow.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <random>
#include <vector>

#include "runtime.h"

extern "C" { uint3 threadIdx, blockIdx, blockDim, gridDim; }

namespace emu {

Launch* launch;
Region stacks;
long patience;

namespace {

constexpr int max_threads = 1024;
constexpr size_t stack_bytes = 256 << 10, guard_bytes = 64 << 10;

using Context = void* [5];  // for __builtin_setjmp, which makes no system call

struct Thread {
    Context context;
    uint3 index;
    bool started;
    WarpOp op;
    unsigned mask;
    int source, line;
    unsigned long long value, result;
};

struct Warp { unsigned live, waiting; };
struct Barrier { int arrived, votes, line, result; };

Context host, fiber_starts[max_threads];
Thread threads[max_threads];
Warp warps[max_threads / 32];
Barrier block_barrier;
int ready[max_threads], ready_count;  // a stack of thread numbers
int current, thread_count, live_count, fibers_used;
std::minstd_rand generator;

[[noreturn, gnu::noinline]] void jump(Context context) { __builtin_longjmp(context, 1); }

// Puts a stack whose entries ascend into the launch's order.
template <class Iterator> void arrange(Iterator first, Iterator last) {
    if (launch->order == Order::forward) std::reverse(first, last);
    if (launch->order == Order::shuffle) std::shuffle(first, last, generator);
}

void wake_block() {
    ready_count = thread_count;
    std::iota(ready, ready + ready_count, 0);
    arrange(ready, ready + ready_count);
}

Thread& take_next() {
    current = ready[--ready_count];
    threadIdx = threads[current].index;
    return threads[current];
}

[[noreturn]] void run_next() {
    if (!ready_count) jump(host);
    Thread& next = take_next();
    jump(next.started ? next.context : fiber_starts[fibers_used++]);
}

[[gnu::noinline]] void suspend() {
    if (!__builtin_setjmp(threads[current].context)) run_next();
}

void wait(int line) {
    if ((patience -= 8) < 0) fault(nullptr, "stuck in a loop that waits at line %d", line);
    suspend();
}

template <class F> void each_lane(unsigned lanes, F visit) {
    for (; lanes; lanes &= lanes - 1) visit(__builtin_ctz(lanes));
}

// Completes the warp operation that a thread waits in, if every living lane of its mask has joined it.
void try_release(int thread) {
    Warp& warp = warps[thread / 32];
    Thread* lanes = threads + thread / 32 * 32;
    const Thread& asker = threads[thread];
    unsigned group = asker.mask & warp.live, ballot = 0;
    if (group & ~warp.waiting) return;
    bool agreed = true;
    each_lane(group, [&](int i) {
        agreed &= lanes[i].op == asker.op && lanes[i].mask == asker.mask;
        ballot |= unsigned(lanes[i].value != 0) << i;
    });
    if (!agreed) return;
    int* woken = ready + ready_count;
    each_lane(group, [&](int i) {
        Thread& lane = lanes[i];
        lane.result = asker.op == WarpOp::ballot ? ballot : 0;
        if (asker.op == WarpOp::shuffle)
            lane.result = group >> lane.source & 1 ? lanes[lane.source].value : poison * (~0ull / 255);
        if (asker.op == WarpOp::match)
            each_lane(group, [&](int j) { lane.result |= unsigned(lanes[j].value == lane.value) << j; });
        ready[ready_count++] = &lane - threads;
    });
    warp.waiting &= ~group;
    arrange(woken, ready + ready_count);
}

[[noreturn, gnu::noinline]] void run_threads() {
    for (;; take_next()) {
        threads[current].started = true;
        patience = launch->patience;
        launch->call(launch->args);
        --live_count;
        Warp& warp = warps[current / 32];
        warp.live &= ~(1u << current % 32);
        each_lane(warp.waiting, [&](int i) {
            if (warp.waiting >> i & 1) try_release(current / 32 * 32 + i);
        });
        if (!ready_count || threads[ready[ready_count - 1]].started) run_next();
    }
}

// Never returns, so its frame stays valid and each block can start the fiber afresh.
void fiber_main(int fiber) {
    if (__builtin_setjmp(fiber_starts[fiber])) run_threads();
    jump(host);
}

[[gnu::noinline]] void create_fiber(int fiber) {
    char* bottom = reinterpret_cast<char*>(stacks.begin) + fiber * stack_bytes;
    mprotect(bottom, guard_bytes, PROT_NONE);
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = bottom;
    context.uc_stack.ss_size = stack_bytes - fiber % 128 * 320;  // staggered, or all would share a few cache sets
    context.uc_link = nullptr;
    makecontext(&context, reinterpret_cast<void (*)()>(fiber_main), 1, fiber);
    if (!__builtin_setjmp(host)) setcontext(&context);
}

bool create_fibers() {
    size_t size = max_threads * stack_bytes;
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return false;
    stacks = {reinterpret_cast<uintptr_t>(memory), size};
    for (int fiber = 0; fiber < max_threads; ++fiber) create_fiber(fiber);
    return true;
}

[[noreturn]] void report_deadlock() {
    for (int i = 0; i < thread_count; ++i) {
        if (!(warps[i / 32].waiting >> i % 32 & 1)) continue;
        threadIdx = threads[i].index;
        fault(nullptr, "deadlock: not all lanes of mask %#x join the warp operation at line %d", threads[i].mask,
              threads[i].line);
    }
    fault(nullptr, "divergent barrier: %d threads wait at line %d, but %d have returned", block_barrier.arrived,
          block_barrier.line, thread_count - live_count);
}

[[gnu::noinline]] void run_block() {
    for (int i = 0; i < launch->shared_count; ++i)
        memset(reinterpret_cast<void*>(launch->regions[i].begin), poison, launch->regions[i].size);
    for (int i = 0; i < thread_count; ++i) threads[i].started = false;
    for (int i = 0; i < thread_count; i += 32) warps[i / 32] = {~0u >> std::max(0, i + 32 - thread_count), 0};
    block_barrier = {};
    live_count = thread_count;
    fibers_used = 0;
    wake_block();
    if (!__builtin_setjmp(host)) run_next();
    if (live_count && !launch->fault[0]) report_deadlock();
}

uint3 unflatten(size_t index, uint3 size) {
    return {unsigned(index % size.x), unsigned(index / size.x % size.y), unsigned(index / size.x / size.y)};
}

}  // namespace

void fault(const void* site, const char* format, ...) {
    char what[384];
    va_list values;
    va_start(values, format);
    vsnprintf(what, sizeof what, format, values);
    va_end(values);
    snprintf(launch->fault, sizeof launch->fault, "%s, in thread (%u, %u, %u) of block (%u, %u, %u)", what,
             threadIdx.x, threadIdx.y, threadIdx.z, blockIdx.x, blockIdx.y, blockIdx.z);
    launch->fault_site = reinterpret_cast<uintptr_t>(site);
    jump(host);
}

void maybe_preempt() {
    if (!ready_count || generator() % 8) return;
    ready[ready_count] = current;
    std::swap(ready[ready_count], ready[generator() % ready_count]);
    ++ready_count;
    suspend();
}

int barrier(int vote, int line) {
    Barrier& barrier = block_barrier;
    if (barrier.arrived && barrier.line != line)
        fault(nullptr, "divergent barrier: threads wait at line %d and at line %d", barrier.line, line);
    barrier.line = line;
    barrier.votes += vote != 0;
    if (++barrier.arrived == thread_count) {
        barrier = {0, 0, 0, barrier.votes};
        wake_block();
    }
    wait(line);
    return barrier.result;
}

unsigned long long warp_op(WarpOp op, unsigned mask, unsigned long long value, int source, int line) {
    Thread& self = threads[current];
    unsigned bit = 1u << current % 32;
    if (!(mask & bit)) fault(nullptr, "the mask %#x at line %d leaves out the calling lane", mask, line);
    self.op = op, self.mask = mask, self.value = value, self.source = source, self.line = line;
    warps[current / 32].waiting |= bit;
    try_release(current);
    wait(line);
    return self.result;
}

extern "C" void emu_run(Launch* request) {
    launch = request;
    if (!stacks.size && !create_fibers()) return void(strcpy(launch->fault, "no memory for the fibers' stacks"));
    gridDim = launch->grid, blockDim = launch->block;
    generator.seed(launch->seed + 1);
    thread_count = blockDim.x * blockDim.y * blockDim.z;
    for (int i = 0; i < thread_count; ++i) threads[i].index = unflatten(i, blockDim);
    std::vector<size_t> blocks(size_t(gridDim.x) * gridDim.y * gridDim.z);
    std::iota(blocks.begin(), blocks.end(), 0);
    arrange(blocks.begin(), blocks.end());
    begin_checks();
    for (; !blocks.empty() && !launch->fault[0]; blocks.pop_back()) {
        blockIdx = unflatten(blocks.back(), gridDim);
        run_block();
    }
    end_checks();
}

}  // namespace emu

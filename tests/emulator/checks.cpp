// Watches a running kernel.
//
// Kernels are compiled with g++'s sanitizer instrumentation, which calls a hook before each memory access and on
// each undefined operation. The hooks are these, not the sanitizers' own, so a fault ends the launch, not the process.
#include <csignal>
#include <cstring>
#include <iterator>

#include "runtime.h"

#define CALLER __builtin_return_address(0)

namespace emu {
namespace {

constexpr int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
struct sigaction saved_actions[std::size(signals)];
stack_t saved_stack;
char signal_stack[1 << 16];

Region last_region[1024];  // by call site: an instruction nearly always stays in one array

bool holds(Region region, uintptr_t at, size_t size) {
    return at - region.begin < region.size && at - region.begin + size <= region.size;
}

[[gnu::noinline]] Region find_region(uintptr_t at, size_t size, const char* access, const void* site) {
    if (holds(stacks, at, size)) return stacks;
    const Region* nearest = nullptr;
    uintptr_t least = 1 << 24;
    for (const Region* region = launch->regions; region < launch->regions + launch->region_count; ++region) {
        if (holds(*region, at, size)) return *region;
        uintptr_t distance = at < region->begin ? region->begin - at : at + size - region->begin - region->size;
        if (distance < least) least = distance, nearest = region;
    }
    if (!nearest) fault(site, "out-of-bounds %s of %zu bytes at address %#zx", access, size, at);
    fault(site, "out-of-bounds %s of %zu bytes at offset %td of a %s array of %zu bytes", access, size,
          at - nearest->begin, nearest - launch->regions < launch->shared_count ? "shared" : "global", nearest->size);
}

inline void check(const volatile void* address, size_t size, const char* access, const void* site) {
    uintptr_t at = reinterpret_cast<uintptr_t>(address);
    Region& region = last_region[reinterpret_cast<uintptr_t>(site) / 4 % std::size(last_region)];
    if (!holds(region, at, size)) region = find_region(at, size, access, site);
    if (--patience < 0) fault(site, "stuck in a loop, perhaps waiting for a thread that is not running");
}

inline void check_write(const void* address, size_t size, const void* site) {
    check(address, size, "write", site);
    if (launch->order == Order::shuffle && !holds(stacks, reinterpret_cast<uintptr_t>(address), size)) maybe_preempt();
}

void on_signal(int number) { fault(nullptr, "crashed (%s)", strsignal(number)); }

}  // namespace

void check_access(const volatile void* address, unsigned long size) {
    check(address, size, "atomic", CALLER);
    if (reinterpret_cast<uintptr_t>(address) % size) fault(CALLER, "misaligned atomic");
}

void begin_checks() {
    memset(last_region, 0, sizeof last_region);
    stack_t stack = {};
    stack.ss_sp = signal_stack, stack.ss_size = sizeof signal_stack;
    sigaltstack(&stack, &saved_stack);
    struct sigaction action = {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_ONSTACK | SA_NODEFER;  // the handler never returns to unblock its signal
    for (size_t i = 0; i < std::size(signals); ++i) sigaction(signals[i], &action, &saved_actions[i]);
}

void end_checks() {
    for (size_t i = 0; i < std::size(signals); ++i) sigaction(signals[i], &saved_actions[i], nullptr);
    sigaltstack(&saved_stack, nullptr);
}

extern "C" {

#define ACCESS_HOOKS(size)                                                \
    void __tsan_read##size(void* at) { check(at, size, "read", CALLER); } \
    void __tsan_write##size(void* at) { check_write(at, size, CALLER); }
ACCESS_HOOKS(1) ACCESS_HOOKS(2) ACCESS_HOOKS(4) ACCESS_HOOKS(8) ACCESS_HOOKS(16)
void __tsan_read_range(void* at, size_t size) { check(at, size, "read", CALLER); }
void __tsan_write_range(void* at, size_t size) { check_write(at, size, CALLER); }
void __tsan_init() {}

void __ubsan_handle_type_mismatch_v1(void*, void* at) { fault(CALLER, "misaligned access at address %p", at); }
void __ubsan_handle_out_of_bounds(void*, long index) { fault(CALLER, "out-of-bounds array index %d", int(index)); }
void __ubsan_handle_divrem_overflow() { fault(CALLER, "integer division by zero"); }
void __ubsan_handle_shift_out_of_bounds() { fault(CALLER, "shift by a count outside the type's width"); }
void __ubsan_handle_float_cast_overflow() { fault(CALLER, "conversion of a float that the integer type cannot hold"); }
}

}  // namespace emu

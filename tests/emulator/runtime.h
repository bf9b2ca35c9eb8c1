// What the runtime's two halves share: scheduler.cpp runs the threads, and checks.cpp watches what they do.
#pragma once
#include <cstdint>

#include "abi.h"

namespace emu {

struct Region { uintptr_t begin, size; };
enum class Order { forward, reverse, shuffle };

// Mirrored by `_Launch` in kernel.py.
struct Launch {
    void (*call)(void**);
    void** args;
    uint3 grid, block;
    Order order;
    unsigned seed;
    const Region* regions;  // the shared arrays first, then all other memory that the kernel may touch
    int shared_count, region_count;
    long patience;  // memory accesses and waits before a block counts as stuck
    uintptr_t fault_site;
    char fault[512];
};

constexpr unsigned char poison = 0xCD;

extern Launch* launch;
extern Region stacks;
extern long patience;

// Abandons the launch. `site` is the address of the guilty code, if known.
[[noreturn]] void fault(const void* site, const char* format, ...) __attribute__((format(printf, 2, 3)));

// Now and then lets other threads of the block run first.
void maybe_preempt();

void begin_checks();
void end_checks();

}  // namespace emu

// What a compiled kernel file and the runtime know of each other.
#pragma once

struct uint3 { unsigned x, y, z; };

namespace emu {

enum class WarpOp { sync, shuffle, ballot, match };

// Waits for the whole block and returns how many threads passed a true `vote`.
int barrier(int vote, int line);

// Waits for the lanes in `mask`. `source` is the lane that a shuffle reads.
unsigned long long warp_op(WarpOp op, unsigned mask, unsigned long long value, int source, int line);

// Faults unless the running kernel may use this memory.
void check_access(const volatile void* address, unsigned long size);

}  // namespace emu

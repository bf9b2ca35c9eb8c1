// The first suppression, and a refined box for each peak that it leaves.

// A thread a window. A peak is known by its place among all the windows of its frame.
KERNEL(THREADS) find_peaks(const Job* jobs, Rows<int> scored, Rows<int> peaks) {
    const Job& job = jobs[blockIdx.y];
    List<int> out = peaks.sized(job, scored.of(job).count * WINDOWS);
    EACH_THREAD(k, out.count) {
        const int* scores = scored.item(job, k / WINDOWS);
        int window = k % WINDOWS, row = window / COLUMNS, column = window % COLUMNS;
        bool peak = scores[window] >= job.limits.candidate;
        for (int y = max(row - 1, 0); peak && y < min(row + 2, ROWS); ++y)
            for (int x = max(column - 1, 0); x < min(column + 2, COLUMNS); ++x)
                peak &= scores[y * COLUMNS + x] + (y * COLUMNS + x < window) <= scores[window];
        out[k] = k;
        out.marks[k] = peak ? KEPT : DROPPED;
    }
}

INLINE Box window_box(const Patch& patch, int window, int score, const int* fix, const Limits& limits) {
    auto output = [&](int k) { return fix[k] / double(REFINER_ONE); };
    double ux = patch.ux, uy = patch.uy, step_along = limits.step_along[patch.scale], turn = output(4) * TURN_UNIT;
    double across = ((window % COLUMNS - COLUMNS / 2) * STEP_X + output(0) * STEP_X) * limits.step_across;
    double along = ((window / COLUMNS - ROWS / 2) * STEP_Y + output(1) * STEP_X) * step_along;
    double tx = ux + turn * uy, ty = uy - turn * ux, size = length_of(tx, ty);
    return {patch.x + (along * ux + across * uy), patch.y + (along * uy - across * ux), tx / size, ty / size,
            fmax(WINDOW_H * FILL + output(2) * STEP_Y, 8.0) * step_along,
            fmax(WINDOW_W * FILL_ACROSS + output(3) * STEP_X, 4.0) * limits.step_across,
            patch.vx, patch.vy, score + fix[FIT] * (SCORE_ONE / REFINER_ONE), patch.cluster};
}

// A block takes GROUP peaks and a thread one unit of each layer, so that each weight is read once for all of them.
// `weights` holds the three layers, one after another; with no inputs there is no refiner.
KERNEL(HIDDEN) refine_boxes(const Job* jobs, Rows<int> found, Rows<byte> cells, Rows<int> scored, Rows<Patch> placed,
                            const short2* weights, const int* biases, int inputs, Rows<Box> boxes) {
    constexpr int tall = WINDOW_H / CELL, wide = WINDOW_W / CELL;
    struct __align__(16) Input { unsigned short of[GROUP]; };
    __shared__ Input values[CHANNELS * tall * wide];
    __shared__ int fixes[GROUP][FIT + 1];
    const Job& job = jobs[blockIdx.y];
    List<int> peaks = found.of(job);
    List<Box> out = boxes.sized(job, peaks.count);
    int t = threadIdx.x;
    EACH_BLOCK(group, (peaks.count + GROUP - 1) / GROUP) {
        int peak = peaks[min(group * GROUP + t % GROUP, peaks.count - 1)], window = peak % WINDOWS;
        const byte* origin = cells.item(job, peak / WINDOWS);
        origin += window / COLUMNS * (STEP_Y / CELL) * CELLS_W + window % COLUMNS * (STEP_X / CELL);
        for (int i = t / GROUP; i < inputs; i += HIDDEN / GROUP)
            values[i].of[t % GROUP] = origin[(i / (tall * wide) * CELLS_H + i / wide % tall) * CELLS_W + i % wide];

        int sums[GROUP] = {};
        const short2* pair = weights + t;
        for (int layer = 0; inputs && layer < 3; ++layer) {
            __syncthreads();
#pragma unroll
            for (int g = 0; g < GROUP; ++g) sums[g] = biases[layer * HIDDEN + t];
#pragma unroll 4
            for (int i = 0; i < (layer ? HIDDEN : inputs); i += 2, pair += HIDDEN) {
                short2 w = __ldg(pair);
                Input a = values[i], b = values[i + 1];
#pragma unroll
                for (int g = 0; g < GROUP; ++g) sums[g] += w.x * a.of[g] + w.y * b.of[g];
            }
            __syncthreads();
#pragma unroll
            for (int g = 0; g < GROUP; ++g) values[t].of[g] = clamp(sums[g] >>= REFINER_SHIFT, 0, REFINER_LIMIT);
        }
#pragma unroll
        for (int g = 0; g < GROUP; ++g)
            if (t <= FIT) fixes[g][t] = sums[g];
        __syncthreads();
        if (t < GROUP && group * GROUP + t < peaks.count)
            out[group * GROUP + t] = window_box(*placed.item(job, peak / WINDOWS), window, scored.item(job)[peak], fixes[t], job.limits);
        __syncthreads();
    }
}

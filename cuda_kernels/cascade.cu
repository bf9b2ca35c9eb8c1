// The soft cascade. A block takes a patch, whose integral images never leave shared memory.
//
// A tree's vote does not depend on the trees before it. So each round shares out (surviving windows x next trees) as
// flat work: the fewer windows are left, the more trees a round covers, and early exits leave no warp idle.

constexpr int WINDOWS = ROWS * COLUMNS, PITCH = CELLS_W + 1, VOTES = 2 * THREADS;

// Sums wrap at 16 bits. No feature sums more than that, so its differences are still right.
INLINE void integrate(const byte* cells, int channels, unsigned short (*sums)[CELLS_H + 1][PITCH]) {
    SHARE_OUT(k, channels * CELLS_H) {
        uint4 bytes = ((const uint4*)cells)[k];
        const unsigned words[] = {bytes.x, bytes.y, bytes.z, bytes.w};
        unsigned short* line = sums[k / CELLS_H][k % CELLS_H + 1];
        int sum = line[0] = 0;
#pragma unroll
        for (int x = 0; x < CELLS_W; ++x) line[x + 1] = sum += words[x / 4] >> x % 4 * 8 & 255;
    }
    __syncthreads();
    SHARE_OUT(k, channels * PITCH) {
        int channel = k / PITCH, x = k % PITCH, sum = sums[channel][0][x] = 0;
        for (int y = 1; y <= CELLS_H; ++y) sums[channel][y][x] = sum += sums[channel][y][x];
    }
}

INLINE int vote(const unsigned short* sums, int window, const Node* nodes, const int* leaves, int inner) {
    sums += window / COLUMNS * (STEP_Y / CELL) * PITCH + window % COLUMNS * (STEP_X / CELL);
    int at = 0;
    while (at < inner) {
        Node node = nodes[at];
        int value = (sums[node.corners[3]] - sums[node.corners[2]] + sums[node.corners[0]] - sums[node.corners[1]]) & 0xFFFF;
        at = 2 * at + 1 + (value > node.threshold);
    }
    return leaves[at - inner];
}

KERNEL(THREADS) score_windows(const Job* jobs, Rows<byte> cells, const Node* nodes, const int* leaves,
                              const int* rejections, int trees, int inner, Rows<int> out) {
    __shared__ unsigned short sums[CHANNELS][CELLS_H + 1][PITCH];
    __shared__ int votes[VOTES], scores[WINDOWS], survivors[WINDOWS], filled;
    const Job& job = jobs[blockIdx.y];
    int t = threadIdx.x, patches = out.sized(job, cells.of(job).count).count;
    EACH_BLOCK(k, patches) {
        integrate(cells.item(job, k), cells.item_bytes / (CELLS_W * CELLS_H), sums);
        if (t < WINDOWS) scores[t] = 0, survivors[t] = t;
        __syncthreads();
        for (int first = 0, alive = WINDOWS; first < trees && alive;) {
            int chunk = min(trees - first, VOTES / alive), window = t < alive ? survivors[t] : 0;
            SHARE_OUT(i, alive * chunk) {
                int tree = first + i / alive;
                votes[i] = vote(&sums[0][0][0], survivors[i % alive], nodes + tree * inner, leaves + tree * (inner + 1), inner);
            }
            if (t == 0) filled = 0;
            __syncthreads();
            bool kept = t < alive;
            if (kept) {
                int score = scores[window];
                for (int i = 0; i < chunk && kept; ++i) kept = (score += votes[i * alive + t]) >= rejections[first + i];
                scores[window] = kept ? score : REJECTED;
                if (kept) survivors[atomicAdd(&filled, 1)] = window;
            }
            alive = __syncthreads_count(kept), first += chunk;
        }
        if (t < WINDOWS) out.item(job, k)[t] = scores[t];
    }
}

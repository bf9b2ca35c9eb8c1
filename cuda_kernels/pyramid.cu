// A block makes one TILE x TILE square of the reduced picture, a thread 2x2 pixels of it, and then the square's part
// of every further level in shared memory. The frame, which is by far the most bytes, is read once.

INLINE int grey(const Job& job, int x, int y) {
    const byte* pixel = (const byte*)job.pixels + y * job.row_stride + x * job.column_stride;
    int value = pixel[0];
    if (job.colour_stride)  // OpenCV's weights
        return (value * 9798 + pixel[job.colour_stride] * 19235 + pixel[2 * job.colour_stride] * 3735 + 16384) >> 15;
    return job.video_range ? clamp(((value - 16) * 510 + 219) / 438, 0, 255) : value;
}

KERNEL(TILE * TILE / 4) pyramid(const Job* jobs, Rows<byte> out) {
    __shared__ byte tiles[LEVELS][TILE / 2][TILE / 2];
    const Job& job = jobs[blockIdx.y];
    int across = (job.width + TILE - 1) / TILE, factor = job.factor;
    int x = threadIdx.x % (TILE / 2), y = threadIdx.x / (TILE / 2);
    EACH_BLOCK(tile, across * ((job.height + TILE - 1) / TILE)) {
        int left = tile % across * TILE, top = tile / across * TILE, sum = 2;
        for (int k = 0; k < 4; ++k) {
            int column = left + 2 * x + k % 2, row = top + 2 * y + k / 2, value = factor * factor / 2;
            if (column >= job.width || row >= job.height) continue;
            for (int j = 0; j < factor; ++j)
                for (int i = 0; i < factor; ++i) value += grey(job, column * factor + i, row * factor + j);
            value /= factor * factor;
            out.item(job)[row * job.width + column] = value;
            sum += value;
        }
        for (int level = 1; level < LEVELS; ++level) {
            if (x < TILE >> level && y < TILE >> level) {
                auto finer = tiles[level - 1];
                if (level > 1)
                    sum = finer[2 * y][2 * x] + finer[2 * y][2 * x + 1] + finer[2 * y + 1][2 * x] + finer[2 * y + 1][2 * x + 1] + 2;
                tiles[level][y][x] = sum >> 2;
                Image image = level_of(out, job, level);
                int column = (left >> level) + x, row = (top >> level) + y;
                if (column < image.width && row < image.height) ((byte*)image.data)[row * image.width + column] = sum >> 2;
            }
            __syncthreads();
        }
    }
}

// Harris corners. A warp takes an 8x8 block; most blocks have not changed, and cost only the first difference.

INLINE int2 harris(const Image& image, int x, int y) {
    int2 xx{}, xy{}, yy{};
#pragma unroll 1
    for (int row = y - 1; row <= y + 1; ++row)
        for (int column = x - 1; column <= x + 1; ++column) {
            int2 gx = gradient_x(image, column, row), gy = gradient_y(image, column, row);
            xx = {xx.x + gx.x * gx.x, xx.y + gx.y * gx.y};
            xy = {xy.x + gx.x * gy.x, xy.y + gx.y * gy.y};
            yy = {yy.x + gy.x * gy.x, yy.y + gy.y * gy.y};
        }
    auto response = [](int64 a, int64 b, int64 c) { return int(max(a * c - b * b - ((a + c) * (a + c) * 3 >> 6), 0LL) >> 10); };
    return {response(xx.x, xy.x, yy.x), response(xx.y, xy.y, yy.y)};
}

// Lane k seeks the peak of square k of the block, and fills item first + k.
template <int side> INLINE void add_peaks(int2 response, int x, int y, int floor, const List<Corner>& out, int first) {
    __shared__ int responses[WARPS][BLOCK * BLOCK];
    int* values = responses[warp()];
    values[2 * lane()] = response.x, values[2 * lane() + 1] = response.y;
    __syncwarp();
    constexpr int across = BLOCK / side;
    if (lane() < across * across) {
        int best = floor - 1, at = -1;
        for (int k = 0; k < side * side; ++k) {
            int pixel = (lane() / across * side + k / side) * BLOCK + lane() % across * side + k % side;
            if (values[pixel] > best) best = values[pixel], at = pixel;
        }
        if (at >= 0) {
            int64 weight = 0, sum_x = 0, sum_y = 0;
            for (int row = max(at / BLOCK - 1, 0); row < min(at / BLOCK + 2, BLOCK); ++row)
                for (int column = max(at % BLOCK - 1, 0); column < min(at % BLOCK + 2, BLOCK); ++column) {
                    int64 value = values[row * BLOCK + column];
                    weight += value, sum_x += value * column, sum_y += value * row;
                }
            out[first + lane()] = {x * ONE + int(sum_x * ONE / weight), y * ONE + int(sum_y * ONE / weight)};
        }
        out.marks[first + lane()] = at >= 0 ? KEPT : DROPPED;
    }
    __syncwarp();
}

KERNEL(THREADS) anchors(const Job* jobs, Rows<byte> now, Rows<Corner> found) {
    const Job& job = jobs[blockIdx.y];
    Image image = level_of(now, job);
    int step = job.limits.anchor_step;
    int columns = (job.width / BLOCK - step / 2 + step - 1) / step, rows = (job.height / BLOCK - step / 2 + step - 1) / step;
    List<Corner> out = found.sized(job, columns * rows);
    EACH_WARP(k, out.count) {
        int x = (k % columns * step + step / 2) * BLOCK, y = (k / columns * step + step / 2) * BLOCK;
        add_peaks<BLOCK>(harris(image, x, y), x, y, job.limits.corner_floor, out, k);
    }
}

// False if the other picture does not show the middle of the block's ground.
INLINE bool difference(int2 now, const Image& other, const Homography& h, int x, int y, int2& out) {
    int2 shift = ground_shift(h, x + 3.5, y + 3.5);
    int column = x + 4 + (shift.x >> 8), row = y + 4 + (shift.y >> 8);
    out = size(shifted_block(other, x, y, shift) - now * 16);
    out = {out.x >> 4, out.y >> 4};
    return 0 <= column && column < other.width && 0 <= row && row < other.height;
}

KERNEL(THREADS) corners(const Job* jobs, Rows<byte> now, Rows<byte> earlier, Rows<byte> earliest, Rows<Camera> cameras,
                        Rows<Camera> cameras_before, Rows<Corner> found) {
    constexpr int squares = BLOCK * BLOCK / (CORNER_CELL * CORNER_CELL);
    const Job& job = jobs[blockIdx.y];
    const Camera &camera = *cameras.item(job), &before = *cameras_before.item(job);
    Image image = level_of(now, job);
    int columns = job.width / BLOCK, floor = job.limits.change_floor;
    List<Corner> out = found.sized(job, camera.ok * columns * (job.height / BLOCK) * squares);
    auto above_floor = [&](int2 change) { return int2{change.x > floor, change.y > floor}; };
    EACH_WARP(k, out.count / squares) {
        int x = k % columns * BLOCK, y = k / columns * BLOCK;
        if (lane() < squares) out.marks[k * squares + lane()] = DROPPED;
        int2 values = block(image, x, y), change, far;
        if (!difference(values, level_of(earlier, job), homography(camera.h), x, y, change)) continue;
        if (total(above_floor(change)) < MIN_CHANGED) continue;
        if (before.ok && difference(values, level_of(earliest, job), two_hops(camera, before), x, y, far))
            change = {min(change.x, far.x), min(change.y, far.y)};
        int2 gx = size(gradient_x(image, x, y)), gy = size(gradient_y(image, x, y));
        int2 changed = above_floor(change - int2{(gx.x + gy.x) >> 3, (gx.y + gy.y) >> 3});
        if (total(changed) < MIN_CHANGED) continue;
        add_peaks<CORNER_CELL>(harris(image, x, y) * changed, x, y, job.limits.corner_floor, out, k * squares);
    }
}

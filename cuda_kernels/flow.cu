// Lucas-Kanade and the block search. A warp follows a corner, so iterations that differ between corners idle no lane.

struct Found {
    int2 shift;
    int error, texture;
};

INLINE int mismatch(int2 difference) {
    int mean = total(difference) >> 6;
    return total(size(difference - int2{mean, mean})) >> 4;
}

INLINE Found lucas_kanade(const Image& now, const Image& earlier, int x, int y, int2 shift) {
    int2 values = block(now, x, y) * 16, gx = gradient_x(now, x, y), gy = gradient_y(now, x, y), difference;
    int64 sx = total(gx), sy = total(gy);
    double a = total(gx * gx) * 64LL - sx * sx + LK_DAMPING, c = total(gy * gy) * 64LL - sy * sy + LK_DAMPING;
    double b = total(gx * gy) * 64LL - sx * sy, gain = (ONE / 8) / (a * c - b * b);
    auto whole = [](double step) { return __double2int_rn(fmin(fmax(step, -1.0 * LK_MAX_STEP), 1.0 * LK_MAX_STEP)); };
#pragma unroll 1
    for (int k = 0; k < LK_ITERATIONS; ++k) {
        difference = shifted_block(earlier, x, y, shift) - values;
        int64 offset = total(difference);
        double bx = total(difference * gx) * 64LL - offset * sx, by = total(difference * gy) * 64LL - offset * sy;
        int mx = whole((b * by - c * bx) * gain), my = whole((b * bx - a * by) * gain);
        shift = {((shift.x + 8) & ~15) + mx, ((shift.y + 8) & ~15) + my};
        if (max(abs(mx), abs(my)) <= LK_SETTLED) break;
    }
    return {shift, mismatch(difference), total(size(gx)) + total(size(gy))};
}

// The area is copied to shared memory. Each lane then tries whole offsets, four pixels to an instruction.
INLINE int2 search(int2 values, const Image& earlier, int x, int y, int radius) {
    constexpr int most = BLOCK + 2 * MAX_RADIUS, pitch = most / 4 + 1;
    __shared__ unsigned areas[WARPS][most * pitch], blocks[WARPS][2 * BLOCK];
    unsigned *area = areas[warp()], *wanted = blocks[warp()];
    int side = 2 * radius + 1, span = BLOCK + 2 * radius, best = 1 << 30;
    ((unsigned short*)wanted)[lane()] = values.x | values.y << 8;
    for (int k = lane(); k < span * span; k += 32)
        ((byte*)area)[k / span * pitch * 4 + k % span] = earlier.at(x - radius + k % span, y - radius + k / span);
    __syncwarp();
    for (int k = lane(); k < side * side; k += 32) {
        int row = k / side, column = k % side, cost = 2 * (abs(row - radius) + abs(column - radius));
        for (int line = 0; line < BLOCK; ++line) {
            const unsigned* words = area + (row + line) * pitch + column / 4;
            cost += __vsadu4(__funnelshift_r(words[0], words[1], column % 4 * 8), wanted[2 * line]);
            cost += __vsadu4(__funnelshift_r(words[1], words[2], column % 4 * 8), wanted[2 * line + 1]);
        }
        best = min(best, cost << 12 | row << 6 | column);
    }
    __syncwarp();
    best = warp_min(best);
    return {(best & 63) - radius, (best >> 6 & 63) - radius};
}

INLINE void track(const Job& job, const Rows<byte>& now, const Rows<byte>& earlier, const Rows<Corner>& corners,
                  const Camera* camera, int top, int radius, const Rows<Match>& matches) {
    List<Corner> points = corners.of(job);
    List<Match> out = matches.sized(job, points.count);
    EACH_WARP(k, points.count) {
        Corner point = points[k];
        int2 ground = camera ? ground_shift(homography(camera->h), pixels(point.x), pixels(point.y)) : int2{};
        int2 start = {ground.x >> top, ground.y >> top};
        Found found;
        int x, y;
        for (int level = top; level >= 0; --level) {
            Image image = level_of(now, job, level), before = level_of(earlier, job, level);
            x = (nearest(point.x) >> level) - 4, y = (nearest(point.y) >> level) - 4;
            found = lucas_kanade(image, before, x, y, start);
            if (level == top && radius && found.error * 8 > found.texture) {
                int cx = nearest(start.x), cy = nearest(start.y);
                int2 offset = search(block(image, x, y), before, x + cx, y + cy, radius);
                Found far = lucas_kanade(image, before, x, y, int2{cx + offset.x, cy + offset.y} * ONE);
                if (far.error * 4 < found.error * 3) found = far;
            }
            start = found.shift * 2;
        }
        int still = mismatch(shifted_block(level_of(earlier, job), x, y, ground) - block(level_of(now, job), x, y) * 16);
        if (lane() == 0) out[k] = {point.x, point.y, found.shift.x, found.shift.y, found.error, still, found.texture};
    }
}

KERNEL(THREADS) track_anchors(const Job* jobs, Rows<byte> now, Rows<byte> earlier, Rows<Corner> anchors, Rows<Match> out) {
    const Job& job = jobs[blockIdx.y];
    track(job, now, earlier, anchors, nullptr, job.limits.anchor_level, ANCHOR_RADIUS, out);
}

KERNEL(THREADS) track_corners(const Job* jobs, Rows<byte> now, Rows<byte> earlier, Rows<Corner> corners,
                              Rows<Camera> cameras, Rows<Match> out) {
    const Job& job = jobs[blockIdx.y];
    track(job, now, earlier, corners, cameras.item(job), job.limits.level, job.limits.radius, out);
}

INLINE bool steady(int2 v, int2 w, double ratio, double slack) {
    double shift = length_of(v.x, v.y), foreseen = (ratio - 1.0) * shift;
    double2 rest = offsets(w.x - v.x, w.y - v.y, v.x / shift, v.y / shift);
    return rest.x >= foreseen * 0.3 && rest.x <= foreseen * 2.5 && fabs(rest.y) <= slack * (shift + rest.x);
}

KERNEL(THREADS) motion_vectors(const Job* jobs, Rows<byte> now, Rows<byte> earliest, Rows<Match> found,
                               Rows<Camera> cameras, Rows<Camera> cameras_before, Rows<Vector> vectors) {
    const Job& job = jobs[blockIdx.y];
    const Limits& limits = job.limits;
    const Camera &camera = *cameras.item(job), &before = *cameras_before.item(job);
    List<Match> matches = found.of(job);
    List<Vector> out = vectors.sized(job, matches.count);
    int2 flown = ground_shift(homography(camera.h), limits.centre_x, limits.centre_y);
    double least = fmax(limits.min_shift * ONE, limits.parallax * length_of(flown.x, flown.y));
    EACH_WARP(k, matches.count) {
        Match m = matches[k];
        int2 v = over_ground(adjugate(homography(camera.h)), m.x, m.y, m.dx, m.dy);
        double shift = length_of(v.x, v.y);
        bool moving = m.error * ONE < m.still_error * limits.explained && least <= shift && shift <= limits.max_shift * ONE;
        if (moving && before.ok && limits.steady) {
            double ratio = 1.0 + before.seconds / camera.seconds;
            int2 foreseen = {__double2int_rn(v.x * ratio), __double2int_rn(v.y * ratio)};
            int2 start = ground_shift(two_hops(camera, before), pixels(m.x - foreseen.x), pixels(m.y - foreseen.y));
            Found far = lucas_kanade(level_of(now, job), level_of(earliest, job), nearest(m.x) - 4, nearest(m.y) - 4,
                                     start - foreseen);
            int2 w = over_ground(adjugate(two_hops(camera, before)), m.x, m.y, far.shift.x, far.shift.y);
            moving = steady(v, w, ratio, limits.steady) && far.error <= m.still_error;
        }
        if (lane() == 0) {
            out[k] = {m.x, m.y, v.x, v.y, (m.still_error - m.error) * 16 / (m.error + 64) + 1};
            out.marks[k] = moving ? KEPT : DROPPED;
        }
    }
}

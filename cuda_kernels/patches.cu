// Upright patches and their channels.

INLINE void patch_map(const Homography& h, double x, double y, double ux, double uy, double along, double across, int* map) {
    double2 centre = project(h, x, y);
    double2 right = project(h, x + uy * across, y - ux * across), down = project(h, x + ux * along, y + uy * along);
    auto fill = [](int* axis, double middle, double per_column, double per_row) {
        axis[0] = __double2int_rn((middle - per_column * ((PATCH_W - 1) / 2.0) - per_row * ((PATCH_H - 1) / 2.0)) * 65536);
        axis[1] = __double2int_rn(per_column * 65536), axis[2] = __double2int_rn(per_row * 65536);
    };
    fill(map, centre.x, right.x - centre.x, down.x - centre.x);
    fill(map + 3, centre.y, right.y - centre.y, down.y - centre.y);
}

// A thread for each cluster and length scale.
KERNEL(THREADS) place_patches(const Job* jobs, Rows<Cluster> found, Rows<Camera> cameras, Rows<Camera> cameras_before,
                              Rows<Patch> patches) {
    const Job& job = jobs[blockIdx.y];
    const Camera &camera = *cameras.item(job), &before = *cameras_before.item(job);
    List<Cluster> clusters = found.of(job);
    List<Patch> out = patches.sized(job, clusters.count * LENGTHS);
    EACH_THREAD(k, out.count) {
        Cluster c = clusters[k / LENGTHS];
        int scale = k % LENGTHS;
        out.marks[k] = c.span >= job.limits.min_span[scale] * ONE ? KEPT : DROPPED;
        double x = pixels(c.x), y = pixels(c.y), shift = length_of(c.vx, c.vy), ux = c.vx / shift, uy = c.vy / shift;
        double along = job.limits.step_along[scale], across = job.limits.step_across;
        Patch& patch = out[k];
        patch.x = x, patch.y = y, patch.ux = ux, patch.uy = uy, patch.vx = c.vx, patch.vy = c.vy;
        patch.scale = scale, patch.cluster = k / LENGTHS, patch.pace = fmin(rint(sqrt(shift / across * 4.0)), 255.0);
        patch_map(identity(), x, y, ux, uy, along, across, patch.maps[0]);
        patch_map(homography(camera.h), x, y, ux, uy, along, across, patch.maps[1]);
        patch_map(homography(camera.h), x - pixels(c.vx), y - pixels(c.vy), ux, uy, along, across, patch.maps[2]);
        patch_map(two_hops(camera, before), x, y, ux, uy, along, across, patch.maps[3]);
    }
}

INLINE int cut(const Image& image, const int* map, int column, int row) {
    int x = clamp((map[0] + map[1] * column + map[2] * row) >> 10, 0, (image.width - 1) * 64 - 1), fx = x & 63;
    int y = clamp((map[3] + map[4] * column + map[5] * row) >> 10, 0, (image.height - 1) * 64 - 1), fy = y & 63;
    const byte *top = image.data + (y >> 6) * image.width + (x >> 6), *low = top + image.width;
    auto between = [&](const byte* pair) { return __ldg(pair) * (64 - fx) + __ldg(pair + 1) * fx; };
    return (between(top) * (64 - fy) + between(low) * fy + 2048) >> 12;
}

INLINE int soft(int sum) { return min(int(sqrtf(sum * 64)), 255); }

// A block a patch and a thread a cell. Only the present view is shared, for its gradients and its mean.
KERNEL(CELLS_W * CELLS_H) channels(const Job* jobs, Rows<byte> now, Rows<byte> earlier, Rows<byte> earliest,
                                   Rows<Camera> cameras_before, Rows<Patch> placed, Rows<byte> cells) {
    constexpr int plane = CELLS_W * CELLS_H;
    __shared__ byte view[PATCH_H][PATCH_W];
    __shared__ int sums[plane / 32];
    const Job& job = jobs[blockIdx.y];
    List<Patch> patches = placed.of(job);
    cells.sized(job, patches.count);
    Image image = level_of(now, job), before = level_of(earlier, job);
    Image long_before = cameras_before.item(job)->ok ? level_of(earliest, job) : before;
    bool toned = cells.item_bytes > ORIENTATIONS * plane, motion = cells.item_bytes > STILL_CHANNELS * plane;
    int left = threadIdx.x % CELLS_W * CELL, top = threadIdx.x / CELLS_W * CELL;
    EACH_BLOCK(k, patches.count) {
        const Patch& patch = patches[k];
        int tone = 0;
        for (int y = top; y < top + CELL; ++y)
            for (int x = left; x < left + CELL; ++x) tone += view[y][x] = cut(image, patch.maps[0], x, y);
        int part = warp_sum(tone);
        if (lane() == 0) sums[warp()] = part;
        __syncthreads();

        int oriented[ORIENTATIONS] = {}, evidence = 0, misfit = 0, brighter = 0, darker = 0, edges_x = 0, edges_y = 0;
#pragma unroll 1
        for (int p = 0; p < CELL * CELL; ++p) {
            int x = left + p % CELL, y = top + p / CELL, value = view[y][x];
            int gx = x > 0 && x < PATCH_W - 1 ? view[y][x + 1] - view[y][x - 1] : 0, ax = abs(gx);
            int gy = y > 0 && y < PATCH_H - 1 ? view[y + 1][x] - view[y - 1][x] : 0, ay = abs(gy);
            int steep = (ay * ONE > ax * TAN_1) + (ay * ONE > ax * TAN_2) + (ay * ONE > ax * TAN_3);
            int orientation = (gx ^ gy) < 0 && steep ? ORIENTATIONS - steep : steep;
            int magnitude = max(ax, ay) + (min(ax, ay) * 3 >> 3);
#pragma unroll
            for (int c = 0; c < ORIENTATIONS; ++c) oriented[c] += c == orientation ? magnitude : 0;
            if (!motion) continue;
            int ground = cut(before, patch.maps[1], x, y), far = cut(long_before, patch.maps[3], x, y);
            int e0 = abs(value - ground), e1 = abs(value - cut(before, patch.maps[2], x, y));
            evidence += (e0 + 2) * 255 / (e0 + e1 + 4), misfit += e1;
            brighter += max(value - max(ground, far), 0), darker += max(min(ground, far) - value, 0);
            if (e0 > e1) edges_x += ax, edges_y += ay;
        }

        byte* out = cells.item(job, k) + threadIdx.x;
        auto put = [&](int value) { *out = value, out += plane; };
#pragma unroll
        for (int c = 0; c < ORIENTATIONS; ++c) put(toned ? soft(oriented[c]) : min(oriented[c] >> 2, 255));
        if (toned) {
            int sum = 0;
            for (int w = 0; w < plane / 32; ++w) sum += sums[w];
            put(((tone - sum / (PATCH_W * PATCH_H) * CELL * CELL) >> 3) + 128);
            if (!motion) put(patch.scale * 100);
        }
        if (motion) {
            put(evidence >> 2);
            put(soft(misfit)), put(soft(brighter)), put(soft(darker)), put(soft(edges_x)), put(soft(edges_y));
            put(patch.scale * 100), put(patch.pace);
        }
        __syncthreads();
    }
}

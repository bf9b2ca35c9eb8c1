// RANSAC and its refit. A block takes a frame: first a thread a random sample, then a thread an entry of the normal
// equations, which it sums in the order of the reference.

struct Pair {
    double x, y, u, v;
};

INLINE unsigned draw(unsigned counter, unsigned n) {
    unsigned z = (counter + 1) * 0x2545F491u & 0x7FFFFFFF;
    z = (z ^ z >> 15) * 0x2C1B3C6Du & 0x7FFFFFFF;
    z = (z ^ z >> 13) * 0x297A2D39u & 0x7FFFFFFF;
    return (z ^ z >> 16) % n;
}

INLINE Homography basis(double2 p, double2 q, double2 r, double2 s) {
    Homography m = adjugate({{p.x, q.x, r.x, p.y, q.y, r.y, 1, 1, 1}});
    double a = m[0] * s.x + m[1] * s.y + m[2], b = m[3] * s.x + m[4] * s.y + m[5], c = m[6] * s.x + m[7] * s.y + m[8];
    return {{a * p.x, b * q.x, c * r.x, a * p.y, b * q.y, c * r.y, a, b, c}};
}

INLINE int closeness(const Homography& h, const Pair& pair) {
    double2 p = project(h, pair.x, pair.y);
    double miss = ((p.x - pair.u) * (p.x - pair.u) + (p.y - pair.v) * (p.y - pair.v)) / (INLIER_PX * INLIER_PX);
    return __double2int_rn(64.0 - 64.0 * fmin(miss, 1.0));
}

// Entry k of the equation for u (first = 0) or for v (first = 3).
INLINE double equation(int k, int first, const Pair& pair, double target) {
    if (k >= 6) return k == 6 ? -(target * pair.x) : k == 7 ? -(target * pair.y) : target;
    return k == first ? pair.x : k == first + 1 ? pair.y : k == first + 2;
}

KERNEL(DRAWS) fit_camera(const Job* jobs, Rows<Match> anchors, Rows<Camera> cameras) {
    __shared__ Pair pairs[MAX_ANCHORS];
    __shared__ byte weights[MAX_ANCHORS];
    __shared__ double system[8][9], h[9];
    __shared__ int best, inliers;
    const Job& job = jobs[blockIdx.y];
    const Limits& limits = job.limits;
    List<Match> matches = anchors.of(job);
    int t = threadIdx.x, row = t / 9, column = t % 9;
    if (t == 0) best = inliers = 0;
    int n = select_in_order(
        matches.count, [&](int k) { return matches[k].error * 2 <= matches[k].texture; },
        [&](int k, int place) {
            const Match& m = matches[k];
            pairs[place] = {pixels(m.x), pixels(m.y), pixels(m.x + m.dx), pixels(m.y + m.dy)};
        });
    __syncthreads();

    bool ok = n >= MIN_INLIERS && limits.seconds > 0;
    if (ok) {
        const Pair &p = pairs[draw(4 * t, n)], &q = pairs[draw(4 * t + 1, n)];
        const Pair &r = pairs[draw(4 * t + 2, n)], &s = pairs[draw(4 * t + 3, n)];
        Homography tried = compose(basis({p.u, p.v}, {q.u, q.v}, {r.u, r.v}, {s.u, s.v}),
                                   adjugate(basis({p.x, p.y}, {q.x, q.y}, {r.x, r.y}, {s.x, s.y})));
        int rank = DRAWS - 1 - t;
        for (int k = 0; k < n; ++k) rank += closeness(tried, pairs[k]) * DRAWS;
        atomicMax(&best, rank);
        __syncthreads();
        if (rank == best)
            for (int k = 0; k < 9; ++k) h[k] = tried[k];
        __syncthreads();

        for (int refit = 0; refit < REFITS; ++refit) {
            SHARE_OUT(k, n) weights[k] = closeness(homography(h), pairs[k]);
            __syncthreads();
            if (row < 8) {
                double sum = 0;
                for (int k = 0; k < n; ++k) {
                    Pair pair = pairs[k];
                    sum += (equation(row, 0, pair, pair.u) * equation(column, 0, pair, pair.u) +
                            equation(row, 3, pair, pair.v) * equation(column, 3, pair, pair.v)) * weights[k];
                }
                system[row][column] = sum;
            }
            __syncthreads();
            for (int pivot = 0; pivot < 8; ++pivot) {
                if (row < 8 && row != pivot && column > pivot)
                    system[row][column] -= system[row][pivot] / system[pivot][pivot] * system[pivot][column];
                __syncthreads();
            }
            if (t < 9) h[t] = t < 8 ? system[t][8] / system[t][t] : 1.0;
            __syncthreads();
        }
        SHARE_OUT(k, n) if (closeness(homography(h), pairs[k])) atomicAdd(&inliers, 1);
        __syncthreads();
        double tilt = fabs(h[6]) * limits.centre_x + fabs(h[7]) * limits.centre_y, zoom = h[0] * h[4] - h[1] * h[3];
        ok = inliers >= MIN_INLIERS && inliers * 8 >= matches.count && tilt < 0.1 && 0.6 < zoom && zoom < 1.6;
    }
    Camera& camera = *cameras.item(job);
    if (t < 9) camera.h[t] = ok ? h[t] : t % 4 == 0;
    if (t == 0) camera.seconds = limits.seconds, camera.inliers = inliers, camera.ok = ok;
}

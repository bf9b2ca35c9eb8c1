// Twins of cpu_reference/formulas.py, operation for operation: the compiler may neither fuse nor reorder them.

struct Homography {
    double v[9];
    INLINE double operator[](int k) const { return v[k]; }
};

INLINE Homography identity() { return {{1, 0, 0, 0, 1, 0, 0, 0, 1}}; }
INLINE Homography homography(const double* h) { return {{h[0], h[1], h[2], h[3], h[4], h[5], h[6], h[7], h[8]}}; }
INLINE double pixels(int fixed) { return fixed / double(ONE); }
INLINE int nearest(int position) { return (position + ONE / 2) >> 8; }
INLINE int clamp(int value, int low, int high) { return min(max(value, low), high); }
INLINE int floor_divide(int64 a, int64 b) { return a / b - (a % b < 0); }
INLINE double length_of(double x, double y) { return sqrt(x * x + y * y); }

INLINE double2 project(const Homography& h, double x, double y) {
    double w = h[6] * x + h[7] * y + h[8];
    return {(h[0] * x + h[1] * y + h[2]) / w, (h[3] * x + h[4] * y + h[5]) / w};
}

INLINE Homography adjugate(const Homography& h) {
    return {{h[4] * h[8] - h[5] * h[7], h[2] * h[7] - h[1] * h[8], h[1] * h[5] - h[2] * h[4],
             h[5] * h[6] - h[3] * h[8], h[0] * h[8] - h[2] * h[6], h[2] * h[3] - h[0] * h[5],
             h[3] * h[7] - h[4] * h[6], h[1] * h[6] - h[0] * h[7], h[0] * h[4] - h[1] * h[3]}};
}

INLINE Homography compose(const Homography& a, const Homography& b) {
    Homography c;
#pragma unroll
    for (int k = 0; k < 9; ++k) c.v[k] = a[k - k % 3] * b[k % 3] + a[k - k % 3 + 1] * b[k % 3 + 3] + a[k - k % 3 + 2] * b[k % 3 + 6];
    return c;
}

// From a frame to the one two comparisons before it.
INLINE Homography two_hops(const Camera& camera, const Camera& before) {
    return compose(homography(before.h), homography(camera.h));
}

INLINE int2 ground_shift(const Homography& h, double x, double y) {
    double2 p = project(h, x, y);
    return {__double2int_rn((p.x - x) * ONE), __double2int_rn((p.y - y) * ONE)};
}

INLINE int2 over_ground(const Homography& back, int x, int y, int dx, int dy) {
    double2 p = project(back, pixels(x + dx), pixels(y + dy));
    return {x - __double2int_rn(p.x * ONE), y - __double2int_rn(p.y * ONE)};
}

// x is along the direction and y across it.
INLINE double2 offsets(double dx, double dy, double ux, double uy) { return {dx * ux + dy * uy, dx * uy - dy * ux}; }

template <class A, class B> INLINE bool alike(const A& a, const B& b, const Limits& limits) {
    double ax = pixels(a.vx), ay = pixels(a.vy), bx = pixels(b.vx), by = pixels(b.vy);
    double gap = (ax - bx) * (ax - bx) + (ay - by) * (ay - by);
    return gap <= limits.same_shift * limits.same_shift + ((ax * ax + ay * ay) + (bx * bx + by * by)) * 0.02;
}

// A range that holds every vector within reach of a row. Vectors come in order of their rows of blocks.
INLINE int2 band(const List<Vector>& vectors, double y, double reach) {
    auto find = [&](int edge) {
        int low = 0, high = vectors.count;
        while (low < high) {
            int middle = (low + high) / 2;
            if (vectors[middle].y < edge) low = middle + 1;
            else high = middle;
        }
        return low;
    };
    return {find((y - reach - BLOCK) * ONE), find((y + reach + BLOCK) * ONE)};
}

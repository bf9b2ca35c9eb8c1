// Where to search a still.

INLINE bool grid_place(int2 heading, int row, int column, const Limits& limits, Cluster& cluster) {
    double size = length_of(heading.x, heading.y), ux = heading.x / size, uy = heading.y / size;
    double along = limits.along, across = limits.across;
    double x = row * along * ux + column * across * uy, y = row * along * uy - column * across * ux;
    cluster = {__double2int_rn((x + limits.centre_x) * ONE), __double2int_rn((y + limits.centre_y) * ONE), heading.x,
               heading.y, (row & 1) * ONE};
    return fabs(x) < limits.centre_x + (along * fabs(ux) + across * fabs(uy)) * 0.5 &&
           fabs(y) < limits.centre_y + (along * fabs(uy) + across * fabs(ux)) * 0.5;
}

// A block a frame. How many places there are depends on the frame's limits, so it packs them itself.
KERNEL(WIDE) lay_grid(const Job* jobs, const int2* headings, int turns, Rows<Cluster> clusters, Rows<Camera> cameras,
                      int* need) {
    const Job& job = jobs[blockIdx.y];
    const Limits& limits = job.limits;
    double radius = length_of(limits.centre_x, limits.centre_y);
    int rows = int(radius / limits.along) + 1, columns = int(radius / limits.across) + 1;
    int wide = 2 * columns + 1, places = (2 * rows + 1) * wide;
    Cluster cluster;
    auto lay = [&](int k) {
        return grid_place(headings[k / places], k % places / wide - rows, k % wide - columns, limits, cluster);
    };
    int count = select_in_order(job.width ? turns * places : 0, lay, [&](int, int place) {
        if (place < clusters.capacity) *clusters.item(job, place) = cluster;
    });
    clusters.sized(job, count);
    if (threadIdx.x == 0) atomicMax(need, count);
    if (threadIdx.x < 3) cameras.item(job)->h[4 * threadIdx.x] = 1;
}

// Clusters of motion vectors. Most pairs are far apart, and are turned away by integer tests before any double.

INLINE bool in_lane(const Vector& leader, const Vector& other, double length, double width, const Limits& limits,
                    double& ahead) {
    int reach = (length + width) * ONE;
    if (abs(other.x - leader.x) > reach || abs(other.y - leader.y) > reach) return false;
    double shift = length_of(leader.vx, leader.vy);
    double2 at = offsets(pixels(other.x - leader.x), pixels(other.y - leader.y), leader.vx / shift, leader.vy / shift);
    ahead = at.x;
    return fabs(at.x) <= length && fabs(at.y) <= width && alike(leader, other, limits);
}

// A thread a vector.
KERNEL(THREADS) local_means(const Job* jobs, Rows<Vector> found, Rows<Vector> means) {
    const Job& job = jobs[blockIdx.y];
    const Limits& limits = job.limits;
    List<Vector> vectors = found.of(job), out = means.sized(job, vectors.count);
    EACH_THREAD(k, vectors.count) {
        Vector vector = vectors[k];
        int64 x = 0, y = 0, vx = 0, vy = 0, weight = 0, members = 0;
        int2 near = band(vectors, pixels(vector.y), limits.along + limits.across);
        for (int j = near.x; j < near.y; ++j) {
            Vector other = vectors[j];
            double ahead;
            if (!in_lane(vector, other, limits.along, limits.across, limits, ahead)) continue;
            int64 w = other.weight;
            x += w * other.x, y += w * other.y, vx += w * other.vx, vy += w * other.vy, weight += w, ++members;
        }
        Vector mean = {floor_divide(x, weight), floor_divide(y, weight), floor_divide(vx, weight),
                       floor_divide(vy, weight), int(weight)};
        bool enough = members >= limits.min_cluster && weight >= limits.min_weight;
        out[k] = mean;
        out.marks[k] = enough && (mean.vx || mean.vy) ? OPEN : DROPPED;
    }
}

// A block a frame keeps the means that no heavier one covers.
KERNEL(WIDE) choose_leaders(const Job* jobs, Rows<Vector> found, Rows<Vector> local) {
    const Job& job = jobs[blockIdx.y];
    const Limits& limits = job.limits;
    List<Vector> vectors = found.of(job), means = local.of(job);
    double along = limits.along * COVER_ALONG, across = limits.across * COVER_ACROSS, ahead;
    settle(
        means.marks, means.count,
        [&](int k) { return band(vectors, pixels(means[k].y), 2 * (limits.along + limits.across)); },
        [&](int j, int k) {
            return means[j].weight + (j < k) > means[k].weight && in_lane(means[j], means[k], along, across, limits, ahead);
        });
}

// A warp a cluster.
KERNEL(THREADS) measure_spans(const Job* jobs, Rows<Vector> found, Rows<Vector> chosen, Rows<Cluster> clusters) {
    const Job& job = jobs[blockIdx.y];
    const Limits& limits = job.limits;
    List<Vector> vectors = found.of(job), leaders = chosen.of(job);
    List<Cluster> out = clusters.sized(job, leaders.count);
    EACH_WARP(k, leaders.count) {
        Vector leader = leaders[k];
        double back = 0, front = 0, ahead;
        int2 near = band(vectors, pixels(leader.y), limits.lane + limits.across);
        for (int j = near.x + lane(); j < near.y; j += 32)
            if (in_lane(leader, vectors[j], limits.lane, limits.across, limits, ahead))
                back = fmin(back, ahead), front = fmax(front, ahead);
        double span = -warp_min(-front) - warp_min(back);
        if (lane() == 0) out[k] = {leader.x, leader.y, leader.vx, leader.vy, __double2int_rn(span * ONE)};
    }
}

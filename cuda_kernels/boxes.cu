// From boxes to detections: static removal, the second suppression, and the vote of the frames before.

INLINE bool inside(const Box& box, double x, double y, double ahead, double aside) {
    double2 at = offsets(x - box.x, y - box.y, box.ux, box.uy);
    return fabs(at.x) <= box.length * 0.5 + ahead && fabs(at.y) <= box.width * 0.5 + aside;
}

// A warp a box counts the vectors in it that move as it does.
KERNEL(THREADS) screen_boxes(const Job* jobs, Rows<Box> found, Rows<Vector> motion) {
    const Job& job = jobs[blockIdx.y];
    List<Box> boxes = found.of(job);
    List<Vector> vectors = motion.of(job);
    EACH_WARP(k, boxes.count) {
        Box box = boxes[k];
        int moving = 0;
        int2 near = band(vectors, box.y, (box.length + box.width) * 0.5 + 2.0);
        for (int j = near.x + lane(); j < near.y; j += 32)
            moving += inside(box, pixels(vectors[j].x), pixels(vectors[j].y), 1.0, 1.0) && alike(box, vectors[j], job.limits);
        bool wanted = warp_sum(moving) >= job.limits.min_inside && box.score >= job.limits.candidate;
        if (lane() == 0) boxes.marks[k] = wanted ? OPEN : DROPPED;
    }
}

INLINE bool same_vehicle(const Box& better, const Box& box, const Limits& limits) {
    double apart = fmax(fabs(better.x - box.x), fabs(better.y - box.y));
    double sizes = (better.length + better.width + box.length + box.width) * 0.5;
    if (apart > sizes + 2 * limits.berth + limits.headway * pixels(abs(better.vx) + abs(better.vy))) return false;
    bool together = alike(better, box, limits), smaller = box.length * box.width <= better.length * better.width;
    double ahead = together * (limits.berth + limits.headway * length_of(better.vx, better.vy) / ONE);
    const Box &small = smaller ? box : better, &large = smaller ? better : box;
    int covered = 0;
#pragma unroll 1
    for (int k = 0; k < PROBES; ++k) {
        double along = (k / 4 - 3.5) / 8 * small.length, across = (k % 4 - 1.5) / 4 * small.width;
        covered += inside(large, small.x + (along * small.ux + across * small.uy),
                          small.y + (along * small.uy - across * small.ux), ahead, together * limits.berth);
    }
    return covered / double(PROBES) > (better.cluster == box.cluster ? limits.overlap : limits.duplicate);
}

// A block a frame.
KERNEL(WIDE) choose_boxes(const Job* jobs, Rows<Box> found) {
    const Job& job = jobs[blockIdx.y];
    List<Box> boxes = found.of(job);
    settle(
        boxes.marks, boxes.count, [&](int) { return int2{0, boxes.count}; },
        [&](int j, int k) { return boxes[j].score + (j < k) > boxes[k].score && same_vehicle(boxes[j], boxes[k], job.limits); });
}

INLINE double misplacement(const Box& box, double2 foreseen, const Box& other, const Limits& limits) {
    double2 at = offsets(other.x - foreseen.x, other.y - foreseen.y, box.ux, box.uy);
    double along = at.x / (box.length * 0.4), across = at.y / limits.gate;
    return along * along + across * across + (other.ux * box.ux + other.uy * box.uy <= 0.7);
}

// A warp a box: its lanes share out the boxes of each earlier frame.
KERNEL(THREADS) confirm(const Job* jobs, Rows<Box> history, Rows<Camera> cameras, Rows<Box> confirmed) {
    const Job& job = jobs[blockIdx.y];
    const Limits& limits = job.limits;
    List<Box> boxes = history.of(job), out = confirmed.sized(job, boxes.count);
    EACH_WARP(k, boxes.count) {
        Box box = boxes[k];
        double2 at = {box.x, box.y}, shift = {pixels(box.vx), pixels(box.vy)};
        double length = box.length, width = box.width;
        int64 score = 2LL * box.score;
        int votes = 2, found = 1;
        for (int hop = 1; hop <= limits.hops; ++hop, ++votes) {
            const Camera &camera = *cameras.back(hop - 1).item(job), &before = *cameras.back(hop).item(job);
            at = project(homography(camera.h), at.x - shift.x, at.y - shift.y);
            if (!(before.ok && 0 <= at.x && at.x < 2 * limits.centre_x && 0 <= at.y && at.y < 2 * limits.centre_y)) break;
            List<Box> others = history.back(hop).of(job);
            double least = 1;
            int best = others.count;
            for (int j = lane(); j < others.count; j += 32) {
                double distance = misplacement(box, at, others[j], limits);
                if (distance < least) least = distance, best = j;
            }
            best = warp_min(least == warp_min(least) ? best : others.count);
            if (best == others.count) {
                double ratio = before.seconds / camera.seconds;
                score += limits.candidate, shift = {shift.x * ratio, shift.y * ratio};
            } else {
                const Box& other = others[best];
                at = {other.x, other.y}, shift = {pixels(other.vx), pixels(other.vy)};
                score += other.score, length += other.length, width += other.width, ++found;
            }
        }
        box.score = floor_divide(score, votes), box.length = length / found, box.width = width / found;
        if (lane() == 0) out[k] = box, out.marks[k] = box.score >= limits.threshold ? KEPT : DROPPED;
    }
}

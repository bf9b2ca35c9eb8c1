// Pictures, and 8x8 blocks held by a warp: each lane has two pixels that lie side by side, as an int2.

struct Image {
    const byte* data;
    int width, height;

    INLINE int at(int x, int y) const { return __ldg(data + clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)); }
};

// The levels of a pyramid lie one after another.
INLINE Image level_of(const Rows<byte>& pyramids, const Job& job, int level = 0) {
    const byte* data = pyramids.item(job);
    for (int k = 0; k < level; ++k) data += (job.width >> k) * (job.height >> k);
    return {data, job.width >> level, job.height >> level};
}

INLINE int lane_x() { return lane() % 4 * 2; }
INLINE int lane_y() { return lane() / 4; }

INLINE int2 operator-(int2 a, int2 b) { return {a.x - b.x, a.y - b.y}; }
INLINE int2 operator*(int2 a, int2 b) { return {a.x * b.x, a.y * b.y}; }
INLINE int2 operator*(int2 a, int b) { return {a.x * b, a.y * b}; }
INLINE int2 size(int2 a) { return {abs(a.x), abs(a.y)}; }
INLINE int total(int2 a) { return warp_sum(a.x + a.y); }

INLINE int2 block(const Image& image, int x, int y) {
    return {image.at(x + lane_x(), y + lane_y()), image.at(x + lane_x() + 1, y + lane_y())};
}

INLINE int2 gradient_x(const Image& image, int x, int y) { return block(image, x + 1, y) - block(image, x - 1, y); }
INLINE int2 gradient_y(const Image& image, int x, int y) { return block(image, x, y + 1) - block(image, x, y - 1); }

// Read at a shift, which is rounded from 1/ONE to 1/16 pixel. Values count 1/16 grey level.
INLINE int2 shifted_block(const Image& image, int x, int y, int2 shift) {
    int dx = (shift.x + 8) >> 4, dy = (shift.y + 8) >> 4, fx = dx & 15, fy = dy & 15;
    x += (dx >> 4) + lane_x(), y += (dy >> 4) + lane_y();
    auto column = [&](int k) { return image.at(x + k, y) * (16 - fy) + image.at(x + k, y + 1) * fy; };
    int left = column(0), middle = column(1), right = column(2);
    return {(left * (16 - fx) + middle * fx) >> 4, (middle * (16 - fx) + right * fx) >> 4};
}

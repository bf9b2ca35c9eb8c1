// Moving items between lists, whatever their type.

// One block a frame copies the kept items, in order. `need` ends up as the longest list that there has been.
KERNEL(WIDE) pack(const Job* jobs, Rows<int> from, Rows<int> to, int* need) {
    const Job& job = jobs[blockIdx.y];
    List<int> source = from.of(job);
    int count = select_in_order(
        source.count, [&](int k) { return source.marks[k] == KEPT; },
        [&](int k, int place) {
            if (place >= to.capacity) return;
            for (int word = 0; word < from.item_bytes / 4; ++word) to.item(job, place)[word] = from.item(job, k)[word];
        });
    to.sized(job, count);
    if (threadIdx.x == 0) atomicMax(need, count);
}

// A thread a word copies lists to their part of the one buffer that is downloaded.
KERNEL(THREADS) gather(const Job* jobs, Rows<int> from, int* counts, int* words) {
    const Job& job = jobs[blockIdx.y];
    List<int> source = from.of(job);
    int item_words = from.item_bytes / 4;
    if (blockIdx.x == 0 && threadIdx.x == 0) counts[blockIdx.y] = source.count;
    EACH_THREAD(k, source.count * item_words) words[(int64)blockIdx.y * from.capacity * item_words + k] = source[k];
}

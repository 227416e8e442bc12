// The engine's one part in training: checking a batch for attention.h, and giving it its buffers.
#include "internal.h"

static float *zeros(Arena *arena, size_t count) {
    float *taken = TAKE(arena, count, float);
    return taken ? memset(taken, 0, count * sizeof(float)) : NULL;
}

ikki_status ikki_attend(int32_t kernel, const ikki_attention *job, const ikki_rows *gradients) {
    size_t queries = job->query_count, keys = job->key_count;
    if (!ikki_kernel_name(kernel)) return IKKI_KERNEL_UNSUPPORTED;
    if (!keys || (queries != keys && (!job->mask || job->rotations))) return IKKI_BAD_LENGTH;
    if (!job->head_width || (job->rotations && job->head_width % 2)) return IKKI_BAD_SHAPE;

    Arena arena = {0};
    size_t wide = round_up(job->head_width, LANES), padded = round_up(keys, LANES);
    HeadBuffers head = {
        .queries = zeros(&arena, queries * wide),
        .keys = zeros(&arena, keys * wide),
        .values = zeros(&arena, keys * wide),
        .upstream = zeros(&arena, queries * wide),
        .result = zeros(&arena, larger(queries, keys) * wide),
        .columns = zeros(&arena, wide * padded),
        .scores = zeros(&arena, queries * padded),
        .absent = zeros(&arena, padded),
    };
    ikki_status status = arena.failed ? IKKI_NO_MEMORY : IKKI_OK;
    if (!status) kernel_at(kernel)->attend_batch(job, gradients, head);
    arena_free(&arena);
    return status;
}

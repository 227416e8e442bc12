// Attention for training, forwards and backwards. It is part of kernel.h, and so is compiled for each kernel.
//
// T is the number of queries, S of keys, and D a head's width. A head is copied into buffers of floats whose
// rows are filled with zeros up to a multiple of LANES, and is worked there, in the nearest cache.

typedef uint16_t Bfloats __attribute__((vector_size(2 * LANES)));

// 2ˣ for x up to 0, as exactly as a float allows. It is 0 under -60, so a masked key takes no part at all.
INLINE Floats exact_power_of_two(Floats x) {
    Floats rounded = x + ROUNDER, f = (x - (rounded - ROUNDER)) * 0.69314718f, f2 = f * f;
    Floats series =
        1 + f + f2 * (0.5f + f / 6) + f2 * f2 * (1.0f / 24 + f * (1.0f / 120) + f2 * (1.0f / 720));
    return choose(x < -60, all(0), (Floats)((Bits)series + ((Bits)rounded << 23)));
}

// `count` is a constant wherever this is inlined for a whole vector, which makes the copies single moves.
INLINE Floats read_values(const char *from, size_t count, bool bf16) {
    Floats floats = {0};
    Bfloats halves = {0};
    if (!bf16) return memcpy(&floats, from, 4 * count), floats;
    memcpy(&halves, from, 2 * count);
    return (Floats)(__builtin_convertvector(halves, Bits) << 16);
}

INLINE void write_values(char *to, Floats values, size_t count, bool bf16) {
    Bits bits = (Bits)values;
    Bfloats nearest = __builtin_convertvector((bits + 0x7fff + (bits >> 16 & 1)) >> 16, Bfloats);
    if (bf16)
        memcpy(to, &nearest, 2 * count);
    else
        memcpy(to, &values, 4 * count);
}

// Turns each pair of channels by its angle, which is a cosine and a sine, or back by it if `sign` is -1.
INLINE Floats turn(Floats x, Floats angles, float sign) {
    const Mask odd = {0, -1, 0, -1, 0, -1, 0, -1, 0, -1, 0, -1, 0, -1, 0, -1};
    Floats others = SWAPPED(angles, 1);
    return x * choose(odd, others, angles) + SWAPPED(x, 1) * choose(odd, angles, -others) * sign;
}

INLINE void copy_values(char *tensor, float *buffer, const float *angles, size_t count, bool bf16, bool out) {
    Floats x = out ? load(buffer) : read_values(tensor, count, bf16);
    if (angles) x = turn(x, read_values((const char *)angles, count, false), out ? -1 : 1);
    if (out)
        write_values(tensor, x, count, bf16);
    else
        store(buffer, x);
}

// Between a head of a tensor, which starts at element `at`, and a buffer. Only gradients go out rotated.
static TARGET void copy_head(const ikki_attention *job, ikki_rows tensor, size_t at, size_t rows,
                             const float *rotations, float *buffer, bool out) {
    size_t width = job->head_width, padded = round_up(width, LANES), size = job->bf16 ? 2 : 4;
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < width; i += LANES) {
            char *place = (char *)tensor.data + (at + row * tensor.stride + i) * size;
            const float *angles = rotations ? rotations + row * width + i : NULL;
            if (i + LANES <= width)
                copy_values(place, buffer + row * padded + i, angles, LANES, job->bf16, out);
            else
                copy_values(place, buffer + row * padded + i, angles, width - i, job->bf16, out);
        }
}

// A matrix with any strides, so that its transpose needs no copy.
typedef struct {
    const float *at;
    size_t rows, columns, row_stride, column_stride;
} Matrix;

INLINE Matrix transposed(Matrix m) {
    return (Matrix){m.at, m.columns, m.rows, m.column_stride, m.row_stride};
}

INLINE void product_tile(size_t rows, Matrix a, size_t row, const float *b, size_t stride, float *out) {
    Floats sums[QUERY_ROWS] = {0};
    for (size_t i = 0; i < a.columns; i++)
        EACH_ROW (r) sums[r] += a.at[(row + r) * a.row_stride + i * a.column_stride] * load(b + i * stride);
    EACH_ROW (r) store(out + (row + r) * stride, sums[r]);
}

// The rows of `b` and of `out` hold `stride` floats, a multiple of LANES.
static TARGET void product(Matrix a, const float *b, size_t stride, float *out) {
    for (size_t i = 0; i < stride; i += LANES) {
        size_t row = 0;
        for (; row + QUERY_ROWS <= a.rows; row += QUERY_ROWS)
            product_tile(QUERY_ROWS, a, row, b + i, stride, out + i);
        for (; row < a.rows; row++) product_tile(1, a, row, b + i, stride, out + i);
    }
}

// Each row of `a` with each row of `b`. `columns` has room for the transpose of `b`, and is zero beyond it.
static TARGET void dot_rows(Matrix a, const float *b, size_t rows, float *columns, float *out) {
    size_t stride = round_up(rows, LANES);
    for (size_t row = 0; row < rows; row++)
        for (size_t i = 0; i < a.columns; i++) columns[i * stride + row] = b[row * a.row_stride + i];
    product(a, columns, stride, out);
}

// A softmax over the keys that are present, up to the key `last`.
INLINE void scores_to_weights(float *scores, const float *absent, size_t padded, size_t last, float scale) {
    const Floats lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Floats highs = all(IMPOSSIBLE), total = {0};
    for (size_t i = 0; i < padded; i += LANES) {
        Mask later = lanes + (float)(int32_t)i > (float)(int32_t)last;
        store(scores + i, choose(later, all(IMPOSSIBLE), load(scores + i) * scale + load(absent + i)));
        highs = highest(highs, load(scores + i));
    }
    float top = highest_of(highs);
    for (size_t i = 0; i < padded; i += LANES) {
        store(scores + i, exact_power_of_two(load(scores + i) - top));
        total += load(scores + i);
    }
    float inverse = 1 / sum_of(total);
    for (size_t i = 0; i < padded; i += LANES) store(scores + i, load(scores + i) * inverse);
}

// In place, from the gradient by the weights to that by the scores.
INLINE void weights_backward(float *gradient, const float *weights, size_t padded, float scale) {
    Floats sums = {0};
    for (size_t i = 0; i < padded; i += LANES) sums += load(gradient + i) * load(weights + i);
    float mean = sum_of(sums);
    for (size_t i = 0; i < padded; i += LANES)
        store(gradient + i, (load(gradient + i) - mean) * load(weights + i) * scale);
}

static TARGET void attend_batch(const ikki_attention *job, const ikki_rows *gradients, HeadBuffers head) {
    size_t T = job->query_count, S = job->key_count, D = job->head_width;
    size_t wide = round_up(D, LANES), padded = round_up(S, LANES);
    float scale = 1 / sqrtf((float)D);
    for (size_t sentence = 0; sentence < job->sentences; sentence++) {
        const float *rotations = job->rotations ? job->rotations + sentence * job->rotation_stride : NULL;
        for (size_t key = 0; job->mask && key < S; key++)
            head.absent[key] = job->mask[sentence * S + key] ? 0 : IMPOSSIBLE;
        for (size_t h = 0; h < job->heads; h++) {
#define COPY(tensor, rows, angles, buffer, out) \
    copy_head(job, tensor, (sentence * (rows)) * (tensor).stride + h * D, rows, angles, buffer, out)
            float *weights = job->weights + (sentence * job->heads + h) * T * padded;
            Matrix by_query = {weights, T, S, padded, 1};
            COPY(job->queries, T, rotations, head.queries, false);
            COPY(job->keys, S, rotations, head.keys, false);
            COPY(job->values, S, NULL, head.values, false);
            if (!gradients) {
                dot_rows((Matrix){head.queries, T, D, wide, 1}, head.keys, S, head.columns, weights);
                for (size_t t = 0; t < T; t++)
                    scores_to_weights(weights + t * padded, head.absent, padded, job->mask ? S - 1 : t,
                                      scale * LOG2_E);
                product(by_query, head.values, wide, head.result);
                COPY(job->mixed, T, NULL, head.result, true);
                continue;
            }
            Matrix by_score = {head.scores, T, S, padded, 1};
            COPY(job->mixed, T, NULL, head.upstream, false);
            dot_rows((Matrix){head.upstream, T, D, wide, 1}, head.values, S, head.columns, head.scores);
            for (size_t t = 0; t < T; t++)
                weights_backward(head.scores + t * padded, weights + t * padded, padded, scale);
            product(by_score, head.keys, wide, head.result);
            COPY(gradients[0], T, rotations, head.result, true);
            product(transposed(by_score), head.queries, wide, head.result);
            COPY(gradients[1], S, rotations, head.result, true);
            product(transposed(by_query), head.upstream, wide, head.result);
            COPY(gradients[2], S, NULL, head.result, true);
#undef COPY
        }
    }
}

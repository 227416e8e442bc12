// The engine's arithmetic. Each kernel_*.c includes this file, after it defines:
//
//   KERNEL                     the name of its table of functions
//   TARGET                     the attribute that lets a function use its instructions
//   Sums                       a register of 32-bit integers
//   dot(sums, four, weights)   adds to each lane the product of the four input bytes with its four weights
//   INPUT_OFFSET               128 if `dot` takes its inputs as signed, and otherwise 0
//   TILE_ROWS                  how many rows' sums fit in its registers, at four registers a row
//   BEGIN_RUN, END_RUN         only if `dot` adds in 16 bits, and so must be widened after each run of inputs
//
// Floats are always worked in vectors of 16, whatever the registers hold, and no multiplication is fused with
// an addition. Every kernel therefore rounds alike, and a model translates alike on every processor.

#define INLINE static inline __attribute__((always_inline)) TARGET
#define UNROLLED _Pragma("GCC unroll 16")
#define EACH_ROW(r) UNROLLED for (size_t r = 0; r < rows; r++)
#define NOT_UNROLLED _Pragma("GCC unroll 1")

typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef int32_t Mask __attribute__((vector_size(4 * LANES)));
typedef uint32_t Bits __attribute__((vector_size(4 * LANES)));
typedef uint8_t Bytes __attribute__((vector_size(LANES)));

#define ROUNDER 12582912.0f  // 1.5 · 2²³: adding it leaves the nearest integer in a float's low bits
#define LOG2_E 1.44269504f

INLINE Floats load(const float *from) {
    Floats loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

INLINE void store(float *to, Floats values) { memcpy(to, &values, sizeof values); }
INLINE Floats all(float value) { return value - (Floats){0}; }
INLINE Floats choose(Mask mask, Floats yes, Floats no) {
    return (Floats)((mask & (Mask)yes) | (~mask & (Mask)no));
}
INLINE Floats highest(Floats a, Floats b) { return choose(a > b, a, b); }
INLINE Floats lowest(Floats a, Floats b) { return choose(a < b, a, b); }
INLINE Floats plus(Floats a, Floats b) { return a + b; }

// Each lane meets the one 8 away, then 4, 2 and 1, so the first ends with the result of all.
#define SWAPPED(v, d)                                                                                   \
    __builtin_shufflevector(v, v, 0 ^ d, 1 ^ d, 2 ^ d, 3 ^ d, 4 ^ d, 5 ^ d, 6 ^ d, 7 ^ d, 8 ^ d, 9 ^ d, \
                            10 ^ d, 11 ^ d, 12 ^ d, 13 ^ d, 14 ^ d, 15 ^ d)
#define REDUCTION(name, combine)             \
    INLINE float name(Floats v) {            \
        v = combine(v, SWAPPED(v, 8));       \
        v = combine(v, SWAPPED(v, 4));       \
        v = combine(v, SWAPPED(v, 2));       \
        return combine(v, SWAPPED(v, 1))[0]; \
    }
REDUCTION(sum_of, plus)
REDUCTION(highest_of, highest)
REDUCTION(lowest_of, lowest)

// 2ˣ for x up to 60, within 0.02%. The floor keeps denormal numbers, which are slow, out of what follows.
INLINE Floats power_of_two(Floats x) {
    x = highest(x, all(-60));
    Floats rounded = x + ROUNDER, f = x - (rounded - ROUNDER);
    Floats series = (1 + f * 0.693283f) + f * f * (0.242211f + f * 0.055009f);
    return (Floats)((Bits)series + ((Bits)rounded << 23));
}

// A row's range holds zero, and spans 254 steps, since rounding the zero point can add one.
INLINE void quantise_as(bool rectify, const float *values, size_t rows, size_t stride, Quantised out) {
    // Ranges come first, in a loop of their own, so that one row's reductions overlap the next row's.
    for (size_t row = 0; row < rows; row++) {
        Floats lows = {0}, highs = {0};
        for (size_t i = row * stride; i < (row + 1) * stride; i += LANES) {
            lows = lowest(lows, load(values + i));
            highs = highest(highs, load(values + i));
        }
        float low = rectify ? 0 : lowest_of(lows), range = highest_of(highs) - low;
        out.scales[row] = (range > 1e-20f ? range : 1e-20f) / 254;
        out.zero_points[row] = ((Bits)all(ROUNDER - low * (1 / out.scales[row])))[0] & 255;
    }
    for (size_t row = 0; row < rows; row++) {
        float inverse = 1 / out.scales[row], zero = ROUNDER + (float)out.zero_points[row];
        for (size_t i = row * stride; i < (row + 1) * stride; i += LANES) {
            Floats x = rectify ? highest(load(values + i), all(0)) : load(values + i);
            Bytes bytes = __builtin_convertvector((Bits)(x * inverse + zero), Bytes) ^ INPUT_OFFSET;
            memcpy(out.bytes + i, &bytes, sizeof bytes);
        }
    }
}

static TARGET void quantise_rows(const float *values, size_t rows, size_t stride, bool rectify,
                                 Quantised out) {
    if (rectify)
        quantise_as(true, values, rows, stride, out);
    else
        quantise_as(false, values, rows, stride, out);
}

#ifndef BEGIN_RUN  // `dot` adds straight into 32 bits
#define BEGIN_RUN(sums) (sums)
#define END_RUN(sums, partial) (partial)
#endif

enum { SUM_LANES = sizeof(Sums) / 4, TILE_REGISTERS = 4 };
typedef float Results __attribute__((vector_size(sizeof(Sums)), aligned(4), may_alias));
#define EACH_SUM \
    EACH_ROW (r) UNROLLED for (size_t c = 0; c < TILE_REGISTERS; c++)

// `rows` is a constant wherever this is inlined, so the sums never leave their registers.
INLINE void multiply_tile(size_t rows, const Linear *linear, Quantised in, size_t row, size_t column,
                          bool add, float *out) {
    size_t inputs = linear->inputs;
    const int8_t *weights = linear->weights + column * inputs;
    const uint8_t *bytes = in.bytes + row * inputs;
    Sums sums[TILE_ROWS][TILE_REGISTERS], partial[TILE_ROWS][TILE_REGISTERS], totals[TILE_REGISTERS];
    // Meanwhile, each row fetches a slice of the next tile's weights, which lie in a distant cache.
    uintptr_t ahead = (uintptr_t)weights + (TILE_REGISTERS * SUM_LANES + row / TILE_ROWS % 8 * 4) * inputs;
    memcpy(totals, linear->totals + column, sizeof totals);
    EACH_SUM sums[r][c] = totals[c] * (INPUT_OFFSET - in.zero_points[row + r]);
    NOT_UNROLLED for (size_t run = 0; run < inputs; run += IKKI_RUN) {
        __builtin_prefetch((const void *)(ahead + 4 * run), 0, 2);
        EACH_SUM partial[r][c] = BEGIN_RUN(sums[r][c]);
        UNROLLED for (size_t i = 0; i < IKKI_RUN; i += 4) EACH_SUM {
            size_t panel = c * SUM_LANES / LANES, lane = c * SUM_LANES % LANES;
            int32_t four;
            memcpy(&four, bytes + r * inputs + run + i, 4);
            partial[r][c] = dot(partial[r][c], four, weights + (panel * inputs + run + i) * LANES + 4 * lane);
        }
        EACH_SUM sums[r][c] = END_RUN(sums[r][c], partial[r][c]);
    }
    const Results *scales = (const Results *)(linear->scales + column);
    const Results *biases = (const Results *)(linear->biases + column);
    EACH_SUM {
        Results sum = __builtin_convertvector(sums[r][c], Results) * in.scales[row + r];
        Results result = sum * scales[c] + biases[c];
        Results *to = (Results *)(out + (row + r) * linear->outputs + column) + c;
        if (add) result += *to;
        *to = result;
    }
}

// A tile's weights stay in the nearest cache while all the rows pass them.
static TARGET void multiply(const Linear *shared, Quantised in, size_t rows, bool add, float *out) {
    const Linear linear = *shared;  // a copy, which the compiler knows that no result overwrites
    for (size_t column = 0; column < linear.outputs; column += TILE_REGISTERS * SUM_LANES) {
        size_t row = 0;
        for (; row + TILE_ROWS <= rows; row += TILE_ROWS)
            multiply_tile(TILE_ROWS, &linear, in, row, column, add, out);
        for (; row < rows; row++) multiply_tile(1, &linear, in, row, column, add, out);
    }
}

static TARGET void normalise(const ikki_model *model, const Norm *norm, const float *in, size_t rows,
                             float *out) {
    size_t stride = model->stride;
    float share = 1.0f / (float)model->width;
    const float *gains = norm->gains, *biases = norm->biases;
    // A few rows at a time, so that their divisions and square roots overlap.
    for (size_t first = 0; first < rows; first += LANES) {
        float means[LANES] = {0}, mean_squares[LANES] = {0}, inverses[LANES];
        size_t count = smaller(rows - first, LANES);
        for (size_t row = 0; row < count; row++) {
            const float *x = in + (first + row) * stride;
            Floats sums = {0}, squares = {0};
            for (size_t i = 0; i < stride; i += LANES) {
                sums += load(x + i);
                squares += load(x + i) * load(x + i);
            }
            means[row] = sum_of(sums) * share, mean_squares[row] = sum_of(squares) * share;
        }
        for (size_t row = 0; row < count; row++) {
            float variance = mean_squares[row] - means[row] * means[row];
            inverses[row] = 1 / sqrtf((variance < 0 ? 0 : variance) + 1e-5f);
        }
        for (size_t row = 0, at = first * stride; row < count; row++, at += stride)
            for (size_t i = 0; i < stride; i += LANES)
                store(out + at + i,
                      (load(in + at + i) - means[row]) * inverses[row] * load(gains + i) + load(biases + i));
    }
}

static TARGET void blend(const Layer *layer, const float *in, size_t rows, size_t stride, float *out) {
    for (size_t i = 0; i < stride; i += LANES) {
        Floats before = load(layer->before + i), after = load(layer->after + i);
        Floats previous = {0}, current = load(in + i);
        for (size_t row = 0; row < rows; row++) {
            Floats next = row + 1 < rows ? load(in + (row + 1) * stride + i) : all(0);
            store(out + row * stride + i, current + before * previous + after * next);
            previous = current, current = next;
        }
    }
}

static TARGET void rotate(const ikki_model *model, size_t position, float *restrict query_and_key) {
    size_t head_width = model->head_width;
    const float *restrict rotations = model->rotations + position * head_width;
    for (float *head = query_and_key; head < query_and_key + 2 * model->width; head += head_width)
        for (size_t i = 0; i < head_width; i += 2) {
            float x = head[i], y = head[i + 1];
            head[i] = x * rotations[i] - y * rotations[i + 1];
            head[i + 1] = x * rotations[i + 1] + y * rotations[i];
        }
}

// The head that starts at `channel`, for a constant number of queries.
INLINE void attend_head(size_t rows, const ikki_model *model, const float *queries, size_t query_stride,
                        size_t channel, KeysValues seen, float *scores, float *out) {
    const Floats lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    size_t end = channel + model->head_width, padded = round_up(seen.length, LANES);
    for (size_t key = 0; key < padded; key += LANES) {
        const float *keys = seen.keys + key * model->width;
        Floats sums[QUERY_ROWS] = {0};
        for (size_t i = channel; i < end; i++)
            EACH_ROW (r) sums[r] += queries[r * query_stride + i] * load(keys + i * LANES);
        Mask present = lanes < all((float)(int32_t)(seen.length - key));
        EACH_ROW (r) store(scores + r * padded + key, choose(present, sums[r], all(IMPOSSIBLE)));
    }

    float scale = LOG2_E / sqrtf((float)model->head_width), tops[QUERY_ROWS], inverses[QUERY_ROWS];
    EACH_ROW (r) {
        Floats highs = load(scores + r * padded);
        for (size_t key = LANES; key < padded; key += LANES)
            highs = highest(highs, load(scores + r * padded + key));
        tops[r] = highest_of(highs);
    }
    EACH_ROW (r) {
        Floats total = {0};
        for (float *score = scores + r * padded; score < scores + (r + 1) * padded; score += LANES) {
            Floats weights = power_of_two((load(score) - tops[r]) * scale);
            store(score, weights);
            total += weights;
        }
        inverses[r] = 1 / sum_of(total);
    }

    // A head that is no multiple of LANES wide reads past its end, and drops those lanes.
    for (size_t i = channel; i < end; i += LANES) {
        Floats sums[QUERY_ROWS] = {0};
        for (size_t key = 0; key < seen.length; key++)
            EACH_ROW (r)
                sums[r] += scores[r * padded + key] * load(seen.values + key * seen.value_stride + i);
        EACH_ROW (r) {
            float *to = out + r * model->stride + i, part[LANES];
            store(i + LANES <= end ? to : part, sums[r] * inverses[r]);
            if (i + LANES > end) memcpy(to, part, (end - i) * sizeof(float));
        }
    }
}

static TARGET void attend(const ikki_model *model, const float *queries, size_t rows, size_t query_stride,
                          const KeysValues *seen, float *scratch, float *out) {
    for (size_t channel = 0; channel < model->width; channel += model->head_width) {
        if (rows < QUERY_ROWS)
            for (size_t row = 0; row < rows; row++)
                attend_head(1, model, queries + row * query_stride, query_stride, channel, *seen, scratch,
                            out + row * model->stride);
        else
            for (size_t next = 0; next < rows; next += QUERY_ROWS) {
                size_t row = smaller(next, rows - QUERY_ROWS);  // the last few overlap those before
                attend_head(QUERY_ROWS, model, queries + row * query_stride, query_stride, channel, *seen,
                            scratch, out + row * model->stride);
            }
    }
}

// A row holds two keys: one for coming earlier, and one for coming later.
static TARGET void rank(const float *keys, size_t rows, size_t stride, size_t key_width, float *ranks) {
    for (size_t row = 0; row < rows; row++) {
        ranks[row] = 0;
        for (size_t other = 0; other < row; other++) {
            const float *a = keys + row * stride, *b = keys + other * stride;
            Floats sums = {0};
            for (size_t i = 0; i < key_width; i += LANES)
                sums += load(a + i) * load(b + key_width + i) - load(b + i) * load(a + key_width + i);
            float odds = power_of_two(lowest(all(sum_of(sums) * LOG2_E), all(60)))[0];  // that `row` is first
            float second = 1 / (1 + odds);
            ranks[row] += second;
            ranks[other] += 1 - second;
        }
    }
}

static TARGET size_t top(const float *logits, size_t outputs, float outside, size_t most, float margin,
                         ikki_candidate *out, float *log_total) {
    Floats highs = load(logits);
    for (size_t i = LANES; i < outputs; i += LANES) highs = highest(highs, load(logits + i));
    float best = highest_of(highs), least = best - margin, peak = outside > best ? outside : best;
    Floats total = {power_of_two(all((outside - peak) * LOG2_E))[0]};
    for (size_t i = 0; i < outputs; i += LANES) total += power_of_two((load(logits + i) - peak) * LOG2_E);
    *log_total = peak + (float)log(sum_of(total));
    if (!isfinite(*log_total) || best - margin <= IMPOSSIBLE / 2) return 0;

    size_t count = 0;
    float lane_highs[LANES];
    store(lane_highs, highs);
    for (size_t lane = 0; lane < LANES; lane++) {
        if (lane_highs[lane] < least) continue;  // as most are
        for (size_t i = lane; i < outputs; i += LANES)
            if (logits[i] >= least) {
                count = insert_candidate(out, count, most, (ikki_candidate){(int32_t)i, logits[i]});
                if (count == most) least = out[most - 1].score;
            }
    }
    for (size_t i = 0; i < count; i++) out[i].score -= *log_total;
    return count;
}

#include "attention.h"

const Kernel KERNEL = {quantise_rows, multiply, normalise, blend, rotate, attend, rank, top, attend_batch};

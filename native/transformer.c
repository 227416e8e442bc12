// The pre-norm Transformer layers that both students are made of.
#include "internal.h"

Work begin_work(const ikki_model *model, ikki_sources sources, size_t rows, size_t span) {
    size_t inputs = larger(model->stride, round_up(model->shape.feed_forward_width, BLOCK));
    size_t outputs = larger(larger(inputs, 3 * model->stride), model->ordering.outputs);
    size_t logits = larger(model->common.outputs, model->rare.outputs);
    Work work = {.model = model, .sources = sources};
    Arena *arena = &work.arena;
    work.states = TAKE(arena, rows * model->stride, float);
    work.normed = TAKE(arena, rows * model->stride, float);
    work.wide = TAKE(arena, rows * outputs + LANES, float);  // attention may read past the last value
    work.quantised.bytes = TAKE(arena, rows * inputs, uint8_t);
    work.quantised.zero_points = TAKE(arena, rows, int32_t);
    work.quantised.scales = TAKE(arena, rows, float);
    work.keys = TAKE(arena, round_up(span, LANES) * model->width, float);
    work.scores = TAKE(arena, round_up(span, LANES) * QUERY_ROWS, float);
    work.logits = TAKE(arena, smaller(rows, LOGIT_ROWS) * logits, float);
    return work;
}

void embed(const ikki_model *model, int32_t piece, size_t position, float *restrict state) {
    size_t width = model->width;
    const int8_t *levels = model->embeddings + piece * width;
    float scale = model->embedding_scales[piece];
    for (size_t i = 0; i < width; i++) state[i] = levels[i] * scale;
    if (!model->shape.rotary)
        for (size_t i = 0; i < width; i++) state[i] += model->sinusoids[position * width + i];
    memset(state + width, 0, (model->stride - width) * sizeof(float));
}

void quantise(Work *work, const float *values, size_t rows) {
    work->model->kernel->quantise(values, rows, work->model->stride, false, work->quantised);
}

void quantise_normed(Work *work, const Norm *norm, size_t rows) {
    work->model->kernel->normalise(work->model, norm, work->states, rows, work->normed);
    quantise(work, work->normed, rows);
}

void project(Work *work, const Linear *linear, size_t rows) {
    work->model->kernel->multiply(linear, work->quantised, rows, false, work->wide);
}

// The heads write into `normed`, whose rows already end in zeros.
void add_attention(Work *work, const Linear *output, size_t rows) {
    quantise(work, work->normed, rows);
    work->model->kernel->multiply(output, work->quantised, rows, true, work->states);
}

static size_t rows_of(const Work *work, size_t sentence, size_t rows_per_piece) {
    return (work->sources.lengths[sentence] + 1) * rows_per_piece;  // with the end token
}

void add_feed_forward(Work *work, const Layer *layer, size_t rows, size_t rows_per_piece) {
    const ikki_model *model = work->model;
    const Kernel *kernel = model->kernel;
    kernel->normalise(model, &layer->feed_forward_norm, work->states, rows, work->normed);
    if (model->shape.blends)
        for (size_t sentence = 0, at = 0; sentence < work->sources.count; sentence++) {
            size_t length = rows_of(work, sentence, rows_per_piece);
            kernel->blend(layer, work->normed + at, length, model->stride, work->wide + at);
            at += length * model->stride;
        }
    quantise(work, model->shape.blends ? work->wide : work->normed, rows);
    project(work, &layer->widen, rows);
    kernel->quantise(work->wide, rows, layer->widen.outputs, true, work->quantised);
    kernel->multiply(&layer->narrow, work->quantised, rows, true, work->states);
}

// The last key fills the lanes that are left, which attention masks.
static void transpose_keys(const float *keys, size_t stride, size_t width, const KeysValues *seen) {
    for (size_t first = 0; first < round_up(seen->length, LANES); first += 4) {
        const void *four[4];
        for (size_t i = 0; i < 4; i++) four[i] = keys + smaller(first + i, seen->length - 1) * stride;
        transpose_four(four, width, seen->keys + first / LANES * LANES * width + first % LANES);
    }
}

static void add_self_attention(Work *work, const Layer *layer, size_t rows, size_t rows_per_piece) {
    const ikki_model *model = work->model;
    size_t stride = layer->query_key_value.outputs;
    quantise_normed(work, &layer->self_norm, rows);
    project(work, &layer->query_key_value, rows);
    for (size_t sentence = 0, row = 0; sentence < work->sources.count; sentence++) {
        float *queries = work->wide + row * stride, *mixed = work->normed + row * model->stride;
        KeysValues seen = {work->keys, queries + 2 * model->width, stride,
                           rows_of(work, sentence, rows_per_piece)};
        for (size_t position = 0; model->shape.rotary && position < seen.length; position++)
            model->kernel->rotate(model, position, queries + position * stride);
        transpose_keys(queries + model->width, stride, model->width, &seen);
        model->kernel->attend(model, queries, seen.length, stride, &seen, work->scores, mixed);
        row += seen.length;
    }
    add_attention(work, &layer->self_output, rows);
}

void run_unmasked(Work *work, const Stack *stack, size_t rows_per_piece) {
    size_t rows = (work->sources.piece_count + work->sources.count) * rows_per_piece;
    for (size_t i = 0; i < stack->depth; i++) {
        add_self_attention(work, stack->layers + i, rows, rows_per_piece);
        add_feed_forward(work, stack->layers + i, rows, rows_per_piece);
    }
    quantise_normed(work, &stack->norm, rows);
}

void encode(Work *work) {
    const int32_t *piece = work->sources.pieces;
    float *state = work->states;
    for (size_t sentence = 0; sentence < work->sources.count; sentence++) {
        size_t length = work->sources.lengths[sentence];
        for (size_t position = 0; position <= length; position++, state += work->model->stride)
            embed(work->model, position < length ? *piece++ : IKKI_END, position, state);
    }
    run_unmasked(work, &work->model->encoder, 1);
}

float *logits_of(Work *work, const Linear *projection, size_t row, size_t rows) {
    if (row % LOGIT_ROWS == 0) {
        Quantised all = work->quantised;
        Quantised some = {all.bytes + row * projection->inputs, all.zero_points + row, all.scales + row};
        work->model->kernel->multiply(projection, some, smaller(rows - row, LOGIT_ROWS), false, work->logits);
    }
    return work->logits + row % LOGIT_ROWS * projection->outputs;
}

// Checking a model's tensors, and laying them out for the kernels.
#include "internal.h"

enum { SINUSOID_BASE = 10000, ROTARY_BASE = 100 };

// After a fault, every step does nothing, so that the status is read once, at the end.
typedef struct {
    const ikki_tensor *next;
    size_t left;
    ikki_model *model;
    ikki_status status;
} Loader;

static void check(Loader *loader, bool sound) {
    if (!sound && !loader->status) loader->status = IKKI_BAD_TENSOR;
}

static const void *next_tensor(Loader *loader, size_t bytes) {
    check(loader, loader->left && loader->next->data && loader->next->bytes == bytes);
    if (loader->status) return NULL;
    loader->left--;
    return loader->next++->data;
}

static void *zeros(Loader *loader, size_t count, size_t size) {
    if (loader->status) return NULL;
    void *taken = arena_take(&loader->model->arena, count, size);
    if (!taken) loader->status = IKKI_NO_MEMORY;
    return taken ? memset(taken, 0, count * size) : NULL;
}

// The next tensor, with zeros after it up to a whole block.
static void *take(Loader *loader, size_t count, size_t size) {
    const void *given = next_tensor(loader, count * size);
    void *copy = zeros(loader, round_up(count, BLOCK), size);
    return copy ? memcpy(copy, given, count * size) : NULL;
}

static float *take_floats(Loader *loader, size_t count) {
    float *values = take(loader, count, sizeof(float));
    for (size_t i = 0; values && i < count; i++) check(loader, isfinite(values[i]));
    return values;
}

static void pack_row(int8_t *lane, const int8_t *row, size_t inputs) {
    size_t i = 0;
    for (; i + 4 <= inputs; i += 4) memcpy(lane + i * LANES, row + i, 4);
    if (i < inputs) memcpy(lane + i * LANES, row + i, inputs - i);
}

bool pack(Linear *linear, const int8_t *matrix, size_t outputs, size_t inputs) {
    for (size_t output = 0; output < outputs; output++)
        pack_row(lane_of(linear, output), matrix + output * inputs, inputs);
    int too_large = 0;
    for (size_t at = 0; at < linear->outputs * linear->inputs; at += IKKI_RUN * LANES) {
        int16_t positive[4 * LANES] = {0}, negative[4 * LANES] = {0};
        for (size_t step = 0; step < IKKI_RUN * LANES; step += 4 * LANES)
            for (size_t i = 0; i < 4 * LANES; i++) {
                int8_t weight = linear->weights[at + step + i];
                positive[i] += weight > 0 ? weight : 0;
                negative[i] -= weight < 0 ? weight : 0;
            }
        int32_t *totals = linear->totals + at / (linear->inputs * LANES) * LANES;
        for (size_t i = 0; i < 4 * LANES; i += 2) {
            int above = positive[i] + positive[i + 1], below = negative[i] + negative[i + 1];
            too_large |= (above > IKKI_GROUP_LIMIT) | (below > IKKI_GROUP_LIMIT);
            totals[i / 4] += above - below;
        }
    }
    return !too_large;
}

static Linear take_linear(Loader *loader, size_t outputs, size_t inputs) {
    Linear linear = {.inputs = round_up(inputs, BLOCK), .outputs = round_up(outputs, BLOCK)};
    const int8_t *matrix = next_tensor(loader, outputs * inputs);
    linear.scales = take_floats(loader, outputs);
    linear.biases = take_floats(loader, outputs);
    linear.weights = zeros(loader, linear.outputs, linear.inputs);
    linear.totals = zeros(loader, linear.outputs, sizeof(int32_t));
    if (!loader->status) check(loader, pack(&linear, matrix, outputs, inputs));
    return linear;
}

static Linear take_projection(Loader *loader, size_t outputs) {
    Linear linear = take_linear(loader, outputs, loader->model->width);
    for (size_t i = outputs; !loader->status && i < linear.outputs; i++) linear.biases[i] = IMPOSSIBLE;
    return linear;
}

static Norm take_norm(Loader *loader) {
    float *gains = take_floats(loader, loader->model->width);
    return (Norm){gains, take_floats(loader, loader->model->width)};
}

static Stack take_stack(Loader *loader, size_t depth, bool attends_to_source) {
    size_t width = loader->model->width, wide = loader->model->shape.feed_forward_width;
    Stack stack = {.layers = zeros(loader, depth, sizeof(Layer)), .depth = depth};
    for (size_t i = 0; !loader->status && i < depth; i++) {
        Layer *layer = stack.layers + i;
        layer->self_norm = take_norm(loader);
        layer->query_key_value = take_linear(loader, 3 * width, width);
        layer->self_output = take_linear(loader, width, width);
        if (attends_to_source) {
            layer->source_norm = take_norm(loader);
            layer->source_query = take_linear(loader, width, width);
            layer->source_key_value = take_linear(loader, 2 * width, width);
            layer->source_output = take_linear(loader, width, width);
        }
        layer->feed_forward_norm = take_norm(loader);
        if (loader->model->shape.blends) {
            layer->before = take_floats(loader, width);
            layer->after = take_floats(loader, width);
        }
        layer->widen = take_linear(loader, wide, width);
        layer->narrow = take_linear(loader, width, wide);
    }
    stack.norm = take_norm(loader);
    return stack;
}

// [positions, width]. Pair p's cosine goes to column `cosine + p · step`, and its sine to `sine + p · step`.
// Turning by one position at a time is far quicker than calling sin and cos for each.
static float *waves(Loader *loader, size_t positions, size_t width, double base, size_t cosine, size_t sine,
                    size_t step) {
    float *table = zeros(loader, positions * width, sizeof(float));
    for (size_t pair = 0; table && pair < width / 2; pair++) {
        double angle = pow(base, -2.0 * (double)pair / (double)width), c = cos(angle), s = sin(angle);
        double x = 1, y = 0;
        for (size_t position = 0; position < positions; position++) {
            float *row = table + position * width + pair * step;
            row[cosine] = (float)x, row[sine] = (float)y;
            double turned = x * c - y * s;
            y = x * s + y * c, x = turned;
        }
    }
    return table;
}

static void take_shortlists(Loader *loader, const ikki_tensor *rare) {
    ikki_model *model = loader->model;
    size_t rows = model->shape.rare_pieces + 1,
           count = (size_t)model->shape.vocabulary_size * model->shape.shortlist;
    model->rare_rows = zeros(loader, rows, model->stride);
    for (size_t row = 0; model->rare_rows && row < rows; row++)
        memcpy(model->rare_rows + row * model->stride, (const int8_t *)rare->data + row * model->width,
               model->width);
    model->shortlists = take(loader, count, sizeof(int32_t));
    bool sound = true;
    for (size_t i = 0; model->shortlists && i < count; i++) sound &= (uint32_t)model->shortlists[i] < rows;
    check(loader, sound);
}

static void take_model(Loader *loader) {
    ikki_model *model = loader->model;
    ikki_shape shape = model->shape;
    size_t width = model->width, frames = shape.frames_per_piece;
    model->embeddings = take(loader, shape.vocabulary_size * width, 1);
    model->embedding_scales = take_floats(loader, shape.vocabulary_size);
    model->encoder = take_stack(loader, shape.encoder_layers, false);
    if (shape.ordering_width) model->ordering = take_linear(loader, 2 * shape.ordering_width, width);
    if (frames) model->expand = take_linear(loader, frames * width, width);
    model->decoder = take_stack(loader, shape.decoder_layers, !frames);
    model->common = take_projection(loader, shape.common_pieces + (shape.rare_pieces > 0));
    const ikki_tensor *rare = loader->next;
    if (shape.rare_pieces) model->rare = take_projection(loader, shape.rare_pieces + (shape.shortlist > 0));
    if (shape.shortlist) take_shortlists(loader, rare);

    size_t outputs = shape.common_pieces + shape.rare_pieces;
    int32_t *pieces = model->output_pieces = take(loader, outputs, sizeof(int32_t));
    for (size_t i = 0; pieces && i < outputs; i++)
        check(loader, pieces[i] >= 0 && pieces[i] < shape.vocabulary_size);
    // The decoders find these by their rows.
    if (pieces) check(loader, frames ? pieces[0] == IKKI_BLANK : pieces[IKKI_END] == IKKI_END);
    check(loader, !loader->left);

    model->sinusoids = waves(loader, IKKI_MAX_POSITIONS, width, SINUSOID_BASE, width / 2, 0, 1);
    size_t positions = IKKI_MAX_POSITIONS * larger(frames, 1);
    if (shape.rotary) model->rotations = waves(loader, positions, model->head_width, ROTARY_BASE, 0, 1, 2);
}

static bool within(int32_t value, int32_t least, int32_t most) { return least <= value && value <= most; }

// The limits keep every size far from overflowing, and every sum of products within 32 bits.
static bool is_possible(ikki_shape s) {
    bool sizes = within(s.vocabulary_size, IKKI_BLANK + 1, 1 << 24) && within(s.width, 2, 1 << 14) &&
                 within(s.feed_forward_width, 1, 1 << 16) && within(s.heads, 1, s.width) &&
                 within(s.encoder_layers, 0, 1024) && within(s.decoder_layers, 0, 1024) &&
                 within(s.frames_per_piece, 0, 64) && within(s.ordering_width, 0, 1 << 14) &&
                 within(s.common_pieces, 1, s.vocabulary_size) &&
                 within(s.rare_pieces, 0, s.vocabulary_size) &&
                 within(s.shortlist, 0, s.rare_pieces ? 1024 : 0);
    if (!sizes || s.width % (2 * s.heads) || s.ordering_width % LANES) return false;
    return s.frames_per_piece ||
           (!s.blends && !s.ordering_width && !s.rare_pieces && s.common_pieces > IKKI_END);
}

ikki_status ikki_model_open(const ikki_shape *shape, const ikki_tensor *tensors, size_t count, int32_t kernel,
                            ikki_model **opened) {
    *opened = NULL;
    if (!is_possible(*shape)) return IKKI_BAD_SHAPE;
    ikki_status status = ikki_kernel_check(kernel);
    if (status) return status;
    ikki_model model = {
        .shape = *shape,
        .width = shape->width,
        .stride = round_up(shape->width, BLOCK),
        .head_width = shape->width / shape->heads,
        .kernel = kernel_at(kernel),
    };
    Loader loader = {tensors, count, &model, IKKI_OK};
    take_model(&loader);
    *opened = zeros(&loader, 1, sizeof model);
    if (*opened)
        **opened = model;
    else
        arena_free(&model.arena);
    return loader.status;
}

void ikki_model_close(ikki_model *model) {
    if (model) arena_free(&model->arena);
}

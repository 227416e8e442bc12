// The CTC student's output layer: from each frame's state to its likeliest pieces.
//
// It is an adaptive softmax (Grave et al., 2017): a rare piece's probability is its own times its cluster's,
// so rare pieces are scored only where their cluster comes near the best common piece.
#include "internal.h"

#define LOG_LEAST_CLUSTER (-4.60517019f)  // 1%. Training scores no rare piece in a frame that gives them less
#define CLUSTER_MARGIN 2.0f  // nats behind the best common piece. Further back, a rare one hardly ever wins

// A frame in which a rare piece could be a candidate.
typedef struct {
    size_t frame, count;  // of the candidates that it has so far
    float cluster_score;
} Opened;

// The rare pieces that may translate one sentence. The last output stands for all the others.
typedef struct {
    Linear projection;
    int32_t *rows;  // each output's row of the whole tail, in rising order
    size_t count;
    uint64_t *listed;  // a bit for each of those rows
} Shortlist;

typedef struct {
    Work *work;
    const ikki_decoding *decoding;
    size_t most;  // candidates of a frame
    float margin;
    ikki_candidate *candidates;
} Softmax;

static Shortlist new_shortlist(Work *work) {
    const ikki_model *model = work->model;
    size_t rare = model->shape.rare_pieces + 1, inputs = model->rare.inputs;
    size_t room = round_up(smaller(rare, work->sources.piece_count * model->shape.shortlist + 1), BLOCK);
    Arena *arena = &work->arena;
    Shortlist list = {.projection = {.inputs = inputs}, .rows = TAKE(arena, room, int32_t)};
    list.projection.weights = TAKE(arena, room * inputs, int8_t);
    list.projection.totals = TAKE(arena, room, int32_t);
    list.projection.scales = TAKE(arena, room, float);
    list.projection.biases = TAKE(arena, room, float);
    list.listed = TAKE(arena, rare / 64 + 1, uint64_t);
    return list;
}

static void draw_up(Shortlist *list, const ikki_model *model, const int32_t *source, size_t length) {
    size_t others = model->shape.rare_pieces, each = model->shape.shortlist, inputs = model->rare.inputs;
    memset(list->listed, 0, (others / 64 + 1) * sizeof(uint64_t));
    list->listed[others / 64] = 1ull << others % 64;
    for (size_t i = 0; i < length; i++) {
        const int32_t *rows = model->shortlists + source[i] * each;
        for (size_t k = 0; k < each; k++) list->listed[rows[k] / 64] |= 1ull << rows[k] % 64;
    }
    size_t count = 0;
    for (size_t word = 0; word <= others / 64; word++)
        EACH_BIT(bit, list->listed[word]) list->rows[count++] = (int32_t)(64 * word + bit);

    const void *four[4];
    Linear to = list->projection;
    list->count = count, list->projection.outputs = round_up(count, BLOCK);
    for (size_t output = 0; output < list->projection.outputs; output++) {
        size_t row = list->rows[smaller(output, count - 1)];
        const int8_t *ahead = model->rare_rows + list->rows[smaller(output + 8, count - 1)] * inputs;
        for (size_t i = 0; i < inputs; i += CACHE_LINE) __builtin_prefetch(ahead + i);
        four[output % 4] = model->rare_rows + row * inputs;
        if (output % 4 == 3) transpose_four(four, inputs / 4, lane_of(&to, output - 3));
        to.totals[output] = model->rare.totals[row], to.scales[output] = model->rare.scales[row];
        to.biases[output] = output < count ? model->rare.biases[row] : IMPOSSIBLE;
    }
}

static float taken_out(float *logit) {
    float value = *logit;
    *logit = IMPOSSIBLE;
    return value;
}

// Returns how many frames it opened, or SIZE_MAX if the logits have overflowed.
static size_t score_common(const Softmax *softmax, size_t frames, Opened *opened) {
    const ikki_model *model = softmax->work->model;
    size_t most = softmax->most, outputs = model->common.outputs, opened_count = 0;
    for (size_t frame = 0; frame < frames; frame++) {
        float *logits = logits_of(softmax->work, &model->common, frame, frames), log_total;
        logits[0] -= (float)softmax->decoding->blank_penalty;
        float cluster =
            model->shape.rare_pieces ? taken_out(logits + model->shape.common_pieces) : IMPOSSIBLE;
        ikki_candidate *kept = softmax->candidates + frame * IKKI_CANDIDATES;
        size_t count = model->kernel->top(logits, outputs, cluster, most, softmax->margin, kept, &log_total);
        if (!count) return SIZE_MAX;
        float score = cluster - log_total;
        bool could_count = score >= kept[0].score - CLUSTER_MARGIN && score >= kept[most - 1].score;
        if (could_count && (!softmax->decoding->ngrams || score >= LOG_LEAST_CLUSTER))
            opened[opened_count++] = (Opened){frame, count, score};
    }
    return opened_count;
}

// With no `list`, it scores the whole tail. False if the logits have overflowed.
static bool score_rare(const Softmax *softmax, const Shortlist *list, Opened *opened, size_t frames) {
    Work *work = softmax->work;
    const ikki_model *model = work->model;
    const Linear *projection = list ? &list->projection : &model->rare;
    for (size_t row = 0; row < frames; row++)
        memcpy(work->states + row * model->stride, work->normed + opened[row].frame * model->stride,
               model->stride * sizeof(float));
    quantise(work, work->states, frames);
    for (size_t row = 0; row < frames; row++) {
        float *logits = logits_of(work, projection, row, frames), log_total;
        // Without the others' share, an unsure frame would seem sure of what happens to be listed.
        float others = list ? taken_out(logits + list->count - 1) : IMPOSSIBLE;
        ikki_candidate found[IKKI_CANDIDATES];
        size_t count = model->kernel->top(logits, projection->outputs, others, softmax->most, softmax->margin,
                                          found, &log_total);
        if (!count) return false;
        ikki_candidate *kept = softmax->candidates + opened[row].frame * IKKI_CANDIDATES;
        for (size_t i = 0; i < count; i++) {
            int32_t output =
                model->shape.common_pieces + (list ? list->rows[found[i].piece] : found[i].piece);
            ikki_candidate rare = {output, opened[row].cluster_score + found[i].score};
            opened[row].count = insert_candidate(kept, opened[row].count, softmax->most, rare);
        }
    }
    return true;
}

// Each sentence has its own shortlist, so that no translation depends on its batch.
static ikki_status score_shortlisted(const Softmax *softmax, Opened *opened, size_t count) {
    Work *work = softmax->work;
    Shortlist list = new_shortlist(work);
    if (work->arena.failed) return IKKI_NO_MEMORY;
    const int32_t *source = work->sources.pieces, *length = work->sources.lengths;
    for (size_t first = 0, last = 0, frames = 0; first < count; first = last, source += *length++) {
        frames += (*length + 1) * work->model->shape.frames_per_piece;
        while (last < count && opened[last].frame < frames) last++;
        if (first == last) continue;
        draw_up(&list, work->model, source, *length);
        if (list.count > 1 && !score_rare(softmax, &list, opened + first, last - first)) return IKKI_OVERFLOW;
    }
    return IKKI_OK;
}

ikki_status find_candidates(Work *work, const ikki_decoding *decoding, size_t frames,
                            ikki_candidate *candidates) {
    Softmax softmax = {work, decoding, 1, 0, candidates};
    if (decoding->ngrams) softmax.most = IKKI_CANDIDATES, softmax.margin = search_margin(decoding);
    Opened *opened = TAKE(&work->arena, frames, Opened);
    if (!opened) return IKKI_NO_MEMORY;
    for (size_t i = 0; i < frames * IKKI_CANDIDATES; i++) candidates[i] = (ikki_candidate){0, -INFINITY};
    size_t count = score_common(&softmax, frames, opened);
    if (count == SIZE_MAX) return IKKI_OVERFLOW;
    ikki_status status = work->model->shape.shortlist ? score_shortlisted(&softmax, opened, count)
                         : score_rare(&softmax, NULL, opened, count) ? IKKI_OK
                                                                     : IKKI_OVERFLOW;
    for (size_t i = 0; i < frames * IKKI_CANDIDATES; i++)
        candidates[i].piece = work->model->output_pieces[candidates[i].piece];
    return status;
}

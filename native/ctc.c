// The non-autoregressive student: each source state becomes a few frames, and each frame a piece or a blank.
#include "internal.h"

#define LOG_LEAST_CLUSTER (-4.60517019f)  // 1%. Training scores no rare piece in a frame that gives them less
#define CLUSTER_MARGIN 2.0f  // nats behind the best common piece. Further back, a rare one hardly ever wins

// For each place in the target's word order, the encoder's row that goes there.
static void find_order(Work *work, float *ranks, size_t *order) {
    const ikki_model *model = work->model;
    size_t rows = work->sources.piece_count + work->sources.count, stride = model->ordering.outputs;
    for (size_t row = 0; row < rows; row++) order[row] = row;
    if (!model->shape.ordering_width) return;
    project(work, &model->ordering, rows);
    for (size_t sentence = 0, first = 0; sentence < work->sources.count; sentence++) {
        size_t length = work->sources.lengths[sentence] + 1;
        model->kernel->rank(work->wide + first * stride, length, stride, model->shape.ordering_width,
                            ranks + first);
        for (size_t row = first; row < first + length; row++) {  // a stable insertion sort
            size_t at = row;
            for (; at > first && ranks[order[at - 1]] > ranks[row]; at--) order[at] = order[at - 1];
            order[at] = row;
        }
        first += length;
    }
}

static void expand(Work *work, const size_t *order) {
    const ikki_model *model = work->model;
    size_t width = model->width;
    float *restrict frame = work->states;
    project(work, &model->expand, work->sources.piece_count + work->sources.count);
    for (size_t sentence = 0; sentence < work->sources.count; sentence++)
        for (int32_t position = 0; position <= work->sources.lengths[sentence]; position++) {
            const float *expanded = work->wide + *order++ * model->expand.outputs;
            const float *sinusoid = model->sinusoids + position * width;
            for (int32_t n = 0; n < model->shape.frames_per_piece; n++, frame += model->stride) {
                for (size_t i = 0; i < width; i++) frame[i] = expanded[n * width + i] + sinusoid[i];
                memset(frame + width, 0, (model->stride - width) * sizeof(float));
            }
        }
}

// A frame in which a rare piece could be a candidate.
typedef struct {
    size_t frame, count;  // of the candidates that it has so far
    float cluster_score;
} Opened;

// Adaptive softmax (Grave et al., 2017): a rare piece's probability is its own times its cluster's, so rare
// pieces are scored only where their cluster comes near the best common piece.
static ikki_status find_candidates(Work *work, const ikki_decoding *decoding, size_t frames, Opened *opened,
                                   ikki_candidate *candidates) {
    const ikki_model *model = work->model;
    int32_t cluster = model->shape.common_pieces;  // its row, and the first rare row of `output_pieces`
    size_t most = decoding->ngrams ? IKKI_CANDIDATES : 1, opened_count = 0;
    float margin = decoding->ngrams ? search_margin(decoding) : 0, log_total;
    for (size_t i = 0; i < frames * IKKI_CANDIDATES; i++) candidates[i] = (ikki_candidate){0, -INFINITY};

    for (size_t frame = 0; frame < frames; frame++) {
        float *logits = logits_of(work, &model->common, frame, frames);
        logits[0] -= (float)decoding->blank_penalty;
        // Where the cluster wins, its pieces may still lose to a common piece that is any way behind.
        ikki_candidate found[IKKI_CANDIDATES + 1], *kept = candidates + frame * IKKI_CANDIDATES;
        size_t count = model->kernel->top(logits, model->common.outputs, most + 1, margin, found, &log_total);
        if (count && found[0].piece == cluster)
            count =
                model->kernel->top(logits, model->common.outputs, most + 1, ANY_MARGIN, found, &log_total);
        if (!count) return IKKI_OVERFLOW;
        size_t kept_count = 0;
        for (size_t i = 0; i < count && kept_count < most; i++)
            if (found[i].piece < cluster) kept[kept_count++] = found[i];
        if (!model->shape.rare_pieces) continue;
        float score = logits[cluster] - log_total;
        bool could_count = score >= kept[0].score - CLUSTER_MARGIN && score >= kept[most - 1].score;
        if (could_count && (!decoding->ngrams || score >= LOG_LEAST_CLUSTER))
            opened[opened_count++] = (Opened){frame, kept_count, score};
    }

    for (size_t row = 0; row < opened_count; row++)
        memcpy(work->states + row * model->stride, work->normed + opened[row].frame * model->stride,
               model->stride * sizeof(float));
    quantise(work, work->states, opened_count);
    for (size_t row = 0; row < opened_count; row++) {
        const float *logits = logits_of(work, &model->rare, row, opened_count);
        ikki_candidate found[IKKI_CANDIDATES], *kept = candidates + opened[row].frame * IKKI_CANDIDATES;
        size_t count = model->kernel->top(logits, model->rare.outputs, most, margin, found, &log_total);
        if (!count) return IKKI_OVERFLOW;
        for (size_t i = 0; i < count; i++) {
            ikki_candidate rare = {cluster + found[i].piece, opened[row].cluster_score + found[i].score};
            opened[row].count = insert_candidate(kept, opened[row].count, most, rare);
        }
    }
    for (size_t i = 0; i < frames * IKKI_CANDIDATES; i++)
        candidates[i].piece = model->output_pieces[candidates[i].piece];
    return IKKI_OK;
}

ikki_status translate_ctc(const ikki_model *model, const ikki_decoding *decoding, ikki_sources sources,
                          Written *written) {
    size_t per_piece = model->shape.frames_per_piece, rows = sources.piece_count + sources.count;
    size_t frames = rows * per_piece;
    Work work = begin_work(model, sources, frames, frames);
    float *ranks = TAKE(&work.arena, rows, float);
    size_t *order = TAKE(&work.arena, rows, size_t);
    Opened *opened = TAKE(&work.arena, frames, Opened);
    ikki_candidate *candidates = TAKE(&work.arena, frames * IKKI_CANDIDATES, ikki_candidate);
    ikki_status status = IKKI_NO_MEMORY;
    if (!work.arena.failed) {
        encode(&work);
        find_order(&work, ranks, order);
        expand(&work, order);
        run_unmasked(&work, &model->decoder, per_piece);
        status = find_candidates(&work, decoding, frames, opened, candidates);
    }
    if (!status) status = search(decoding, sources, candidates, per_piece, per_piece, written);
    arena_free(&work.arena);
    return status;
}

// The non-autoregressive student: each source state becomes a few frames, and each frame a piece or a blank.
#include "internal.h"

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

// Each source piece has a row in several large tables. Asking for all at once overlaps the cache misses.
static void prefetch_rows(const ikki_model *model, const ikki_lexicon *lexicon, ikki_sources sources) {
    for (const int32_t *piece = sources.pieces; piece < sources.pieces + sources.piece_count; piece++) {
        for (size_t i = 0; i < model->width; i += CACHE_LINE)
            __builtin_prefetch(model->embeddings + *piece * model->width + i);
        __builtin_prefetch(model->embedding_scales + *piece);
        if (model->shape.shortlist) __builtin_prefetch(model->shortlists + *piece * model->shape.shortlist);
        if (lexicon) prefetch_source_piece(lexicon, *piece);
    }
}

ikki_status translate_ctc(const ikki_model *model, const ikki_decoding *decoding, ikki_sources sources,
                          Written *written) {
    size_t per_piece = model->shape.frames_per_piece, rows = sources.piece_count + sources.count;
    size_t frames = rows * per_piece;
    prefetch_rows(model, decoding->lexicon, sources);
    Work work = begin_work(model, sources, frames, frames);
    float *ranks = TAKE(&work.arena, rows, float);
    size_t *order = TAKE(&work.arena, rows, size_t);
    ikki_candidate *candidates = TAKE(&work.arena, frames * IKKI_CANDIDATES, ikki_candidate);
    ikki_status status = IKKI_NO_MEMORY;
    if (!work.arena.failed) {
        encode(&work);
        find_order(&work, ranks, order);
        expand(&work, order);
        run_unmasked(&work, &model->decoder, per_piece);
        status = find_candidates(&work, decoding, frames, candidates);
    }
    if (!status) status = search(decoding, sources, candidates, per_piece, per_piece, written);
    arena_free(&work.arena);
    return status;
}

// The boundary: every length and piece is checked here, and a batch is cut into groups that fit the cache.
#include "internal.h"

// Source rows in a group. An autoregressive step has only a row for each hypothesis, so it needs more.
enum { CTC_ROWS = 48, AUTOREGRESSIVE_ROWS = 256 };

const char *ikki_explain(ikki_status status) {
    switch (status) {
        case IKKI_OK: return "no fault";
        case IKKI_NO_MEMORY: return "there is not enough memory";
        case IKKI_BAD_SHAPE: return "the model's shape is not one that the engine can run";
        case IKKI_BAD_TENSOR: return "a tensor has the wrong size, or a value out of range";
        case IKKI_BAD_DECODING: return "the beam, a weight or the n-grams do not suit the model";
        case IKKI_BAD_LENGTH: return "a sentence's length is out of range";
        case IKKI_BAD_PIECE: return "a piece is outside the vocabulary";
        case IKKI_NO_ROOM: return "the translations do not fit their buffer";
        case IKKI_OVERFLOW: return "the model's weights overflow";
        case IKKI_KERNEL_UNSUPPORTED: return "this processor lacks the kernel's instructions";
        case IKKI_KERNEL_WRONG: return "the kernel gives wrong results on this processor";
    }
    return "an unknown fault";
}

ikki_status write_target(Written *written, const int32_t *pieces, size_t length, double confidence,
                         int32_t faults) {
    if (length > written->targets.room - written->piece_count) return IKKI_NO_ROOM;
    for (size_t i = 0; i < length; i++) written->targets.pieces[written->piece_count++] = pieces[i];
    written->targets.lengths[written->count] = (int32_t)length;
    written->targets.faults[written->count] = faults;
    written->targets.confidences[written->count++] = confidence;
    return IKKI_OK;
}

static bool is_possible(const ikki_decoding *decoding) {
    const ikki_ngrams *ngrams = decoding->ngrams;
    if (decoding->lexicon &&
        (!ngrams || lexicon_vocabulary_size(decoding->lexicon) != ngrams_vocabulary_size(ngrams)))
        return false;
    if (decoding->runners_up < 0 || decoding->runners_up >= decoding->beam) return false;
    return decoding->beam <= IKKI_MAX_BEAM && fabs(decoding->blank_penalty) < 1e6 &&
           fabs(decoding->ngram_weight) < 1e6 && fabs(decoding->piece_bonus) < 1e6;
}

ikki_status check_sentences(const ikki_sources *sentences, size_t vocabulary_size, int32_t longest) {
    size_t total = 0;
    for (size_t i = 0; i < sentences->count; i++) {
        if (sentences->lengths[i] < 0 || sentences->lengths[i] > longest) return IKKI_BAD_LENGTH;
        total += sentences->lengths[i];
    }
    if (total != sentences->piece_count) return IKKI_BAD_LENGTH;
    for (size_t i = 0; i < total; i++)
        if (sentences->pieces[i] < 0 || (size_t)sentences->pieces[i] >= vocabulary_size)
            return IKKI_BAD_PIECE;
    return IKKI_OK;
}

ikki_status ikki_translate(const ikki_model *model, const ikki_decoding *decoding,
                           const ikki_sources *sources, const ikki_targets *targets) {
    bool is_ctc = model->shape.frames_per_piece;
    if (!is_possible(decoding) || (is_ctc && decoding->runners_up)) return IKKI_BAD_DECODING;
    if (decoding->ngrams &&
        (!is_ctc || ngrams_vocabulary_size(decoding->ngrams) != (size_t)model->shape.vocabulary_size))
        return IKKI_BAD_DECODING;
    ikki_status status = check_sentences(sources, model->shape.vocabulary_size, IKKI_MAX_POSITIONS - 1);
    size_t most_rows = is_ctc ? CTC_ROWS : AUTOREGRESSIVE_ROWS / decoding->beam;
    Written written = {.targets = *targets};
    for (size_t done = 0, first_piece = 0; !status && done < sources->count;) {
        ikki_sources group = {sources->pieces + first_piece, sources->lengths + done, 0, 0};
        while (done + group.count < sources->count && group.piece_count + group.count < most_rows)
            group.piece_count += group.lengths[group.count++];
        status = (is_ctc ? translate_ctc : translate_autoregressive)(model, decoding, group, &written);
        done += group.count, first_piece += group.piece_count;
    }
    return status;
}

ikki_status ikki_search(const ikki_decoding *decoding, const ikki_sources *sources,
                        const ikki_candidate *candidates, size_t frames, const ikki_targets *targets) {
    if (!is_possible(decoding)) return IKKI_BAD_DECODING;
    if (frames > INT32_MAX || sources->count > INT32_MAX) return IKKI_BAD_LENGTH;
    size_t vocabulary_size = decoding->ngrams ? ngrams_vocabulary_size(decoding->ngrams) : INT32_MAX;
    for (size_t i = 0; i < sources->count * frames * IKKI_CANDIDATES; i++)
        if (candidates[i].piece < 0 || (size_t)candidates[i].piece >= vocabulary_size) return IKKI_BAD_PIECE;
    ikki_status status = check_sentences(sources, vocabulary_size, INT32_MAX);
    Written written = {.targets = *targets};
    return status ? status : search(decoding, *sources, candidates, frames, 0, &written);
}

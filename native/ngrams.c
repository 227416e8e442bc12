// An n-gram model as a finite automaton with back-off. ikki/corpus/ngrams.py builds it.
#include "internal.h"

struct ikki_ngrams {
    // For each arc, sorted by state and then by piece. Scores are half-precision log-probabilities.
    const int32_t *pieces;
    const uint16_t *scores;
    const int32_t *leads_to;
    // For each state.
    const uint32_t *arc_ends;
    const uint16_t *back_off_scores;
    const int32_t *backs_off_to;
    Arena arena;
};

static double from_half(uint16_t half) {
    uint32_t exponent = half >> 10 & 31, fraction = half & 1023;
    double size = (double)(exponent ? (uint64_t)(1024 + fraction) << (exponent - 1) : fraction) * 0x1p-24;
    return half >> 15 ? -size : size;
}

size_t ngrams_vocabulary_size(const ikki_ngrams *ngrams) { return ngrams->arc_ends[0]; }

double ngrams_step(const ikki_ngrams *ngrams, int32_t *state, int32_t piece) {
    double score = 0;
    size_t arc = piece;  // the empty context has every piece's arc
    for (int32_t at = *state; at; at = ngrams->backs_off_to[at]) {
        size_t low = ngrams->arc_ends[at - 1], count = ngrams->arc_ends[at] - low;
        for (; count > 1; count -= count / 2) low += ngrams->pieces[low + count / 2] <= piece ? count / 2 : 0;
        if (count && ngrams->pieces[low] == piece) {
            arc = low;
            break;
        }
        score += from_half(ngrams->back_off_scores[at]);
    }
    *state = ngrams->leads_to[arc];
    return score + from_half(ngrams->scores[arc]);
}

// Turns each state's count of arcs into their end, and checks that no step can leave the arrays or loop.
static bool link_states(const ikki_ngrams *ngrams, uint32_t *counts, size_t arcs, size_t states) {
    bool sound = true;
    uint64_t end = 0;
    for (size_t state = 0; state < states; state++) {
        counts[state] = (uint32_t)(end += counts[state]);
        sound &= !state || (uint32_t)ngrams->backs_off_to[state] < state;
    }
    for (size_t arc = 0; arc < arcs; arc++) sound &= (uint32_t)ngrams->leads_to[arc] < states;
    return sound && end == arcs && counts[0] > IKKI_BLANK;
}

ikki_status ikki_ngrams_open(const ikki_tensor *tensors, size_t count, ikki_ngrams **opened) {
    enum { ARRAYS = 6 };
    *opened = NULL;
    if (count != ARRAYS) return IKKI_BAD_TENSOR;
    size_t arcs = tensors[0].bytes / 4, states = tensors[3].bytes / 4;
    size_t sizes[ARRAYS] = {4 * arcs, 2 * arcs, 4 * arcs, 4 * states, 2 * states, 4 * states};
    Arena arena = {0};
    void *copies[ARRAYS];
    if (!copy_arrays(&arena, tensors, sizes, ARRAYS, copies)) return IKKI_BAD_TENSOR;
    ikki_ngrams *ngrams = TAKE(&arena, 1, ikki_ngrams);
    if (ngrams)
        *ngrams = (ikki_ngrams){copies[0], copies[1], copies[2], copies[3], copies[4], copies[5], arena};
    if (ngrams && link_states(ngrams, copies[3], arcs, states)) {
        *opened = ngrams;
        return IKKI_OK;
    }
    arena_free(&arena);
    return arena.failed ? IKKI_NO_MEMORY : IKKI_BAD_TENSOR;
}

void ikki_ngrams_close(ikki_ngrams *ngrams) {
    if (ngrams) arena_free(&ngrams->arena);
}

// An n-gram model as a finite automaton with back-off. ikki/corpus/ngrams.py builds it.
//
// A step's time goes on cache misses, so each state is laid out with its arcs, and most fit one cache line.
#include "internal.h"

typedef struct {
    uint32_t leads_to;
    float score;  // a log-probability
} Arc;

// A state's number is its place in `words`.
typedef struct {
    Arc back_off;
    uint32_t count;
    int32_t pieces[];  // in rising order, and then their arcs
} State;

enum { STATE_WORDS = sizeof(State) / 4, ARC_WORDS = 1 + sizeof(Arc) / 4 };

struct ikki_ngrams {
    uint32_t *words;
    Arena arena;
};

static State *state_at(const ikki_ngrams *ngrams, uint32_t place) { return (State *)(ngrams->words + place); }
static Arc *arcs_of(State *state) { return (Arc *)(state->pieces + state->count); }

size_t ngrams_vocabulary_size(const ikki_ngrams *ngrams) { return state_at(ngrams, 0)->count; }

double ngrams_step(const ikki_ngrams *ngrams, uint32_t *place, int32_t piece) {
    double score = 0;
    Arc *arc = arcs_of(state_at(ngrams, 0)) + piece;  // the empty context has every piece's arc
    for (uint32_t at = *place; at;) {
        State *state = state_at(ngrams, at);
        size_t low = 0, count = state->count;
        for (; count > 1; count -= count / 2) low += state->pieces[low + count / 2] <= piece ? count / 2 : 0;
        if (count && state->pieces[low] == piece) {
            arc = arcs_of(state) + low;
            break;
        }
        score += state->back_off.score, at = state->back_off.leads_to;
    }
    __builtin_prefetch(state_at(ngrams, *place = arc->leads_to));
    return score + arc->score;
}

// The stored arrays: three with a value for each arc, by state and then by piece, and three for each state.
enum { PIECES, SCORES, LEADS_TO, ARC_COUNTS, BACK_OFF_SCORES, BACKS_OFF_TO, ARRAYS };

static uint32_t word_at(ikki_tensor tensor, size_t index) {
    uint32_t word;
    memcpy(&word, (const char *)tensor.data + 4 * index, 4);
    return word;
}

static float half_at(ikki_tensor tensor, size_t index) {
    uint16_t half;
    memcpy(&half, (const char *)tensor.data + 2 * index, 2);
    uint32_t exponent = half >> 10 & 31, fraction = half & 1023;
    float size = (float)(exponent ? (int64_t)(1024 + fraction) << (exponent - 1) : fraction) * 0x1p-24f;
    return half >> 15 ? -size : size;
}

// False if a step could leave the arrays, or loop.
static bool lay_out(ikki_ngrams *ngrams, const ikki_tensor *stored, size_t arcs, size_t states,
                    uint32_t *places) {
    uint64_t earlier = 0;
    for (size_t n = 0; n < states; earlier += word_at(stored[ARC_COUNTS], n++))
        places[n] = (uint32_t)(n * STATE_WORDS + earlier * ARC_WORDS);
    if (earlier != arcs) return false;
    for (size_t n = 0, arc = 0; n < states; n++) {
        State *state = state_at(ngrams, places[n]);
        uint32_t shorter = n ? word_at(stored[BACKS_OFF_TO], n) : 0;
        if (n && shorter >= n) return false;
        state->back_off = (Arc){places[shorter], half_at(stored[BACK_OFF_SCORES], n)};
        state->count = word_at(stored[ARC_COUNTS], n);
        for (size_t i = 0; i < state->count; i++, arc++) {
            uint32_t next = word_at(stored[LEADS_TO], arc);
            if (next >= states) return false;
            state->pieces[i] = (int32_t)word_at(stored[PIECES], arc);
            arcs_of(state)[i] = (Arc){places[next], half_at(stored[SCORES], arc)};
        }
    }
    return ngrams_vocabulary_size(ngrams) > IKKI_BLANK;
}

ikki_status ikki_ngrams_open(const ikki_tensor *tensors, size_t count, ikki_ngrams **opened) {
    *opened = NULL;
    if (count != ARRAYS) return IKKI_BAD_TENSOR;
    size_t arcs = tensors[PIECES].bytes / 4, states = tensors[ARC_COUNTS].bytes / 4;
    size_t sizes[ARRAYS] = {4 * arcs, 2 * arcs, 4 * arcs, 4 * states, 2 * states, 4 * states};
    if (!have_sizes(tensors, sizes, ARRAYS)) return IKKI_BAD_TENSOR;
    Arena arena = {0}, scratch = {0};
    ikki_ngrams *ngrams = TAKE(&arena, 1, ikki_ngrams);
    uint32_t *words = TAKE(&arena, states * STATE_WORDS + arcs * ARC_WORDS, uint32_t);
    uint32_t *places = TAKE(&scratch, states, uint32_t);
    ikki_status status = IKKI_NO_MEMORY;
    if (words && places) {
        *ngrams = (ikki_ngrams){words, arena};
        status = lay_out(ngrams, tensors, arcs, states, places) ? IKKI_OK : IKKI_BAD_TENSOR;
    }
    arena_free(&scratch);
    if (status)
        arena_free(&arena);
    else
        *opened = ngrams;
    return status;
}

void ikki_ngrams_close(ikki_ngrams *ngrams) {
    if (ngrams) arena_free(&ngrams->arena);
}

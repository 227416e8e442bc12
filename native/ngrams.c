// An n-gram model as a finite automaton with back-off. ikki/corpus/ngrams.py builds it.
//
// A step's time goes on cache misses, so each state is laid out with its arcs. Most fit one cache line, and
// the others keep their arcs in a hash table.
#include "internal.h"

typedef struct {
    uint32_t leads_to;
    float score;  // a log-probability
} Arc;

typedef struct {
    int32_t piece;
    Arc arc;
} Entry;

// A state's number is its place in `words`.
typedef struct {
    Arc back_off;
    uint32_t size;
    Entry entries[];
} State;

enum { STATE_WORDS = sizeof(State) / 4, ENTRY_WORDS = sizeof(Entry) / 4, MOST_LISTED = 4, EMPTY = -1 };

struct ikki_ngrams {
    uint32_t *words;
    Arena arena;
};

static State *state_at(const ikki_ngrams *ngrams, uint32_t place) { return (State *)(ngrams->words + place); }

// The empty context has every piece's arc, in order.
static size_t size_for(size_t state, size_t arcs) {
    return state && arcs > MOST_LISTED ? arcs * 3 / 2 : arcs;
}

static size_t home(const State *state, int32_t piece) {
    return (uint64_t)((uint32_t)piece * 2654435769u) * state->size >> 32;
}

// Of a hash table: the piece's entry, or the empty one where it would go.
static Entry *probe(State *state, int32_t piece) {
    size_t at = home(state, piece);
    while (state->entries[at].piece != piece && state->entries[at].piece != EMPTY)
        at = at + 1 < state->size ? at + 1 : 0;
    return state->entries + at;
}

static Entry *find(State *state, int32_t piece) {
    if (state->size > MOST_LISTED) {
        Entry *entry = probe(state, piece);
        return entry->piece == piece ? entry : NULL;
    }
    for (Entry *entry = state->entries; entry < state->entries + state->size; entry++)
        if (entry->piece == piece) return entry;
    return NULL;
}

size_t ngrams_vocabulary_size(const ikki_ngrams *ngrams) { return state_at(ngrams, 0)->size; }

void ngrams_prefetch(const ikki_ngrams *ngrams, uint32_t place, int32_t piece) {
    __builtin_prefetch(state_at(ngrams, 0)->entries + piece);
    for (State *state; place; place = state->back_off.leads_to) {
        state = state_at(ngrams, place);
        __builtin_prefetch(state->entries + home(state, piece));
    }
}

double ngrams_step(const ikki_ngrams *ngrams, uint32_t *place, int32_t piece) {
    double score = 0;
    Entry *entry = NULL;
    for (uint32_t at = *place; at && !(entry = find(state_at(ngrams, at), piece));) {
        Arc back_off = state_at(ngrams, at)->back_off;
        score += back_off.score, at = back_off.leads_to;
    }
    if (!entry) entry = state_at(ngrams, 0)->entries + piece;
    __builtin_prefetch(state_at(ngrams, *place = entry->arc.leads_to));
    return score + entry->arc.score;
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

// Returns the words that the states take, or 0 if they do not hold `arcs` in all.
static size_t place_states(ikki_tensor arc_counts, size_t arcs, size_t states, uint32_t *places) {
    uint64_t words = 0, earlier = 0;
    for (size_t n = 0; n < states; earlier += word_at(arc_counts, n++)) {
        places[n] = (uint32_t)words;
        words += STATE_WORDS + size_for(n, word_at(arc_counts, n)) * ENTRY_WORDS;
    }
    return earlier == arcs ? words : 0;
}

// False if a step could leave the arrays, or loop.
static bool lay_out(ikki_ngrams *ngrams, const ikki_tensor *stored, size_t states, const uint32_t *places) {
    for (size_t n = 0, arc = 0; n < states; n++) {
        State *state = state_at(ngrams, places[n]);
        uint32_t shorter = n ? word_at(stored[BACKS_OFF_TO], n) : 0, count = word_at(stored[ARC_COUNTS], n);
        if (n && shorter >= n) return false;
        state->back_off = (Arc){places[shorter], half_at(stored[BACK_OFF_SCORES], n)};
        state->size = (uint32_t)size_for(n, count);
        bool is_hashed = state->size > count;
        for (size_t i = 0; is_hashed && i < state->size; i++) state->entries[i].piece = EMPTY;
        for (size_t i = 0; i < count; i++, arc++) {
            int32_t piece = (int32_t)word_at(stored[PIECES], arc);
            uint32_t next = word_at(stored[LEADS_TO], arc);
            if (next >= states) return false;
            Entry *entry = is_hashed ? probe(state, piece) : state->entries + i;
            *entry = (Entry){piece, {places[next], half_at(stored[SCORES], arc)}};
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
    uint32_t *places = TAKE(&scratch, states, uint32_t);
    size_t size = places ? place_states(tensors[ARC_COUNTS], arcs, states, places) : 0;
    uint32_t *words = TAKE(&arena, size, uint32_t);
    ikki_status status = IKKI_NO_MEMORY;
    if (words && places) {
        *ngrams = (ikki_ngrams){words, arena};
        status = size && lay_out(ngrams, tensors, states, places) ? IKKI_OK : IKKI_BAD_TENSOR;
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

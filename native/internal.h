// What the engine's files share.
//
// States are rows of floats, one for each piece or frame, with the sentences of a batch end to end, so there
// is no padding mask. A row is filled with zeros up to a multiple of BLOCK floats, which is its stride.
#ifndef IKKI_INTERNAL_H
#define IKKI_INTERNAL_H

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "ikki.h"

enum { LANES = 16, BLOCK = 64, CACHE_LINE = 64 };
enum { QUERY_ROWS = 4 };   // queries that attend together
enum { LOGIT_ROWS = 24 };  // rows whose logits are held at once

#define IMPOSSIBLE (-1e30f)  // a logit that never wins, and is still finite
#define ANY_MARGIN 1e20f     // lets in every other logit

static inline size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }
static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t larger(size_t a, size_t b) { return a > b ? a : b; }

#define EACH_BIT(bit, mask) \
    for (uint64_t left = mask, bit; left && (bit = __builtin_ctzll(left), 1); left &= left - 1)

// arena.c: allocations that are freed together. After one fails, all give NULL, so one check serves many.

typedef struct {
    void *latest;
    bool failed;
} Arena;

void *arena_take(Arena *arena, size_t count, size_t size);  // aligned to a cache line, and not cleared
void arena_free(Arena *arena);
bool have_sizes(const ikki_tensor *tensors, const size_t *sizes, size_t count);  // and none is empty
#define TAKE(arena, count, type) ((type *)arena_take(arena, count, sizeof(type)))

// model.c: the weights.

typedef struct {
    size_t inputs, outputs;  // both rounded up to BLOCK
    // [outputs / LANES, inputs / 4, LANES, 4]: a dot-product instruction takes four inputs for each output.
    int8_t *weights;
    int32_t *totals;  // [outputs], the sum of each output's weights
    float *scales, *biases;
} Linear;

typedef struct {
    float *gains, *biases;
} Norm;

typedef struct {
    Norm self_norm, source_norm, feed_forward_norm;
    Linear query_key_value, self_output;
    Linear source_query, source_key_value, source_output;  // only in an autoregressive decoder
    float *before, *after;                                 // the neighbours' shares, if the model blends
    Linear widen, narrow;
} Layer;

typedef struct {
    Layer *layers;
    size_t depth;
    Norm norm;
} Stack;

typedef struct Kernel Kernel;

struct ikki_model {
    ikki_shape shape;
    size_t width, stride, head_width;
    const Kernel *kernel;
    int8_t *embeddings;  // [vocabulary, width]
    float *embedding_scales;
    float *sinusoids;  // [positions, width]
    float *rotations;  // [positions, head width / 2, 2], a cosine and a sine
    Stack encoder, decoder;
    Linear ordering, expand;
    Linear common, rare;     // with rare pieces, the last common output stands for their cluster
    int32_t *output_pieces;  // the common ones, then the rare
    int32_t *shortlists;  // [vocabulary, shortlist], rows of `rare`. Its last row then stands for all others
    int8_t *rare_rows;    // the weights of `rare` once more, [outputs, inputs], to draw a shortlist from
    Arena arena;
};

typedef int32_t Quad __attribute__((vector_size(16), aligned(4), may_alias));

// Transposes four rows of 32-bit words into four neighbouring lanes of `out`, which is [words, LANES].
static inline void transpose_four(const void *const rows[4], size_t words, void *out) {
    Quad *to = out;
    size_t i = 0;
    for (; i < words / 4; i++, to += LANES) {
        Quad a = ((const Quad *)rows[0])[i], b = ((const Quad *)rows[1])[i];
        Quad c = ((const Quad *)rows[2])[i], d = ((const Quad *)rows[3])[i];
        Quad ab = __builtin_shufflevector(a, b, 0, 4, 1, 5), cd = __builtin_shufflevector(c, d, 0, 4, 1, 5);
        to[0] = __builtin_shufflevector(ab, cd, 0, 1, 4, 5);
        to[LANES / 4] = __builtin_shufflevector(ab, cd, 2, 3, 6, 7);
        ab = __builtin_shufflevector(a, b, 2, 6, 3, 7), cd = __builtin_shufflevector(c, d, 2, 6, 3, 7);
        to[2 * LANES / 4] = __builtin_shufflevector(ab, cd, 0, 1, 4, 5);
        to[3 * LANES / 4] = __builtin_shufflevector(ab, cd, 2, 3, 6, 7);
    }
    for (i *= 4; i < words; i++, to += LANES / 4)
        for (size_t row = 0; row < 4; row++) memcpy((char *)to + 4 * row, (const char *)rows[row] + 4 * i, 4);
}

// Where an output's first four weights lie. Each next four are LANES words further on.
static inline int8_t *lane_of(const Linear *linear, size_t output) {
    return linear->weights + output / LANES * LANES * linear->inputs + output % LANES * 4;
}

// Fills `weights` and `totals`, which start as zeros, from [outputs, inputs]. False if a group is too large.
bool pack(Linear *linear, const int8_t *matrix, size_t outputs, size_t inputs);

// kernel.h: the arithmetic, compiled once for each instruction set.

// A value is (its byte - the zero point) · the scale. Each row has its own two, so no row affects another.
typedef struct {
    uint8_t *bytes;  // [rows, stride]
    int32_t *zero_points;
    float *scales;
} Quantised;

// What one sentence's queries attend to.
typedef struct {
    float *keys;  // [length / LANES, width, LANES], so that a vector holds one channel of many keys
    float *values;
    size_t value_stride, length;
} KeysValues;

// One head of one sentence, in training. All start as zeros.
typedef struct {
    float *queries, *keys, *values, *upstream, *result;  // [rows, head width]
    float *columns, *scores;                             // [head width, keys] and [queries, keys]
    float *absent;                                       // [keys], IMPOSSIBLE where a key is padding
} HeadBuffers;

struct Kernel {
    // `rectify` applies a ReLU first.
    void (*quantise)(const float *values, size_t rows, size_t stride, bool rectify, Quantised out);
    void (*multiply)(const Linear *linear, Quantised in, size_t rows, bool add, float *out);
    void (*normalise)(const ikki_model *model, const Norm *norm, const float *in, size_t rows, float *out);
    void (*blend)(const Layer *layer, const float *in, size_t rows, size_t stride, float *out);
    void (*rotate)(const ikki_model *model, size_t position, float *query_and_key);
    // `scratch` has room for QUERY_ROWS rows of scores.
    void (*attend)(const ikki_model *model, const float *queries, size_t rows, size_t query_stride,
                   const KeysValues *seen, float *scratch, float *out);
    // From a sentence's ordering keys, [rows, stride]: how many pieces are expected before each.
    void (*rank)(const float *keys, size_t rows, size_t stride, size_t key_width, float *ranks);
    // Writes the likeliest outputs, `most` at most, whose logits are within `margin` of the best, in falling
    // order. Returns how many: none, if the logits have overflowed. `log_total` is the softmax's divisor.
    // `outside` is one more logit, which counts in that and is no candidate.
    size_t (*top)(const float *logits, size_t outputs, float outside, size_t most, float margin,
                  ikki_candidate *out, float *log_total);
    void (*attend_batch)(const ikki_attention *job, const ikki_rows *gradients, HeadBuffers head);
};

extern const Kernel kernel_portable, kernel_avx2, kernel_avx_vnni, kernel_avx512_vnni, kernel_neon;
const Kernel *kernel_at(int32_t kernel);  // dispatch.c

// Keeps `list` in falling order of score, with the lower piece first in a tie, and `most` long at most.
static inline size_t insert_candidate(ikki_candidate *list, size_t count, size_t most, ikki_candidate new) {
    size_t at = count;
    for (; at > 0; at--) {
        ikki_candidate ahead = list[at - 1];
        if (ahead.score > new.score || (ahead.score == new.score &&ahead.piece < new.piece)) break;
        if (at < most) list[at] = ahead;
    }
    if (at < most) list[at] = new;
    return smaller(count + 1, most);
}

// transformer.c: the layers, over a few sentences at a time.

typedef struct {
    const ikki_model *model;
    ikki_sources sources;
    Arena arena;
    float *states, *normed;  // [rows, stride]
    float *wide;             // the output of a product
    Quantised quantised;     // the input of a product
    float *keys, *scores, *logits;
} Work;

// Takes buffers for `rows` rows, of which `span` at most attend to each other. The caller frees the arena.
Work begin_work(const ikki_model *model, ikki_sources sources, size_t rows, size_t span);
void embed(const ikki_model *model, int32_t piece, size_t position, float *state);
void quantise(Work *work, const float *values, size_t rows);
void quantise_normed(Work *work, const Norm *norm, size_t rows);
void project(Work *work, const Linear *linear, size_t rows);  // `quantised` to `wide`
void add_attention(Work *work, const Linear *output, size_t rows);
void add_feed_forward(Work *work, const Layer *layer, size_t rows, size_t rows_per_piece);
void run_unmasked(Work *work, const Stack *stack, size_t rows_per_piece);
void encode(Work *work);  // leaves the encoder's output in `normed` and `quantised`
// The logits of one row of `quantised`. Ask for the rows in order: they are worked out some at a time.
float *logits_of(Work *work, const Linear *projection, size_t row, size_t rows);

// The translations so far.
typedef struct {
    ikki_targets targets;
    size_t count, piece_count;
} Written;

ikki_status write_target(Written *written, const int32_t *pieces, size_t length, double confidence,
                         int32_t faults);

ikki_status check_sentences(const ikki_sources *sentences, size_t vocabulary_size, int32_t longest);

// softmax.c. It reads the decoder's output in `normed` and `quantised`, and writes [frames, IKKI_CANDIDATES].
ikki_status find_candidates(Work *work, const ikki_decoding *decoding, size_t frames,
                            ikki_candidate *candidates);

// ctc.c and autoregressive.c
ikki_status translate_ctc(const ikki_model *model, const ikki_decoding *decoding, ikki_sources sources,
                          Written *written);
ikki_status translate_autoregressive(const ikki_model *model, const ikki_decoding *decoding,
                                     ikki_sources sources, Written *written);

// lexicon.c

enum { PARTS = 3, RECENT = 6, SOURCE_LETTERS = 2048, REMEMBERED = 128 };
enum { KNOWN, COMPOUND, MADE_UP };

// The word that is being written.
typedef struct {
    int32_t whole, parts[PARTS];  // its node in the trie, and those of its last part if it is a compound
    int32_t length, standing;
    uint64_t copies;  // a bit for each source word that starts so
} Word;

typedef struct {
    float made_up, compounds, stutters;  // counts
    float whole;                         // what leaving everything out would cost
    float omitted, repeated;             // in nats
    // Lost negations, in nats. A narrow beam that gained by them would write a "not" at its first chance.
    float unnegated;
} Costs;

// In nats: from here on, a translation has the fault. In a short sentence, a share of the whole is enough.
#define OMISSION_LIMIT 5.0f
#define LEAST_OMISSION 1.0f
#define OMITTED_SHARE 0.3f
#define STUTTER_LIMIT 4.0f

static inline float left_out(Costs costs) { return costs.omitted + costs.unnegated; }

#define OMISSION_WEIGHT 0.25

// What the search takes from a path's score.
static inline double penalty(Costs costs) {
    return 6.0 * costs.made_up + 1.5 * costs.compounds + OMISSION_WEIGHT * costs.omitted +
           0.8 * costs.repeated;
}

// A translation so far.
typedef struct {
    Word word;
    uint64_t covered;  // a bit for each watched source piece that it has translated
    uint64_t tail;     // its last four characters, with the latest in the low 16 bits
    int32_t recent[RECENT];
    Costs costs;
} Reading;

// What a piece makes of a word, and what it adds to the costs.
typedef struct {
    Word before, after;
    float made_up, compounds;
} Spelt;

// What is known of one source sentence. Only its first 64 words, and 64 pieces with links, are watched.
typedef struct {
    const ikki_lexicon *lexicon;
    uint8_t letters[SOURCE_LETTERS];
    uint16_t word_starts[64];
    Word new_word;
    bool echoes;  // the source says something twice running, so the translation may too
    size_t watched_count;
    int32_t watched[64];
    float costs[64];
    uint8_t word_of[64];
    uint64_t twins[64];    // the same piece's earlier places
    uint64_t *translates;  // for each piece of the vocabulary, the watched ones that link to it
    // A hash table, since many paths write the same piece into the same word.
    int32_t spelt_pieces[REMEMBERED];
    Spelt spelt[REMEMBERED];
} Reader;

size_t lexicon_vocabulary_size(const ikki_lexicon *lexicon);
// These start to fetch what reading the piece will need.
void prefetch_source_piece(const ikki_lexicon *lexicon, int32_t piece);
void prefetch_target_piece(const ikki_lexicon *lexicon, int32_t piece);
Reader *new_reader(const ikki_lexicon *lexicon, Arena *arena);
Reading begin_reading(Reader *reader, const int32_t *source, size_t length);
// The most that a piece can take off what is left out. All other costs only rise.
float coverable(const Reader *reader, const Reading *reading, int32_t piece);
void read_piece(Reader *reader, Reading *reading, int32_t piece);
void end_reading(const Reader *reader, Reading *reading);
int32_t faults_of(Costs costs);

// search.c: from candidates to translations. A sentence has [frames, IKKI_CANDIDATES] of them: `frames`, and
// `frames_per_piece` more for each of its pieces.

// In nats: what the n-grams can overturn, and so how far behind the best the search must look.
static inline double ngram_reach(const ikki_decoding *decoding) { return 12 * decoding->ngram_weight; }
// A candidate further behind its frame's best is not tried.
static inline float search_margin(const ikki_decoding *decoding) {
    return decoding->lexicon ? (float)(ngram_reach(decoding) > 3 ? ngram_reach(decoding) : 3) : 4;
}
ikki_status search(const ikki_decoding *decoding, ikki_sources sources, const ikki_candidate *candidates,
                   size_t frames, size_t frames_per_piece, Written *written);

// ngrams.c

size_t ngrams_vocabulary_size(const ikki_ngrams *ngrams);
// Starts to fetch what that step may read.
void ngrams_prefetch(const ikki_ngrams *ngrams, uint32_t place, int32_t piece);
// The piece's log-probability. Moves `place` to the next state; 0 is the empty context.
double ngrams_step(const ikki_ngrams *ngrams, uint32_t *place, int32_t piece);

#endif

// ikki's int8 engine: piece ids in, piece ids and confidences out.
//
// The library has no global state, starts no threads and opens no files. A model never changes once it is
// open, so any number of threads may use it at once, and so may the child of a fork.
#ifndef IKKI_H
#define IKKI_H

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define IKKI_API __declspec(dllexport)
#else
#define IKKI_API __attribute__((visibility("default")))
#endif

enum { IKKI_START = 2, IKKI_END = 3, IKKI_BLANK = 4 };  // reserved pieces, as in ikki/text/pieces.py
enum { IKKI_MAX_POSITIONS = 512, IKKI_MAX_BEAM = 64, IKKI_CANDIDATES = 8, IKKI_LINKS = 16 };
// Without dot-product instructions, products are quickest added in 16 bits. A row of weights is therefore cut
// into runs of 16, and a run into two groups: places 0, 1, 4, 5, 8, 9, 12 and 13, and the rest. In a group,
// the positive weights may add up to 128 at most, and so may the negative ones, since 255 · 128 just fits.
enum { IKKI_RUN = 16, IKKI_GROUP_LIMIT = 128 };

typedef enum {
    IKKI_OK,
    IKKI_NO_MEMORY,
    IKKI_BAD_SHAPE,
    IKKI_BAD_TENSOR,
    IKKI_BAD_DECODING,
    IKKI_BAD_LENGTH,
    IKKI_BAD_PIECE,
    IKKI_NO_ROOM,
    IKKI_OVERFLOW,
    IKKI_KERNEL_UNSUPPORTED,
    IKKI_KERNEL_WRONG,
} ikki_status;

IKKI_API const char *ikki_explain(ikki_status status);

// Kernels are numbered from 0, the fastest first. Past the last, which runs anywhere, the name is NULL.
// All of them give the same results, bit for bit.
IKKI_API const char *ikki_kernel_name(int32_t kernel);
// Whether this processor has the kernel's instructions, and gets the right answer to a sample product.
IKKI_API ikki_status ikki_kernel_check(int32_t kernel);

typedef struct {
    const void *data;
    size_t bytes;
} ikki_tensor;

typedef struct {
    int32_t vocabulary_size, width, feed_forward_width, heads, encoder_layers, decoder_layers;
    int32_t rotary;            // rotary embeddings in place of sinusoidal ones
    int32_t blends;            // each state takes in its neighbours before the feed-forward block
    int32_t frames_per_piece;  // of a CTC model; 0 for an autoregressive one
    int32_t ordering_width;    // of the keys that reorder the source; 0 for none
    // The pieces that the model can write. The rare ones are the tail cluster of an adaptive softmax.
    int32_t common_pieces, rare_pieces;
    int32_t shortlist;  // rare pieces that each source piece lets a sentence write; with 0, it may write any
} ikki_shape;

typedef struct ikki_model ikki_model;

// Copies the tensors, which come in the order that model.c takes them.
IKKI_API ikki_status ikki_model_open(const ikki_shape *shape, const ikki_tensor *tensors, size_t count,
                                     int32_t kernel, ikki_model **model);
IKKI_API void ikki_model_close(ikki_model *model);

typedef struct ikki_ngrams ikki_ngrams;

// Copies the six arrays of ikki/corpus/ngrams.py, which come in that file's order.
IKKI_API ikki_status ikki_ngrams_open(const ikki_tensor *tensors, size_t count, ikki_ngrams **ngrams);
IKKI_API void ikki_ngrams_close(ikki_ngrams *ngrams);

typedef struct ikki_lexicon ikki_lexicon;

// Copies the ten arrays of ikki/corpus/lexicon.py, which come in that file's order.
IKKI_API ikki_status ikki_lexicon_open(const ikki_tensor *tensors, size_t count, ikki_lexicon **lexicon);
IKKI_API void ikki_lexicon_close(ikki_lexicon *lexicon);

typedef struct {
    int32_t beam;               // of an autoregressive model, or of the n-gram search
    double blank_penalty;       // taken from the blank's logit
    const ikki_ngrams *ngrams;  // with NULL, a CTC model writes each frame's best piece
    // A written piece adds its n-gram log-probability times the weight, and the bonus.
    double ngram_weight, piece_bonus;
    // With one, the n-gram search shuns the faults below, and tries a wider beam where it has made one.
    const ikki_lexicon *lexicon;
    // An autoregressive model writes this many more translations of each sentence, in falling order. It must
    // be under the beam. One that the search did not find is empty.
    int32_t runners_up;
} ikki_decoding;

// The sentences lie end to end in `pieces`, with no start or end token.
typedef struct {
    const int32_t *pieces, *lengths;
    size_t piece_count, count;
} ikki_sources;

enum { IKKI_MADE_UP = 1, IKKI_OMISSION = 2, IKKI_STUTTER = 4 };

// The caller's buffers, filled in the same way. All but `pieces` need a place for each translation.
typedef struct {
    int32_t *pieces, *lengths;
    double *confidences;  // the geometric mean of the probabilities of a translation's pieces
    int32_t *faults;      // as a sum of those bits. Only a search with a lexicon finds any
    size_t room;          // in `pieces`
} ikki_targets;

// A translation depends on nothing else in the batch. A source of n pieces gives at most
// frames_per_piece · (n + 1), or 3n + 20 from an autoregressive model, which is stopped there.
IKKI_API ikki_status ikki_translate(const ikki_model *model, const ikki_decoding *decoding,
                                    const ikki_sources *sources, const ikki_targets *targets);

typedef struct {
    int32_t piece;
    float score;  // a log-probability
} ikki_candidate;

// The CTC search alone, for a network that ran elsewhere. `candidates` is [sentences, frames,
// IKKI_CANDIDATES], with each frame's likeliest first. A sentence gives at most `frames` pieces.
IKKI_API ikki_status ikki_search(const ikki_decoding *decoding, const ikki_sources *sources,
                                 const ikki_candidate *candidates, size_t frames,
                                 const ikki_targets *targets);

// For each of any model's translations: its faults, and what the search would take from its score.
IKKI_API ikki_status ikki_review(const ikki_lexicon *lexicon, const ikki_sources *sources,
                                 const ikki_sources *targets, int32_t *faults, double *costs);

typedef struct ikki_tokenizer ikki_tokenizer;

enum { IKKI_SLOTS = 32, IKKI_MAX_TEXT = 1024 };

// Copies the spellings of a BPE model's text pieces: in order, in UTF-8, and each ended by a NUL. The pieces
// of the 256 bytes come just before those. `slots` has the piece of each slot, by its character.
IKKI_API ikki_status ikki_tokenizer_open(const uint8_t *spellings, size_t bytes, int32_t first_text_piece,
                                         const int32_t *slots, ikki_tokenizer **tokenizer);
IKKI_API void ikki_tokenizer_close(ikki_tokenizer *tokenizer);
// Returns how many pieces it wrote, `bytes` + 1 at most; or -1, if `bytes` is over IKKI_MAX_TEXT.
IKKI_API int32_t ikki_encode(const ikki_tokenizer *tokenizer, const uint8_t *text, size_t bytes,
                             int32_t *pieces);

// [sentences, rows, heads · head width], which may be part of a tensor with longer rows.
typedef struct {
    void *data;
    size_t stride;  // from row to row, in values
} ikki_rows;

typedef struct {
    ikki_rows queries, keys, values, mixed;
    size_t sentences, heads, query_count, key_count, head_width;
    float *weights;          // [sentences, heads, queries, keys rounded up to 16], the softmax
    const uint8_t *mask;     // [sentences, keys], 0 on padding. With NULL, attention is causal
    const float *rotations;  // [rows, head width / 2, 2], a cosine and a sine; or NULL
    size_t rotation_stride;  // from sentence to sentence, which is 0 if they share them
    int32_t bf16;            // whether rows hold bfloat16, and not float32
} ikki_attention;

// Attention for training. With no `gradients`, it writes `mixed` and `weights`. Otherwise `mixed` holds its
// own gradient, and it writes three: those of the queries, the keys and the values. The caller has checked
// the kernel, and vouches for the sizes.
IKKI_API ikki_status ikki_attend(int32_t kernel, const ikki_attention *job, const ikki_rows *gradients);

#endif

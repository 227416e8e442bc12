// The engine's own checks, for where Python cannot go: under the sanitisers, on Arm, and with emulated VNNI.
// Prints the kernels that it ran, and a digest of their translations, which is the same on every processor.
#include <stdio.h>
#include <stdlib.h>

#include "../../native/internal.h"

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static void fail(const char *condition, int line) {
    fprintf(stderr, "line %d: %s\n", line, condition);
    exit(1);
}

static uint32_t seed = 1, digest;
static int draw(int below) { return (int)(((seed = seed * 1664525 + 1013904223) >> 8) % (uint32_t)below); }
static float uniform(float low, float high) { return low + (high - low) * (float)draw(1000) / 1000; }

// Each tensor has an allocation of its exact size, so that the address sanitiser sees any stray read.
static ikki_tensor tensors[256];
static size_t tensor_count;

static void *add(size_t bytes) {
    void *data = calloc(bytes, 1);
    tensors[tensor_count++] = (ikki_tensor){data, bytes};
    return data;
}

static void clear(void) {
    while (tensor_count) free((void *)tensors[--tensor_count].data);
}

static void add_floats(int count, float low, float high) {
    float *values = add(count * sizeof(float));
    for (int i = 0; i < count; i++) values[i] = uniform(low, high);
}

static void add_matrix(int rows, int columns, float scale) {
    int8_t *weights = add((size_t)rows * columns);
    for (int i = 0; i < rows * columns; i++) weights[i] = (int8_t)(draw(33) - 16);
    add_floats(rows, scale / 2, scale);
}

static void add_linear(int rows, int columns) {
    add_matrix(rows, columns, 0.2f / sqrtf((float)columns));
    add_floats(rows, -0.1f, 0.1f);
}

static void add_norm(int width) { add_floats(width, 0.8f, 1.2f), add_floats(width, -0.1f, 0.1f); }

static void add_stack(ikki_shape s, int depth, bool attends_to_source) {
    int w = s.width;
    for (int layer = 0; layer < depth; layer++) {
        add_norm(w), add_linear(3 * w, w), add_linear(w, w);
        if (attends_to_source) add_norm(w), add_linear(w, w), add_linear(2 * w, w), add_linear(w, w);
        add_norm(w);
        if (s.blends) add_floats(w, -0.3f, 0.3f), add_floats(w, -0.3f, 0.3f);
        add_linear(s.feed_forward_width, w), add_linear(w, s.feed_forward_width);
    }
    add_norm(w);
}

static void add_model(ikki_shape s) {
    add_matrix(s.vocabulary_size, s.width, 0.2f);
    add_stack(s, s.encoder_layers, false);
    if (s.ordering_width) add_linear(2 * s.ordering_width, s.width);
    if (s.frames_per_piece) add_linear(s.frames_per_piece * s.width, s.width);
    add_stack(s, s.decoder_layers, !s.frames_per_piece);
    add_linear(s.common_pieces + (s.rare_pieces > 0), s.width);
    float *biases = (float *)tensors[tensor_count - 1].data;  // make rare pieces, and ends, likely
    biases[!s.frames_per_piece ? IKKI_END : s.rare_pieces ? s.common_pieces : 0] += 2;
    if (s.rare_pieces) add_linear(s.rare_pieces + (s.shortlist > 0), s.width);
    int32_t *rows = s.shortlist ? add(4 * s.vocabulary_size * s.shortlist) : NULL;
    for (int i = 0; i < s.vocabulary_size * s.shortlist; i++) rows[i] = draw(s.rare_pieces + 1);
    int32_t *pieces = add((s.common_pieces + s.rare_pieces) * sizeof(int32_t));
    for (int i = 0; i < s.common_pieces + s.rare_pieces; i++)
        pieces[i] = i + (s.frames_per_piece ? IKKI_BLANK : 0);
}

enum { VOCABULARY = 150, STATES = 20, STATE_ARCS = 5, ARCS = VOCABULARY + (STATES - 1) * STATE_ARCS };

static void add_ngrams(void) {
    int32_t *pieces = add(4 * ARCS);
    uint16_t *scores = add(2 * ARCS);
    int32_t *leads_to = add(4 * ARCS), *counts = add(4 * STATES);
    uint16_t *back_off_scores = add(2 * STATES);
    int32_t *backs_off_to = add(4 * STATES);
    for (int arc = 0; arc < ARCS; arc++) {
        pieces[arc] = arc < VOCABULARY ? arc : (arc - VOCABULARY) % STATE_ARCS * 30 + draw(30);
        scores[arc] = (uint16_t)(0xb800 + draw(0x1000));  // from -0.5 to -8
        leads_to[arc] = draw(STATES);
    }
    for (int state = 0; state < STATES; state++) {
        counts[state] = state ? STATE_ARCS : VOCABULARY;
        back_off_scores[state] = (uint16_t)(0xb000 + draw(0x1000));
        backs_off_to[state] = state ? draw(state) : 0;
    }
}

enum { NODES = 40, SPELLING = 3 };

static void add_lexicon(void) {
    int32_t *spelling_ends = add(4 * VOCABULARY), *links = add(4 * VOCABULARY * IKKI_LINKS);
    add_floats(VOCABULARY, 0, 6), add_floats(VOCABULARY, 0, 6);
    uint8_t *spellings = add(VOCABULARY * SPELLING);
    int32_t *child_ends = add(4 * NODES);
    uint8_t *letters = add(NODES), *roles = add(NODES);
    uint16_t *edges = add(16 * VOCABULARY);
    add_floats(VOCABULARY, 0, 6);
    for (int i = 0; i < 8 * VOCABULARY; i++) edges[i] = (uint16_t)draw(4);
    for (int piece = 0; piece < VOCABULARY; piece++) spelling_ends[piece] = (piece + 1) * SPELLING;
    for (int i = 0; i < VOCABULARY * IKKI_LINKS; i++) links[i] = draw(8) ? draw(VOCABULARY) : 0;
    for (int i = 0; i < VOCABULARY * SPELLING; i++) spellings[i] = (uint8_t) " abc"[draw(4)];
    for (int node = 0; node < NODES; node++) {  // each has three children, while there are any
        child_ends[node] = 3 * node + 4 < NODES ? 3 * node + 4 : NODES;
        letters[node] = (uint8_t) "abc"[node % 3], roles[node] = (uint8_t)draw(8);
    }
}

enum { SENTENCES = 7, ROOM = 4096 };

typedef struct {
    int32_t pieces[ROOM], lengths[SENTENCES], faults[SENTENCES];
    double confidences[SENTENCES];
} Result;

static ikki_status run(const ikki_model *model, ikki_decoding decoding, ikki_sources sources, size_t room,
                       Result *result) {
    memset(result, 0, sizeof *result);
    ikki_targets targets = {result->pieces, result->lengths, result->confidences, result->faults, room};
    return ikki_translate(model, &decoding, &sources, &targets);
}

static ikki_model *open_model(ikki_shape shape, int kernel) {
    ikki_model *model;
    REQUIRE(ikki_model_open(&shape, tensors, tensor_count, kernel, &model) == IKKI_OK);
    return model;
}

// Every kernel gives the same bits, and a sentence gives the same alone as in a batch.
static void check_translations(ikki_shape shape, ikki_decoding decoding, int32_t longest) {
    int32_t pieces[ROOM], lengths[SENTENCES] = {3, 0, 15, 16, longest, 1, 33};
    ikki_sources sources = {pieces, lengths, 0, SENTENCES};
    for (int i = 0; i < SENTENCES; i++) sources.piece_count += lengths[i];
    for (size_t i = 0; i < sources.piece_count; i++) pieces[i] = draw(VOCABULARY);
    add_model(shape);
    Result first, again;
    for (int kernel = 0, ran = 0; ikki_kernel_name(kernel); kernel++) {
        if (ikki_kernel_check(kernel)) continue;
        ikki_model *model = open_model(shape, kernel);
        REQUIRE(run(model, decoding, sources, ROOM, ran ? &again : &first) == IKKI_OK);
        if (ran++) REQUIRE(!memcmp(&first, &again, sizeof first));
        for (int i = 0, read = 0, written = 0; ran == 1 && i < SENTENCES;
             read += lengths[i], written += first.lengths[i++]) {
            ikki_sources alone = {pieces + read, lengths + i, lengths[i], 1};
            REQUIRE(run(model, decoding, alone, first.lengths[i], &again) == IKKI_OK);
            REQUIRE(again.lengths[0] == first.lengths[i] && again.confidences[0] == first.confidences[i]);
            REQUIRE(!memcmp(again.pieces, first.pieces + written, first.lengths[i] * sizeof(int32_t)));
        }
        ikki_model_close(model);
    }
    REQUIRE(first.lengths[2] > 0 && first.confidences[2] > 0);
    for (int i = 0; i < ROOM; i++) digest = digest * 31 + first.pieces[i];
    clear();
}

// The integer sums, against plain loops. Whole groups lie at their limit, where 16 bits only just hold them.
static void check_product(const Kernel *kernel, size_t rows, size_t inputs, size_t outputs) {
    Arena arena = {0};
    Linear linear = {inputs,
                     outputs,
                     TAKE(&arena, inputs * outputs, int8_t),
                     TAKE(&arena, outputs, int32_t),
                     TAKE(&arena, outputs, float),
                     TAKE(&arena, outputs, float)};
    Quantised quantised = {TAKE(&arena, rows * inputs, uint8_t), TAKE(&arena, rows, int32_t),
                           TAKE(&arena, rows, float)};
    int8_t *matrix = TAKE(&arena, inputs * outputs, int8_t);
    float *in = TAKE(&arena, rows * inputs, float), *out = TAKE(&arena, rows * outputs, float);
    for (size_t o = 0; o < outputs; o++) {
        linear.totals[o] = 0, linear.scales[o] = 1, linear.biases[o] = 0;
        for (size_t i = 0; i < inputs; i++) {
            int spiked = i % IKKI_RUN == o % IKKI_RUN ? (o % 8 < 4 ? 127 : -128) : 0;
            matrix[o * inputs + i] = (int8_t)(o % 4 == 0   ? 16
                                              : o % 4 == 1 ? -16
                                              : o % 4 == 2 ? spiked
                                                           : draw(33) - 16);
        }
    }
    for (size_t i = 0; i < rows * inputs; i++)
        in[i] = (float)((i % inputs == 0 ? 0 : i % inputs < 40 ? 254 : draw(255)) - (int)(i / inputs) * 30);
    REQUIRE(pack(&linear, matrix, outputs, inputs));
    kernel->quantise(in, rows, inputs, false, quantised);
    kernel->multiply(&linear, quantised, rows, false, out);
    for (size_t at = 0; at < rows * outputs; at++) {
        int32_t sum = 0;
        for (size_t i = 0; i < inputs; i++)
            sum += (int32_t)in[at / outputs * inputs + i] * matrix[at % outputs * inputs + i];
        REQUIRE(out[at] == (float)sum);
    }
    arena_free(&arena);
}

static void check_refusals(ikki_shape shape, ikki_decoding decoding, int kernel) {
    ikki_model *model;
    add_model(shape);
    for (size_t i = 0; i < tensor_count; i++) {
        REQUIRE(ikki_model_open(&shape, tensors, i, kernel, &model) == IKKI_BAD_TENSOR && !model);
        tensors[i].bytes--;
        REQUIRE(ikki_model_open(&shape, tensors, tensor_count, kernel, &model) == IKKI_BAD_TENSOR);
        tensors[i].bytes++;
    }
    for (size_t field = 0; field < sizeof shape / sizeof(int32_t); field++)
        for (int n = 0; n < 2; n++) {
            ikki_shape wrong = shape;
            int32_t value = n ? INT32_MAX : -1;
            memcpy((char *)&wrong + field * sizeof value, &value, sizeof value);
            if (wrong.rotary == shape.rotary && wrong.blends == shape.blends)
                REQUIRE(ikki_model_open(&wrong, tensors, tensor_count, kernel, &model) == IKKI_BAD_SHAPE);
        }
    REQUIRE(ikki_model_open(&shape, tensors, tensor_count, -1, &model) == IKKI_KERNEL_UNSUPPORTED);

    Result result;
    int32_t pieces[IKKI_MAX_POSITIONS] = {0}, length = 9;
    ikki_sources sources = {pieces, &length, 9, 1};
    model = open_model(shape, kernel);
    REQUIRE(run(model, decoding, sources, 0, &result) == IKKI_NO_ROOM);
    REQUIRE(run(model, (ikki_decoding){.beam = 0}, sources, ROOM, &result) == IKKI_BAD_DECODING);
    REQUIRE(run(model, (ikki_decoding){.beam = 65}, sources, ROOM, &result) == IKKI_BAD_DECODING);
    REQUIRE(run(model, (ikki_decoding){.beam = 1, .blank_penalty = NAN}, sources, ROOM, &result) ==
            IKKI_BAD_DECODING);
    for (int n = -1; n < 3; n += 3)
        REQUIRE(run(model, (ikki_decoding){.beam = 2, .runners_up = n}, sources, ROOM, &result) ==
                IKKI_BAD_DECODING);
    ikki_status several =
        run(model, (ikki_decoding){.beam = SENTENCES, .runners_up = SENTENCES - 1}, sources, ROOM, &result);
    REQUIRE(several == (shape.frames_per_piece ? IKKI_BAD_DECODING : IKKI_OK));
    for (int i = 1; i < SENTENCES; i++) REQUIRE(result.confidences[i] <= result.confidences[i - 1]);
    for (int n = 0; n < 2; n++) {
        pieces[8] = n ? VOCABULARY : -1;
        REQUIRE(run(model, decoding, sources, ROOM, &result) == IKKI_BAD_PIECE);
    }
    pieces[8] = 0;
    for (int n = 0; n < 3; n++) {
        length = n == 0 ? -1 : n == 1 ? 10 : IKKI_MAX_POSITIONS;
        ikki_sources wrong = {pieces, &length, n == 2 ? IKKI_MAX_POSITIONS : 9, 1};
        REQUIRE(run(model, decoding, wrong, ROOM, &result) == IKKI_BAD_LENGTH);
    }
    ikki_model_close(model);

    // Damaged values are refused, or else they run without harm.
    length = 9;
    for (int round = 0; round < 200; round++) {
        ikki_tensor tensor = tensors[draw((int)tensor_count)];
        uint32_t *word = (uint32_t *)tensor.data + draw((int)tensor.bytes / 4), was = *word;
        const uint32_t harmful[] = {0x7f7fffff, 0xff7fffff, 0x7fc00000, 0x7f800000,
                                    0x7f7f7f7f, 0x80808080, 0x60000000};
        *word = harmful[draw(sizeof harmful / sizeof *harmful)];
        if (!ikki_model_open(&shape, tensors, tensor_count, kernel, &model)) {
            ikki_status status = run(model, decoding, sources, ROOM, &result);
            REQUIRE(status == IKKI_OK || status == IKKI_OVERFLOW);
            ikki_model_close(model);
        }
        *word = was;
    }
    clear();
}

static void check_damaged_ngrams(void) {
    enum { FRAMES = 12 };
    Result result;
    ikki_targets targets = {result.pieces, result.lengths, result.confidences, result.faults, FRAMES};
    ikki_candidate candidates[FRAMES * IKKI_CANDIDATES];
    ikki_sources source = {(int32_t[]){7, 8}, (int32_t[]){2}, 2, 1};
    add_ngrams();
    for (int round = 0; round < 500; round++) {
        ikki_tensor tensor = tensors[draw((int)tensor_count)];
        int32_t *word = (int32_t *)tensor.data + draw((int)tensor.bytes / 4), was = *word;
        *word = draw(2) ? draw(40) - 10 : draw(2) ? INT32_MAX : INT32_MIN;
        for (int i = 0; i < FRAMES * IKKI_CANDIDATES; i++)
            candidates[i] = (ikki_candidate){draw(VOCABULARY), draw(50) ? -uniform(0, 5) : NAN};
        ikki_ngrams *ngrams;
        if (!ikki_ngrams_open(tensors, tensor_count, &ngrams)) {
            ikki_decoding decoding = {1 + draw(IKKI_MAX_BEAM), 0, ngrams, 0.3, 1, NULL, 0};
            REQUIRE(ikki_search(&decoding, &source, candidates, FRAMES, &targets) == IKKI_OK);
            candidates[5].piece = VOCABULARY;
            REQUIRE(ikki_search(&decoding, &source, candidates, FRAMES, &targets) == IKKI_BAD_PIECE);
            ikki_ngrams_close(ngrams);
        }
        *word = was;
    }
    clear();
}

// Long sources too, which have more words and letters than a reader watches.
static void check_damaged_lexicon(const ikki_ngrams *ngrams) {
    enum { FRAMES = 12, LONGEST = 900 };
    Result result;
    ikki_targets targets = {result.pieces, result.lengths, result.confidences, result.faults, FRAMES};
    ikki_candidate candidates[FRAMES * IKKI_CANDIDATES];
    int32_t pieces[LONGEST], opened = 0;
    add_lexicon();
    for (int round = 0; round < 200; round++) {
        ikki_tensor tensor = tensors[draw((int)tensor_count)];
        int32_t *word = (int32_t *)tensor.data + draw((int)tensor.bytes / 4), was = *word;
        *word = draw(2) ? draw(40) - 10 : draw(2) ? INT32_MAX : INT32_MIN;
        int32_t length = draw(10) ? draw(20) : LONGEST, faults;
        for (int i = 0; i < length; i++) pieces[i] = draw(VOCABULARY);
        for (int i = 0; i < FRAMES * IKKI_CANDIDATES; i++)
            candidates[i] = (ikki_candidate){draw(VOCABULARY), -uniform(0, 5)};
        ikki_sources source = {pieces, &length, (size_t)length, 1};
        ikki_lexicon *lexicon;
        if (!ikki_lexicon_open(tensors, tensor_count, &lexicon)) {
            ikki_decoding decoding = {4, 0, ngrams, 0.3, 1, lexicon, 0};
            double cost;
            REQUIRE(ikki_search(&decoding, &source, candidates, FRAMES, &targets) == IKKI_OK);
            ikki_sources written = {result.pieces, result.lengths, (size_t)result.lengths[0], 1};
            REQUIRE(ikki_review(lexicon, &source, &written, &faults, &cost) == IKKI_OK);
            REQUIRE(faults == result.faults[0]);
            REQUIRE(ikki_review(lexicon, &source, &source, &faults, &cost) == IKKI_OK);
            REQUIRE(!(faults & IKKI_MADE_UP) || length == LONGEST);  // a copy's words are the source's
            ikki_lexicon_close(lexicon);
            opened++;
        }
        *word = was;
    }
    REQUIRE(opened > 20 && opened < 200);
    clear();
}

// Any bytes at all, in buffers of the exact sizes that ikki.h asks for.
static void check_tokenizer(void) {
    static const uint8_t spellings[] = " a\0aa\0\0a\0\xef\xb7\0aa\0 aaa\0unended",
                         bytes[] = "aaa  .\xef\xb7\x90\xa0";
    int32_t slots[IKKI_SLOTS] = {0}, pieces[7];
    ikki_tokenizer *tokenizer;
    REQUIRE(ikki_tokenizer_open(spellings, sizeof spellings - 1, 5, slots, &tokenizer) == IKKI_BAD_TENSOR);
    REQUIRE(ikki_tokenizer_open(spellings, sizeof spellings - 1, 300, slots, &tokenizer) == IKKI_OK);
    REQUIRE(ikki_encode(tokenizer, (const uint8_t *)"aaa ab", 6, pieces) == 3);
    REQUIRE(pieces[0] == 306 && pieces[1] == 300 && pieces[2] == 300 - 256 + 'b');
    for (int round = 0; round < 300; round++) {
        size_t length = round < 9 ? IKKI_MAX_TEXT + 1 - round / 3 : 1 + draw(40);
        uint8_t *text = add(length);
        for (size_t i = 0; i < length; i++)
            text[i] = round % 3 == 0   ? bytes[draw(sizeof bytes)]
                      : round % 3 == 1 ? 'b'
                                       : "\xef\xb7\xa0"[i % 3];
        int32_t count = ikki_encode(tokenizer, text, length, add(4 * (length + 1)));
        REQUIRE((count < 0) == (length > IKKI_MAX_TEXT));
        clear();
    }
    ikki_tokenizer_close(tokenizer);
}

static ikki_rows add_rows(size_t rows, size_t width, bool bf16) {
    ikki_rows made = {add(rows * width * (bf16 ? 2 : 4)), width};
    for (size_t i = 0; i < rows * width; i++)
        if (bf16)
            ((uint16_t *)made.data)[i] = (uint16_t)(0x3e00 + draw(0x200) + (draw(2) << 15));
        else
            ((float *)made.data)[i] = uniform(-2, 2);
    return made;
}

// Python compares attention with torch's. Here it must stay in its buffers, and match the portable kernel's.
static void check_attention(int kernel, size_t queries, size_t keys, size_t head_width, bool bf16) {
    size_t width = 2 * head_width, counts[] = {queries, keys, keys, queries};
    ikki_attention job = {.sentences = 1, .heads = 2, queries, keys, head_width, .bf16 = bf16};
    job.queries = add_rows(queries, width, bf16), job.keys = add_rows(keys, width, bf16);
    job.values = add_rows(keys, width, bf16);
    job.weights = add(2 * queries * round_up(keys, LANES) * sizeof(float));
    if (queries == keys)
        job.rotations = add_rows(keys, head_width, false).data;
    else
        job.mask = memset(add(keys), 1, keys - 1);
    int portable = kernel;
    while (ikki_kernel_name(portable + 1)) portable++;
    ikki_rows written[2][4];
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < 4; i++) written[turn][i] = add_rows(counts[i], width, bf16);
        job.mixed = written[turn][3];
        REQUIRE(ikki_attend(turn ? portable : kernel, &job, NULL) == IKKI_OK);
        REQUIRE(ikki_attend(turn ? portable : kernel, &job, written[turn]) == IKKI_OK);
    }
    for (int i = 0; i < 4; i++)
        REQUIRE(!memcmp(written[0][i].data, written[1][i].data, counts[i] * width * (bf16 ? 2 : 4)));
    job.key_count = 0;
    REQUIRE(ikki_attend(kernel, &job, NULL) == IKKI_BAD_LENGTH);
    clear();
}

int main(void) {
    ikki_ngrams *ngrams;
    add_ngrams();
    REQUIRE(ikki_ngrams_open(tensors, tensor_count, &ngrams) == IKKI_OK);
    clear();
    ikki_decoding greedy = {.beam = 1, .blank_penalty = 0.5}, searching = {4, 0, ngrams, 0.3, 2, NULL, 0};
    // Vocabulary, width, feed-forward, heads, layers (two), rotary, blends, frames, ordering, common, rare,
    // shortlist.
    ikki_shape light = {VOCABULARY, 64, 128, 2, 2, 1, 0, 1, 2, 0, 63, 70, 0};
    ikki_shape odd = {VOCABULARY, 18, 7, 3, 1, 1, 1, 1, 3, 16, 1, 2, 1};
    ikki_shape looped = {VOCABULARY, 48, 70, 2, 1, 2, 0, 0, 0, 0, 130, 0, 0};
    ikki_shape tiny = {VOCABULARY, 6, 9, 1, 1, 1, 1, 0, 0, 0, 5, 0, 0};
    check_translations(light, greedy, 70);
    check_translations(light, searching, 40);
    light.shortlist = 4;
    check_translations(light, searching, 40);
    check_translations(odd, searching, 20);
    check_translations((ikki_shape){VOCABULARY, 6, 9, 1, 0, 1, 1, 1, 1, 0, 9, 9, 3}, searching,
                       IKKI_MAX_POSITIONS - 1);
    check_translations((ikki_shape){VOCABULARY, 96, 50, 4, 0, 0, 1, 0, 1, 64, 30, 0, 0}, greedy, 20);
    check_translations(looped, greedy, 20);
    check_translations(looped, (ikki_decoding){.beam = 3}, 5);
    check_translations(tiny, greedy, IKKI_MAX_POSITIONS - 1);
    check_translations(tiny, (ikki_decoding){.beam = IKKI_MAX_BEAM}, 5);
    check_damaged_ngrams();
    check_damaged_lexicon(ngrams);

    int fastest = 0;
    while (ikki_kernel_check(fastest)) fastest++;
    check_refusals(odd, searching, fastest);
    check_refusals(tiny, (ikki_decoding){.beam = 2}, fastest);
    ikki_ngrams_close(ngrams);

    for (int kernel = 0; ikki_kernel_name(kernel); kernel++) {
        REQUIRE(ikki_kernel_check(kernel) != IKKI_KERNEL_WRONG);
        if (ikki_kernel_check(kernel)) continue;
        for (size_t rows = 1; rows <= 9; rows++)
            check_product(kernel_at(kernel), rows, BLOCK * (1 + rows % 3), 2 * BLOCK);
        for (int bf16 = 0; bf16 < 2; bf16++) {
            check_attention(kernel, 17, 17, 22, bf16);
            check_attention(kernel, 6, 3, 16, bf16);
            check_attention(kernel, 1, 33, 2, bf16);
        }
        printf("%s ", ikki_kernel_name(kernel));
    }
    check_tokenizer();
    printf("%08x\n", digest);
}

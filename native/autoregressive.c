// The autoregressive student: beam search, of which greedy decoding is a beam of one.
//
// The hypotheses of several sentences step together, a row each, so that they share each pass over the
// weights. The rules are CTranslate2's defaults: no translation is empty, a sentence is done once `beam`
// hypotheses have ended, and the best mean log-probability wins.
#include "internal.h"

typedef struct {
    float score;
    int32_t *pieces;
    KeysValues *past;  // for each layer
} Hypothesis;

typedef struct {
    float score;  // the mean log-probability
    int32_t *pieces;
    size_t length;
} Ended;

typedef struct {
    KeysValues *source;  // for each layer
    size_t limit;        // of a translation's length
    Hypothesis *hypotheses;
    size_t alive, ended;  // those alive come first, and the rest lend their buffers
    Ended *best;          // in falling order
    size_t wanted;        // of those
} Beam;

static size_t output_limit(size_t source_length) {
    return smaller(3 * source_length + 20, IKKI_MAX_POSITIONS - 1);
}

static KeysValues *take_caches(Work *work, size_t positions) {
    const ikki_model *model = work->model;
    KeysValues *caches = TAKE(&work->arena, model->decoder.depth, KeysValues);
    for (size_t i = 0; caches && i < model->decoder.depth; i++) {
        float *keys = TAKE(&work->arena, round_up(positions, LANES) * model->width, float);
        float *values = TAKE(&work->arena, positions * model->width + LANES, float);
        caches[i] = (KeysValues){keys, values, model->width, 0};
    }
    return caches;
}

static Beam begin_beam(Work *work, size_t source_length, size_t size, size_t wanted) {
    Beam beam = {.limit = output_limit(source_length), .alive = 1, .wanted = wanted};
    beam.source = take_caches(work, source_length + 1);
    beam.best = TAKE(&work->arena, wanted, Ended);
    for (size_t i = 0; beam.best && i < wanted; i++)
        beam.best[i] = (Ended){-INFINITY, TAKE(&work->arena, beam.limit, int32_t), 0};
    beam.hypotheses = TAKE(&work->arena, size, Hypothesis);
    for (size_t i = 0; beam.hypotheses && i < size; i++) {
        int32_t *pieces = TAKE(&work->arena, beam.limit, int32_t);
        beam.hypotheses[i] = (Hypothesis){0, pieces, take_caches(work, beam.limit)};
    }
    return beam;
}

static void remember(const ikki_model *model, const float *key_and_value, KeysValues *cache) {
    size_t width = model->width, lane = cache->length % LANES;
    float *block = cache->keys + (cache->length - lane) * width;
    if (!lane) memset(block, 0, LANES * width * sizeof(float));
    for (size_t i = 0; i < width; i++) block[i * LANES + lane] = key_and_value[i];
    float *value = cache->values + cache->length++ * model->width;
    memcpy(value, key_and_value + model->width, model->width * sizeof(float));
}

static void remember_sources(Work *work, Beam *beams) {
    const ikki_model *model = work->model;
    for (size_t i = 0; i < model->decoder.depth; i++) {
        const Linear *key_value = &model->decoder.layers[i].source_key_value;
        project(work, key_value, work->sources.piece_count + work->sources.count);
        const float *row = work->wide;
        for (size_t sentence = 0; sentence < work->sources.count; sentence++)
            for (int32_t n = 0; n <= work->sources.lengths[sentence]; n++, row += key_value->outputs)
                remember(model, row, beams[sentence].source + i);
    }
}

// What one row of a step reads.
typedef struct {
    KeysValues *past, *source;
} Row;

// Leaves the decoder's output in `quantised`.
static void decode(Work *work, const Row *caches, size_t rows, size_t position) {
    const ikki_model *model = work->model;
    const Kernel *kernel = model->kernel;
    for (size_t i = 0; i < model->decoder.depth; i++) {
        const Layer *layer = model->decoder.layers + i;
        quantise_normed(work, &layer->self_norm, rows);
        project(work, &layer->query_key_value, rows);
        for (size_t row = 0; row < rows; row++) {
            float *query = work->wide + row * layer->query_key_value.outputs;
            if (model->shape.rotary) kernel->rotate(model, position, query);
            remember(model, query + model->width, caches[row].past + i);
            kernel->attend(model, query, 1, 0, caches[row].past + i, work->scores,
                           work->normed + row * model->stride);
        }
        add_attention(work, &layer->self_output, rows);

        quantise_normed(work, &layer->source_norm, rows);
        project(work, &layer->source_query, rows);
        for (size_t row = 0; row < rows; row++)
            kernel->attend(model, work->wide + row * model->stride, 1, 0, caches[row].source + i,
                           work->scores, work->normed + row * model->stride);
        add_attention(work, &layer->source_output, rows);
        add_feed_forward(work, layer, rows, 1);
    }
    quantise_normed(work, &model->decoder.norm, rows);
}

static void copy_hypothesis(const ikki_model *model, const Hypothesis *from, size_t length, Hypothesis *to) {
    memcpy(to->pieces, from->pieces, length * sizeof(int32_t));
    for (size_t i = 0; i < model->decoder.depth; i++) {
        size_t positions = to->past[i].length = from->past[i].length;
        memcpy(to->past[i].keys, from->past[i].keys,
               round_up(positions, LANES) * model->width * sizeof(float));
        memcpy(to->past[i].values, from->past[i].values, positions * model->width * sizeof(float));
    }
}

static void end_hypothesis(Beam *beam, const Hypothesis *parent, size_t length, int32_t piece, float score) {
    Ended *place = beam->best + beam->wanted - 1;  // the worst, whose buffer this one takes
    Ended ended = {score / (float)(length + 1), place->pieces, length + (piece != IKKI_END)};
    beam->ended++;
    if (ended.score <= place->score) return;
    memcpy(ended.pieces, parent->pieces, length * sizeof(int32_t));
    ended.pieces[length] = piece;
    for (; place > beam->best && place[-1].score < ended.score; place--) *place = place[-1];
    *place = ended;
}

// A way to extend a hypothesis is a candidate whose `piece` is the parent's number · outputs + the output.
static void advance(const ikki_model *model, Beam *beam, size_t size, size_t length,
                    const ikki_candidate *extensions, size_t count) {
    int32_t outputs = model->shape.common_pieces;
    ikki_candidate kept[IKKI_MAX_BEAM];
    size_t alive = 0, children[IKKI_MAX_BEAM] = {0};
    for (size_t i = 0; i < count && alive < size; i++) {
        int32_t parent = extensions[i].piece / outputs;
        int32_t piece = model->output_pieces[extensions[i].piece % outputs];
        if (piece != IKKI_END && length + 1 < beam->limit) {
            kept[alive++] = extensions[i];
            children[parent]++;
        } else if (i < size) {
            end_hypothesis(beam, beam->hypotheses + parent, length, piece, extensions[i].score);
        }
    }
    beam->alive = beam->ended < size ? alive : 0;

    // A parent's last child inherits its buffers, and the others take copies in those of the childless.
    Hypothesis next[IKKI_MAX_BEAM], spare[IKKI_MAX_BEAM];
    size_t spare_count = 0;
    for (size_t i = 0; i < size; i++)
        if (!children[i]) spare[spare_count++] = beam->hypotheses[i];
    for (size_t i = 0; i < alive; i++) {
        int32_t parent = kept[i].piece / outputs;
        next[i] = --children[parent] ? spare[--spare_count] : beam->hypotheses[parent];
        if (children[parent]) copy_hypothesis(model, beam->hypotheses + parent, length, next + i);
        next[i].pieces[length] = model->output_pieces[kept[i].piece % outputs];
        next[i].score = kept[i].score;
    }
    memcpy(beam->hypotheses, next, alive * sizeof *next);
    memcpy(beam->hypotheses + alive, spare, spare_count * sizeof *spare);
}

// Extends each hypothesis by a piece. Twice the beam is kept in view, since half of those may be ends.
static ikki_status choose(Work *work, Beam *beams, size_t size, size_t rows, size_t length) {
    const ikki_model *model = work->model;
    size_t most = size == 1 ? 1 : 2 * size, row = 0;
    for (Beam *beam = beams; beam < beams + work->sources.count; beam++) {
        ikki_candidate extensions[2 * IKKI_MAX_BEAM], found[2 * IKKI_MAX_BEAM];
        size_t count = 0;
        for (size_t parent = 0; parent < beam->alive; parent++) {
            float *logits = logits_of(work, &model->common, row++, rows), log_total;
            if (!length) logits[IKKI_END] = IMPOSSIBLE;
            size_t found_count = model->kernel->top(logits, model->common.outputs, IMPOSSIBLE, most,
                                                    size == 1 ? 0 : ANY_MARGIN, found, &log_total);
            if (!found_count) return IKKI_OVERFLOW;
            for (size_t i = 0; i < found_count; i++) {
                found[i].piece += (int32_t)parent * model->shape.common_pieces;
                found[i].score += beam->hypotheses[parent].score;
                count = insert_candidate(extensions, count, most, found[i]);
            }
        }
        if (count) advance(model, beam, size, length, extensions, count);
    }
    return IKKI_OK;
}

static ikki_status search_beams(Work *work, Beam *beams, size_t size, Row *caches) {
    ikki_status status = IKKI_OK;
    encode(work);
    remember_sources(work, beams);
    for (size_t length = 0; !status; length++) {
        size_t rows = 0;
        for (Beam *beam = beams; beam < beams + work->sources.count; beam++)
            for (Hypothesis *each = beam->hypotheses; each < beam->hypotheses + beam->alive; each++) {
                int32_t latest = length ? each->pieces[length - 1] : IKKI_START;
                embed(work->model, latest, length, work->states + rows * work->model->stride);
                caches[rows++] = (Row){each->past, beam->source};
            }
        if (!rows) break;
        decode(work, caches, rows, length);
        status = choose(work, beams, size, rows, length);
    }
    return status;
}

ikki_status translate_autoregressive(const ikki_model *model, const ikki_decoding *decoding,
                                     ikki_sources sources, Written *written) {
    size_t size = decoding->beam, hypotheses = sources.count * size;
    size_t rows = larger(sources.piece_count + sources.count, hypotheses);
    Work work = begin_work(model, sources, rows, IKKI_MAX_POSITIONS);
    Row *caches = TAKE(&work.arena, hypotheses, Row);
    Beam *beams = TAKE(&work.arena, sources.count, Beam);
    for (size_t i = 0; beams && i < sources.count; i++)
        beams[i] = begin_beam(&work, sources.lengths[i], size, 1 + decoding->runners_up);
    ikki_status status = work.arena.failed ? IKKI_NO_MEMORY : search_beams(&work, beams, size, caches);
    for (size_t i = 0; !status && i < sources.count; i++)
        for (const Ended *each = beams[i].best; !status && each < beams[i].best + beams[i].wanted; each++)
            status = write_target(written, each->pieces, each->length, exp(each->score), 0);
    arena_free(&work.arena);
    return status;
}

// From each frame's candidates to a translation: CTC's best path, or a beam search with an n-gram model.
//
// Frames choose alone, so where a sentence has several translations they mix them. The n-grams keep to one.
// A further judge of the text needs a field in `Context`, and a few lines in `write_piece` and `finish`.
#include "internal.h"

// All that a path's future depends on. Paths with the same context compete for one place.
typedef struct {
    int32_t latest;  // the last frame's piece, or the blank
    int32_t ngram_state;
} Context;

typedef struct Path {
    Context context;
    double score;    // what the search ranks by
    double fluency;  // the n-gram log-probability alone
    const struct Path *parent;
} Path;

static bool is_written(int32_t piece, int32_t before) { return piece != IKKI_BLANK && piece != before; }

static void write_piece(const ikki_decoding *decoding, Path *path, int32_t piece) {
    double fluency = ngrams_step(decoding->ngrams, &path->context.ngram_state, piece);
    path->score += decoding->ngram_weight * fluency + decoding->piece_bonus;
    path->fluency += fluency;
}

static void finish(const ikki_decoding *decoding, Path *path) {
    double fluency = ngrams_step(decoding->ngrams, &path->context.ngram_state, IKKI_END);
    path->score += decoding->ngram_weight * fluency;
    path->fluency += fluency;
}

// Extends the paths by one frame, and writes the best to `kept`, in falling order. Returns how many.
static size_t extend(const ikki_decoding *decoding, const ikki_candidate *candidates, const Path *paths,
                     size_t count, Path *kept) {
    Path grown[IKKI_CANDIDATES * IKKI_MAX_BEAM];
    size_t grown_count = 0, kept_count = 0, beam = decoding->beam;
    for (const ikki_candidate *each = candidates; each < candidates + IKKI_CANDIDATES; each++) {
        if (each->score < (double)candidates->score - SEARCH_MARGIN) break;
        for (const Path *parent = paths; parent < paths + count; parent++) {
            Path path = {parent->context, parent->score + each->score, parent->fluency, parent};
            if (is_written(each->piece, path.context.latest)) write_piece(decoding, &path, each->piece);
            path.context.latest = each->piece;
            size_t rival = 0;
            while (rival < grown_count && memcmp(&grown[rival].context, &path.context, sizeof(Context)))
                rival++;
            if (rival == grown_count)
                grown[grown_count++] = path;
            else if (path.score > grown[rival].score)
                grown[rival] = path;
        }
    }
    for (size_t i = 0; i < grown_count; i++) {
        size_t at = kept_count;
        for (; at > 0 && kept[at - 1].score < grown[i].score; at--)
            if (at < beam) kept[at] = kept[at - 1];
        if (at < beam) kept[at] = grown[i];
        kept_count = smaller(kept_count + 1, beam);
    }
    return kept_count;
}

// `history` has room for a beam of paths at each frame. Writes each frame's piece to `chosen`.
static Path best_path(const ikki_decoding *decoding, const ikki_candidate *candidates, size_t frames,
                      Path *history, int32_t *chosen) {
    Path start = {.context = {IKKI_BLANK, 0}}, *paths = &start, *best;
    ngrams_step(decoding->ngrams, &start.context.ngram_state, IKKI_START);
    size_t count = 1;
    for (size_t frame = 0; frame < frames; frame++, paths = history, history += count)
        count = extend(decoding, candidates + frame * IKKI_CANDIDATES, paths, count, history);
    for (Path *path = best = paths; path < paths + count; path++) {
        finish(decoding, path);
        if (path->score > best->score) best = path;
    }
    for (const Path *path = best; frames; path = path->parent) chosen[--frames] = path->context.latest;
    return (Path){.score = best->score, .fluency = best->fluency};
}

// Merges repeats and drops blanks, in place.
static size_t collapse(int32_t *pieces, size_t frames) {
    size_t length = 0;
    int32_t before = IKKI_BLANK;
    for (size_t frame = 0; frame < frames; before = pieces[frame++])
        if (is_written(pieces[frame], before)) pieces[length++] = pieces[frame];
    return length;
}

ikki_status search(const ikki_decoding *decoding, const ikki_candidate *candidates, size_t frames,
                   Written *written) {
    Arena arena = {0};
    int32_t *pieces = TAKE(&arena, frames, int32_t);
    Path *history = decoding->ngrams ? TAKE(&arena, frames * decoding->beam, Path) : NULL;
    ikki_status status = IKKI_NO_MEMORY;
    if (!arena.failed) {
        Path best = {0};
        if (decoding->ngrams)
            best = best_path(decoding, candidates, frames, history, pieces);
        else
            for (size_t frame = 0; frame < frames; frame++) {
                pieces[frame] = candidates[frame * IKKI_CANDIDATES].piece;
                best.score += candidates[frame * IKKI_CANDIDATES].score;
            }
        size_t length = collapse(pieces, frames);
        double total = best.score;
        // Frames and n-grams count alike: a clumsy phrase is the best sign that the teacher would gain.
        if (decoding->ngrams)
            total =
                (total - decoding->piece_bonus * length + (1 - decoding->ngram_weight) * best.fluency) / 2;
        status = write_target(written, pieces, length, length ? exp(total / length) : 0);
    }
    arena_free(&arena);
    return status;
}

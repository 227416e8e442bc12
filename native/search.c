// From each frame's candidates to a translation: CTC's best path, or a beam search.
//
// Frames choose alone, so where a sentence has several translations they mix them, even within a word. The
// n-grams keep to one, and the lexicon to real words that say what the source says, once.
#include "internal.h"

enum { WIDE_BEAM = 12 };
// In nats. With a lexicon, a path takes a candidate only if the two together are this near the best of each.
// That saves time until a fault calls for the wide beam, whose range outweighs a made-up word's penalty.
#define NARROW_RANGE 2.5
#define WIDE_RANGE 8.0
#define RETRY_OMISSION_WEIGHT 1.0
// Where a frame spreads its probability over many pieces, an unlikely blank beats each of them, and a word is
// lost. Weighting its log-probability hits only those frames, as a bonus for every piece cannot.
#define BLANK_WEIGHT 2.0
#define NOTHING_WRITTEN 1e3  // loses to any path with a piece

typedef struct Path {
    int32_t latest;  // the last frame's piece, or the blank
    uint32_t ngram_state;
    double score;    // what the search ranks by
    double fluency;  // the n-gram log-probability alone
    Reading reading;
    const struct Path *parent;
} Path;

typedef struct {
    const ikki_decoding *decoding;
    Reader *reader;  // NULL with no lexicon
    const ikki_candidate *candidates;
    size_t frames;
    Path start;
    Path *history, *grown;  // room for a beam at each frame, and for one beam's successors
    double range;
    double omission_weight;  // beside that of `penalty`
} Search;

static bool is_written(int32_t piece, int32_t before) { return piece != IKKI_BLANK && piece != before; }

static void score_fluency(const Search *search, Path *path, int32_t piece, double bonus) {
    double fluency = ngrams_step(search->decoding->ngrams, &path->ngram_state, piece);
    path->score += search->decoding->ngram_weight * fluency + bonus;
    path->fluency += fluency;
}

static double costs_of(const Search *search, const Path *path) {
    return penalty(path->reading.costs) + search->omission_weight * left_out(path->reading.costs);
}

// False if the path is sure to fall below `least`. That spares the lexicon, which is the slower.
static bool write_piece(const Search *search, Path *path, int32_t piece, double least) {
    score_fluency(search, path, piece, search->decoding->piece_bonus);
    if (!search->reader) return true;
    double weight = OMISSION_WEIGHT + search->omission_weight;
    if (path->score + weight * coverable(search->reader, &path->reading, piece) < least) return false;
    path->score += costs_of(search, path);
    read_piece(search->reader, &path->reading, piece);
    path->score -= costs_of(search, path);
    return true;
}

static void write_end(const Search *search, Path *path) {
    if (search->reader && !path->reading.recent[0]) path->score -= NOTHING_WRITTEN;
    score_fluency(search, path, IKKI_END, 0);
    if (!search->reader) return;
    path->score += costs_of(search, path);
    end_reading(search->reader, &path->reading);
    path->score -= costs_of(search, path);
}

// Whether two paths that end in the same piece have nearly the same future, and so compete for one place.
static bool are_rivals(const Path *a, const Path *b) {
    const Word *x = &a->reading.word, *y = &b->reading.word;
    return a->ngram_state == b->ngram_state && x->whole == y->whole && x->parts[0] == y->parts[0] &&
           x->copies == y->copies && a->reading.covered == b->reading.covered;
}

// How many of a frame's candidates are near enough to its best.
static size_t count_tried(const Search *search, const ikki_candidate *candidates) {
    double least = (double)candidates->score - search_margin(search->decoding);
    size_t count = 1;
    while (count < IKKI_CANDIDATES && !(candidates[count].score < least)) count++;
    return count;
}

// How many of the paths may take a candidate that is `behind` its frame's best.
static size_t count_takers(const Search *search, const Path *paths, size_t count, double behind) {
    while (count && paths->score - paths[count - 1].score + behind > search->range) count--;
    return count;
}

// Extends the paths by one frame, and writes the best to `kept`, in falling order. Returns how many.
static size_t extend(const Search *search, const ikki_candidate *candidates, const Path *paths, size_t count,
                     size_t beam, Path *kept) {
    Path *grown = search->grown;
    size_t grown_count = 0, kept_count = 0;
    double least = -INFINITY;  // the best so far, less the range
    size_t tried = count_tried(search, candidates), takers[IKKI_CANDIDATES];
    // The tables' cache misses overlap if all are asked for first.
    for (size_t n = 0; n < tried; n++) {
        takers[n] = count_takers(search, paths, count, (double)candidates->score - candidates[n].score);
        if (!takers[n] || candidates[n].piece == IKKI_BLANK) continue;
        if (search->reader) prefetch_target_piece(search->reader->lexicon, candidates[n].piece);
        for (size_t i = 0; i < takers[n]; i++)
            ngrams_prefetch(search->decoding->ngrams, paths[i].ngram_state, candidates[n].piece);
    }
    for (const ikki_candidate *each = candidates; each < candidates + tried; each++) {
        double score = each->score * (search->reader && each->piece == IKKI_BLANK ? BLANK_WEIGHT : 1);
        Path *first = grown + grown_count;  // those before it end in another piece
        for (const Path *parent = paths; parent < paths + takers[each - candidates]; parent++) {
            Path *path = grown + grown_count, *rival = first;
            *path = *parent;
            path->parent = parent, path->latest = each->piece, path->score += score;
            if (is_written(each->piece, parent->latest) && !write_piece(search, path, each->piece, least))
                continue;
            if (path->score < least) continue;
            if (path->score - search->range > least) least = path->score - search->range;
            while (!are_rivals(rival, path)) rival++;
            if (rival == path)
                grown_count++;
            else if (path->score > rival->score)
                *rival = *path;
        }
    }
    const Path *best[IKKI_MAX_BEAM];
    for (const Path *path = grown; path < grown + grown_count; path++) {
        size_t at = kept_count;
        for (; at > 0 && best[at - 1]->score < path->score; at--)
            if (at < beam) best[at] = best[at - 1];
        if (at < beam) best[at] = path;
        kept_count = smaller(kept_count + 1, beam);
    }
    while (best[0]->score - best[kept_count - 1]->score > search->range) kept_count--;
    for (size_t i = 0; i < kept_count; i++) kept[i] = *best[i];
    return kept_count;
}

// Writes each frame's piece to `chosen`.
static Path best_path(const Search *search, size_t beam, int32_t *chosen) {
    Path start = search->start, *paths = &start, *history = search->history, *best;
    size_t count = 1, frames = search->frames;
    for (size_t frame = 0; frame < frames; frame++, paths = history, history += count)
        count = extend(search, search->candidates + frame * IKKI_CANDIDATES, paths, count, beam, history);
    for (Path *path = best = paths; path < paths + count; path++) {
        write_end(search, path);
        if (path->score > best->score) best = path;
    }
    for (const Path *path = best; frames; path = path->parent) chosen[--frames] = path->latest;
    return *best;
}

// Merges repeats and drops blanks, in place.
static size_t collapse(int32_t *pieces, size_t frames) {
    size_t length = 0;
    int32_t before = IKKI_BLANK;
    for (size_t frame = 0; frame < frames; before = pieces[frame++])
        if (is_written(pieces[frame], before)) pieces[length++] = pieces[frame];
    return length;
}

// The network's log-probability of a piece for each frame.
static double network_score(const Search *search, const int32_t *pieces) {
    double total = 0;
    for (size_t frame = 0; frame < search->frames; frame++) {
        const ikki_candidate *chosen = search->candidates + frame * IKKI_CANDIDATES;
        while (chosen->piece != pieces[frame]) chosen++;
        total += chosen->score;
    }
    return total;
}

static ikki_status search_sentence(Search *search, int32_t *pieces, Written *written) {
    const ikki_decoding *decoding = search->decoding;
    Path best = {0};
    if (decoding->ngrams) {
        best = best_path(search, decoding->beam, pieces);
        int32_t faults = faults_of(best.reading.costs);
        if (faults && decoding->beam < WIDE_BEAM) {
            Search wider = *search;
            wider.range = fmax(search->range, WIDE_RANGE);
            wider.omission_weight = faults & IKKI_OMISSION ? RETRY_OMISSION_WEIGHT : 0;
            best = best_path(&wider, WIDE_BEAM, pieces);
        }
    } else {
        for (size_t frame = 0; frame < search->frames; frame++)
            pieces[frame] = search->candidates[frame * IKKI_CANDIDATES].piece;
    }
    double total = network_score(search, pieces);
    size_t length = collapse(pieces, search->frames);
    // N-grams distrust a right label of rare words, so they have no say. But a model of format 1, which has
    // no lexicon, stores a cascade that was calibrated with them.
    if (decoding->ngrams && !decoding->lexicon) total = (total + best.fluency) / 2;
    double confidence = length ? exp(fmin(total, 0) / length) : 0;
    return write_target(written, pieces, length, confidence, faults_of(best.reading.costs));
}

ikki_status search(const ikki_decoding *decoding, ikki_sources sources, const ikki_candidate *candidates,
                   size_t frames, size_t frames_per_piece, Written *written) {
    size_t most_frames = 0, beam = larger(decoding->beam, decoding->lexicon ? WIDE_BEAM : 0);
    for (size_t i = 0; i < sources.count; i++)
        most_frames = larger(most_frames, frames + frames_per_piece * sources.lengths[i]);
    Arena arena = {0};
    int32_t *pieces = TAKE(&arena, most_frames, int32_t);
    Reader *reader = decoding->lexicon ? new_reader(decoding->lexicon, &arena) : NULL;
    Search search = {decoding, reader, candidates, .start = {.latest = IKKI_BLANK}};
    double range = decoding->beam < WIDE_BEAM ? NARROW_RANGE : WIDE_RANGE;
    search.range = reader ? fmax(range, ngram_reach(decoding)) : INFINITY;
    if (decoding->ngrams) {
        search.history = TAKE(&arena, most_frames * beam, Path);
        search.grown = TAKE(&arena, IKKI_CANDIDATES * beam, Path);
        ngrams_step(decoding->ngrams, &search.start.ngram_state, IKKI_START);
    }
    ikki_status status = arena.failed ? IKKI_NO_MEMORY : IKKI_OK;
    for (size_t i = 0; !status && i < sources.count; sources.pieces += sources.lengths[i++]) {
        search.frames = frames + frames_per_piece * sources.lengths[i];
        if (reader) search.start.reading = begin_reading(reader, sources.pieces, sources.lengths[i]);
        search.start.score = -penalty(search.start.reading.costs);
        status = search_sentence(&search, pieces, written);
        search.candidates += search.frames * IKKI_CANDIDATES;
    }
    arena_free(&arena);
    return status;
}

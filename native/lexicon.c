// Reading a translation piece by piece, to find made-up words, omissions and stutters.
//
// The search reads each path so, and `ikki_review` a finished translation. ikki/corpus/lexicon.py builds the
// arrays, and says what their costs mean.
#include "internal.h"

enum { BREAK = ' ', DEAD = -1, SHORTEST_STEM = 4 };
// A head may start a new compound, and a tail end one. The source's negations lie under the root's BREAK.
enum { IS_WORD = 1, IS_HEAD = 2, IS_TAIL = 4, NEGATES = 8 };
enum { NEGATION = IKKI_BLANK };  // the piece whose links and cost are those of any negation

struct ikki_lexicon {
    size_t vocabulary_size;
    // For each piece.
    const int32_t *spelling_ends;
    const int32_t *links;  // [IKKI_LINKS]: the pieces that translate it, and then zeros
    const float *omission_costs, *repeat_costs;
    const uint8_t *spellings;  // in lower case, with a BREAK for all that is no letter
    // For each node of the trie of known words. Node n's children lie before `child_ends[n]`, side by side.
    const int32_t *child_ends;
    const uint8_t *letters, *roles;
    // For each piece, of ikki/corpus/doubling.py; or NULL. Its head, and then its tail as in a `Reading`.
    const uint64_t *edges;
    const float *doubling_costs;
    const uint64_t *stems;  // for each piece
    Arena arena;
};

size_t lexicon_vocabulary_size(const ikki_lexicon *lexicon) { return lexicon->vocabulary_size; }

static const uint8_t *spelling(const ikki_lexicon *lexicon, int32_t piece) {
    return lexicon->spellings + (piece ? lexicon->spelling_ends[piece - 1] : 0);
}

// The first eight bytes of a piece's letters, or 0 if they are too few to mean anything.
static uint64_t stem_of(const ikki_lexicon *lexicon, int32_t piece) {
    const uint8_t *letter = spelling(lexicon, piece), *end = spelling(lexicon, piece + 1);
    uint64_t stem = 0;
    size_t count = 0;
    letter += letter < end && *letter == BREAK;
    for (size_t i = 0; letter + i < end && letter[i] != BREAK; i++) {
        count += letter[i] >> 6 != 2;  // UTF-8's continuation bytes start so
        if (i < 8) stem |= (uint64_t)letter[i] << 8 * i;
    }
    return count >= SHORTEST_STEM ? stem : 0;
}

// Whether one starts with the other, as Schriftart does with schrift.
static bool are_akin(uint64_t a, uint64_t b) {
    int shared = a == b ? 0 : __builtin_ctzll(a ^ b) / 8 * 8;
    return a && b && (a == b || !(a >> shared) || !(b >> shared));
}

static int32_t child(const ikki_lexicon *lexicon, int32_t node, uint8_t letter) {
    if (node == DEAD) return DEAD;
    for (int32_t at = node ? lexicon->child_ends[node - 1] : 1; at < lexicon->child_ends[node]; at++)
        if (lexicon->letters[at] == letter) return at;
    return DEAD;
}

static bool has_role(const ikki_lexicon *lexicon, int32_t node, uint8_t role) {
    return node != DEAD && lexicon->roles[node] & role;
}

void prefetch_source_piece(const ikki_lexicon *lexicon, int32_t piece) {
    __builtin_prefetch(spelling(lexicon, piece));
    __builtin_prefetch(lexicon->links + piece * IKKI_LINKS);
    __builtin_prefetch(lexicon->omission_costs + piece);
}

void prefetch_target_piece(const ikki_lexicon *lexicon, int32_t piece) {
    __builtin_prefetch(spelling(lexicon, piece));
    __builtin_prefetch(lexicon->stems + piece);
}

Reader *new_reader(const ikki_lexicon *lexicon, Arena *arena) {
    Reader *reader = TAKE(arena, 1, Reader);
    uint64_t *translates = TAKE(arena, lexicon->vocabulary_size, uint64_t);
    if (arena->failed) return NULL;
    memset(translates, 0, lexicon->vocabulary_size * sizeof(uint64_t));
    reader->lexicon = lexicon, reader->translates = translates, reader->watched_count = 0;
    return reader;
}

// Returns the number of letters.
static size_t spell_source(Reader *reader, const int32_t *source, size_t length) {
    size_t end = 0, words = 0;
    for (size_t i = 0; i < length; i++) {
        const uint8_t *letter = spelling(reader->lexicon, source[i]);
        for (; letter < spelling(reader->lexicon, source[i] + 1) && end < SOURCE_LETTERS - 1; letter++) {
            if (*letter != BREAK && (!end || reader->letters[end - 1] == BREAK) && words < 64)
                reader->word_starts[words++] = (uint16_t)end;
            reader->letters[end++] = *letter;
        }
    }
    reader->letters[end] = BREAK;
    reader->new_word = (Word){0, {DEAD, DEAD, DEAD}, 0, 0, words == 64 ? ~0ull : (1ull << words) - 1};
    return end;
}

// Whether the piece that is spelt from `start` to `stop` begins a negation. The source has `count` letters.
static bool negates(const Reader *reader, size_t start, size_t stop, size_t count) {
    const uint8_t *letters = reader->letters;
    start += start < count && letters[start] == BREAK;
    if (start >= smaller(stop, count) || (start && letters[start - 1] != BREAK)) return false;
    int32_t node = child(reader->lexicon, 0, BREAK);
    for (size_t at = start; node != DEAD && at < count; at++) {
        if (letters[at] == BREAK && letters[at + 1] == BREAK) continue;  // an apostrophe spelt in bytes
        node = child(reader->lexicon, node, letters[at]);
        if (letters[at + 1] == BREAK && has_role(reader->lexicon, node, NEGATES)) return true;
    }
    return false;
}

// Looks out for a translation of a source piece, and returns what it costs to leave out.
static float watch(Reader *reader, int32_t piece, size_t word) {
    const int32_t *links = reader->lexicon->links + piece * IKKI_LINKS;
    size_t count = reader->watched_count;
    if (!links[0] || count == 64) return 0;
    for (size_t k = 0; k < IKKI_LINKS && links[k]; k++) reader->translates[links[k]] |= 1ull << count;
    uint64_t twins = 0;
    for (size_t earlier = 0; earlier < count; earlier++)
        twins |= (uint64_t)(reader->watched[earlier] == piece) << earlier;
    reader->twins[count] = twins, reader->word_of[count] = (uint8_t)word;
    reader->watched[reader->watched_count++] = piece;
    // A translation often says a repeated word once.
    return reader->costs[count] = reader->lexicon->omission_costs[piece] / (twins ? 2 : 1);
}

// Whether it has a run of up to six pieces twice running, as 2020 and "very, very" do.
static bool has_echo(const int32_t *source, size_t length) {
    for (size_t run = 1; run <= RECENT; run++)
        for (size_t i = run, equal = 0; i < length; i++)
            if ((equal = source[i] == source[i - run] ? equal + 1 : 0) == run) return true;
    return false;
}

Reading begin_reading(Reader *reader, const int32_t *source, size_t length) {
    const ikki_lexicon *lexicon = reader->lexicon;
    for (size_t i = 0; i < reader->watched_count; i++)
        for (size_t k = 0; k < IKKI_LINKS; k++)
            reader->translates[lexicon->links[reader->watched[i] * IKKI_LINKS + k]] = 0;
    size_t letters = spell_source(reader, source, length);
    memset(reader->spelt_pieces, -1, sizeof reader->spelt_pieces);
    Reading reading = {.word = reader->new_word};
    reader->watched_count = 0, reader->echoes = has_echo(source, length);
    for (size_t i = 0, words = 0, start = 0, stop; i < length; i++, start = stop) {
        const uint8_t *first = spelling(lexicon, source[i]);
        stop = start + (size_t)(spelling(lexicon, source[i] + 1) - first);
        words += start == stop || *first == BREAK;
        reading.costs.omitted += watch(reader, source[i], words);
        if (negates(reader, start, stop, letters)) reading.costs.unnegated += watch(reader, NEGATION, words);
    }
    reading.costs.whole = reading.costs.omitted;
    return reading;
}

// A word is charged as soon as it is sure to be a new compound or made up, so that the beam can drop it.
static void charge(Reading *reading, int32_t standing) {
    Word *word = &reading->word;
    if (standing <= word->standing) return;
    reading->costs.compounds += (standing == COMPOUND) - (word->standing == COMPOUND);
    reading->costs.made_up += standing == MADE_UP;
    word->standing = standing;
}

static void end_word(const Reader *reader, Reading *reading) {
    const Word *word = &reading->word;
    if (!word->length) return;
    bool is_known = has_role(reader->lexicon, word->whole, IS_WORD), is_compound = false;
    EACH_BIT(i, word->copies) is_known |= reader->letters[reader->word_starts[i] + word->length] == BREAK;
    for (size_t i = 0; i < PARTS; i++) is_compound |= has_role(reader->lexicon, word->parts[i], IS_TAIL);
    charge(reading, is_known ? KNOWN : is_compound ? COMPOUND : MADE_UP);
    reading->word = reader->new_word;
}

static void add_letter(const Reader *reader, Reading *reading, uint8_t letter) {
    const ikki_lexicon *lexicon = reader->lexicon;
    Word *word = &reading->word;
    if (word->standing == MADE_UP) return;
    bool may_join = has_role(lexicon, word->whole, IS_HEAD);
    int32_t parts[PARTS + 1];
    size_t alive = 0;
    for (size_t i = 0; i < PARTS && word->parts[i] != DEAD; i++) {
        may_join |= has_role(lexicon, word->parts[i], IS_HEAD);
        alive += (parts[alive] = child(lexicon, word->parts[i], letter)) != DEAD;
    }
    if (may_join) alive += (parts[alive] = child(lexicon, 0, letter)) != DEAD;
    for (size_t i = 0; i < PARTS; i++) word->parts[i] = i < alive ? parts[i] : DEAD;
    word->whole = child(lexicon, word->whole, letter);
    EACH_BIT(i, word->copies)
    if (reader->letters[reader->word_starts[i] + word->length] != letter) word->copies &= ~(1ull << i);
    word->length += word->length < SOURCE_LETTERS;
    if (word->whole == DEAD && !word->copies) charge(reading, alive ? COMPOUND : MADE_UP);
}

static void add_letters(Reader *reader, Reading *reading, int32_t piece) {
    const uint8_t *letter = spelling(reader->lexicon, piece), *end = spelling(reader->lexicon, piece + 1);
    if (letter < end && *letter == BREAK) end_word(reader, reading);
    size_t at = ((uint32_t)piece + 37u * (uint32_t)reading->word.whole) % REMEMBERED;
    Spelt *spelt = reader->spelt + at;
    if (reader->spelt_pieces[at] != piece || memcmp(&spelt->before, &reading->word, sizeof(Word))) {
        Reading alone = {.word = reading->word};
        for (; letter < end; letter++)
            if (*letter == BREAK)
                end_word(reader, &alone);
            else
                add_letter(reader, &alone, *letter);
        *spelt = (Spelt){reading->word, alone.word, alone.costs.made_up, alone.costs.compounds};
        reader->spelt_pieces[at] = piece;
    }
    reading->word = spelt->after;
    reading->costs.made_up += spelt->made_up, reading->costs.compounds += spelt->compounds;
}

// Neighbouring words count once, since one piece may translate a term of several.
static int32_t count_terms(const Reader *reader, uint64_t watched) {
    uint64_t words = 0;
    EACH_BIT(i, watched) words |= 1ull << reader->word_of[i] % 64;
    int32_t count = 0;
    for (words &= ~(words << 1); words; words &= words - 1) count++;
    return count;
}

static void charge_repeat(Reading *reading, float cost) {
    reading->costs.repeated += cost;
    reading->costs.stutters += cost >= STUTTER_LIMIT;
}

// Whether the text so far ends as this piece starts. The piece then joins its tail.
static bool doubles(const ikki_lexicon *lexicon, Reading *reading, int32_t piece) {
    uint64_t head = lexicon->edges[2 * piece], tail = lexicon->edges[2 * piece + 1], start = 0, mask = 0;
    bool found = false;
    for (; head; head >>= 16) {
        start = start << 16 | (head & 0xffff), mask = mask << 16 | 0xffff;
        found |= (reading->tail & mask) == start;
    }
    for (uint64_t rest = tail; rest; rest >>= 16) reading->tail <<= 16;
    reading->tail |= tail;
    return found;
}

// The cost of the dearest piece, if this one ends a run of two or three that was written just before it too.
static float echo_cost(const ikki_lexicon *lexicon, const int32_t *recent, int32_t piece) {
    for (size_t length = 2; length <= RECENT / 2; length++) {
        if (piece != recent[length - 1] || memcmp(recent, recent + length, (length - 1) * sizeof *recent))
            continue;
        float cost = 0;
        for (size_t i = 0; i < length; i++) cost = fmaxf(cost, lexicon->repeat_costs[recent[i]]);
        return cost;
    }
    return 0;
}

float coverable(const Reader *reader, const Reading *reading, int32_t piece) {
    float total = 0;
    EACH_BIT(i, reader->translates[piece] & ~reading->covered) total += reader->costs[i];
    return total;
}

void read_piece(Reader *reader, Reading *reading, int32_t piece) {
    const ikki_lexicon *lexicon = reader->lexicon;
    add_letters(reader, reading, piece);
    uint64_t before = reading->covered;
    EACH_BIT(i, reader->translates[piece] & ~before)
    if (!(reader->twins[i] & ~before)) {  // equal source pieces are covered one at a time
        reading->covered |= 1ull << i;
        float *cost = reader->watched[i] == NEGATION ? &reading->costs.unnegated : &reading->costs.omitted;
        *cost -= reader->costs[i];
    }
    // A piece may be written once for each source term that it translates. If it translates nothing new,
    // other forms of it count too.
    uint64_t stem = reading->covered == before ? lexicon->stems[piece] : 0, translated = 0;
    int32_t earlier = 0;
    for (const int32_t *each = reading->recent; each < reading->recent + RECENT; each++)
        if (*each == piece || (stem && are_akin(stem, lexicon->stems[*each])))
            earlier++, translated |= reader->translates[*each] | reader->translates[piece];
    if (lexicon->edges && !reader->echoes && doubles(lexicon, reading, piece))
        charge_repeat(reading, lexicon->doubling_costs[piece]);
    else if (earlier && earlier >= count_terms(reader, translated))
        charge_repeat(reading, lexicon->repeat_costs[piece]);
    if (earlier && !reader->echoes) reading->costs.repeated += echo_cost(lexicon, reading->recent, piece);
    memmove(reading->recent + 1, reading->recent, (RECENT - 1) * sizeof(int32_t));
    reading->recent[0] = piece;
}

void end_reading(const Reader *reader, Reading *reading) { end_word(reader, reading); }

int32_t faults_of(Costs costs) {
    float limit = fminf(fmaxf(OMITTED_SHARE * costs.whole, LEAST_OMISSION), OMISSION_LIMIT);
    return (costs.made_up > 0 ? IKKI_MADE_UP : 0) | (left_out(costs) >= limit ? IKKI_OMISSION : 0) |
           (costs.stutters > 0 ? IKKI_STUTTER : 0);
}

ikki_status ikki_review(const ikki_lexicon *lexicon, const ikki_sources *sources, const ikki_sources *targets,
                        int32_t *faults, double *costs) {
    ikki_status status = check_sentences(sources, lexicon->vocabulary_size, INT32_MAX);
    if (!status) status = check_sentences(targets, lexicon->vocabulary_size, INT32_MAX);
    if (status || sources->count != targets->count) return status ? status : IKKI_BAD_LENGTH;
    Arena arena = {0};
    Reader *reader = new_reader(lexicon, &arena);
    const int32_t *source = sources->pieces, *piece = targets->pieces;
    for (size_t i = 0; reader && i < sources->count; source += sources->lengths[i++]) {
        Reading reading = begin_reading(reader, source, sources->lengths[i]);
        for (int32_t n = 0; n < targets->lengths[i]; n++) read_piece(reader, &reading, *piece++);
        end_reading(reader, &reading);
        faults[i] = faults_of(reading.costs);
        costs[i] = penalty(reading.costs) + reading.costs.unnegated;
    }
    arena_free(&arena);
    return reader ? IKKI_OK : IKKI_NO_MEMORY;
}

static bool rises_to(const int32_t *ends, size_t count, int32_t least, size_t last) {
    for (size_t i = 0; i < count; least = ends[i++])
        if (ends[i] < least) return false;
    return (size_t)least == last;
}

static bool is_sound(const ikki_lexicon *lexicon, size_t letters, size_t nodes) {
    size_t pieces = lexicon->vocabulary_size;
    bool sound = rises_to(lexicon->spelling_ends, pieces, 0, letters) &&
                 rises_to(lexicon->child_ends, nodes, 1, nodes);
    for (size_t i = 0; i < pieces * IKKI_LINKS; i++) sound &= (uint32_t)lexicon->links[i] < pieces;
    for (size_t i = 0; i < pieces; i++)
        sound &= fabsf(lexicon->omission_costs[i]) < 100 && fabsf(lexicon->repeat_costs[i]) < 100 &&
                 (!lexicon->edges || fabsf(lexicon->doubling_costs[i]) < 100);
    return sound;
}

ikki_status ikki_lexicon_open(const ikki_tensor *tensors, size_t count, ikki_lexicon **opened) {
    enum { ARRAYS = 10 };
    *opened = NULL;
    if (count != ARRAYS) return IKKI_BAD_TENSOR;
    size_t pieces = tensors[0].bytes / 4, letters = tensors[4].bytes, nodes = tensors[5].bytes / 4;
    if (!tensors[8].bytes) count = 8;  // a script with spaces has no edges
    size_t each = 4 * pieces;          // bytes, for a number for each piece
    size_t sizes[ARRAYS] = {each,  IKKI_LINKS * each, each, each, letters, 4 * nodes, nodes,
                            nodes, 4 * each,          each};
    if (!have_sizes(tensors, sizes, count)) return IKKI_BAD_TENSOR;
    Arena arena = {0};
    void *at[ARRAYS] = {0};
    for (size_t i = 0; i < count; i++)
        if ((at[i] = arena_take(&arena, sizes[i], 1))) memcpy(at[i], tensors[i].data, sizes[i]);
    ikki_lexicon *lexicon = TAKE(&arena, 1, ikki_lexicon);
    uint64_t *stems = TAKE(&arena, pieces, uint64_t);
    if (!arena.failed)
        *lexicon = (ikki_lexicon){pieces, at[0], at[1], at[2], at[3], at[4], at[5],
                                  at[6],  at[7], at[8], at[9], stems, arena};
    if (!arena.failed && is_sound(lexicon, letters, nodes)) {
        for (size_t piece = 0; piece < pieces; piece++) stems[piece] = stem_of(lexicon, (int32_t)piece);
        *opened = lexicon;
        return IKKI_OK;
    }
    arena_free(&arena);
    return arena.failed ? IKKI_NO_MEMORY : IKKI_BAD_TENSOR;
}

void ikki_lexicon_close(ikki_lexicon *lexicon) {
    if (lexicon) arena_free(&lexicon->arena);
}

// Text with slots to pieces: what `SlotTokenizer` of ikki/text/slots.py gives, but sooner.
#include "internal.h"

enum { BYTE_PIECES = 256, WORD_SLOTS = 16, COMMON_PIECES = 4096, NONE = INT32_MAX };

typedef struct {
    uint32_t hash;
    int32_t index;  // among the text pieces; negative where the table is empty
} Entry;

struct ikki_tokenizer {
    int32_t slots[IKKI_SLOTS], first_text_piece;
    uint8_t *spellings;
    uint32_t *starts;  // of each spelling, and then the end of all
    bool *is_whole;    // for each: whether a word that is spelt so merges into that one piece
    Entry *table;
    uint32_t mask;
    Arena arena;
};

// The spelling's entry, or the empty one where it would go.
static Entry *probe(const ikki_tokenizer *tokenizer, const uint8_t *text, size_t length, uint32_t *hash) {
    *hash = 0;
    for (size_t i = 0; i < length; i++) *hash = (*hash + text[i]) * 2654435769u;
    for (uint32_t at = *hash ^ *hash >> 16;; at++) {
        Entry *entry = tokenizer->table + (at & tokenizer->mask);
        if (entry->index < 0) return entry;
        const uint32_t *start = tokenizer->starts + entry->index;
        if (entry->hash == *hash && start[1] - start[0] == length + 1 &&
            !memcmp(tokenizer->spellings + start[0], text, length))
            return entry;
    }
}

static int32_t piece_of(const ikki_tokenizer *tokenizer, const uint8_t *text, size_t length) {
    uint32_t hash;
    int32_t index = probe(tokenizer, text, length, &hash)->index;
    return index < 0 ? NONE : tokenizer->first_text_piece + index;
}

// The number of the slot that the text starts with, from U+FDD0 on; or -1.
static int slot_at(const uint8_t *text, const uint8_t *end) {
    bool is_slot = end - text >= 3 && text[0] == 0xef && text[1] == 0xb7;
    return is_slot && text[2] >= 0x90 && text[2] < 0x90 + IKKI_SLOTS ? text[2] - 0x90 : -1;
}

// Marks go between the pieces of the bare text, so that words keep the pieces that the model knows.
typedef struct {
    uint8_t text[IKKI_MAX_TEXT + 1];  // each word starts with a space
    size_t length, mark_count, marks_written;
    struct {
        uint16_t place, slot;
    } marks[IKKI_MAX_TEXT / 3];
} Bare;

static void take_marks_out(const uint8_t *text, const uint8_t *end, Bare *bare) {
    bool is_spaced = false, follows_mark = false;
    bare->length = bare->mark_count = bare->marks_written = 0;
    for (; text < end; text++) {
        int slot = slot_at(text, end);
        if (slot >= WORD_SLOTS) {
            bare->marks[bare->mark_count].place = (uint16_t)bare->length;
            bare->marks[bare->mark_count++].slot = (uint16_t)slot;
            text += 2, follows_mark = true;
        } else if (*text == ' ') {
            is_spaced = true;
        } else {
            if (!bare->length || (is_spaced && !(follows_mark && memchr(".,;:!?", *text, 6))))
                bare->text[bare->length++] = ' ';
            bare->text[bare->length++] = *text;
            is_spaced = follows_mark = false;
        }
    }
}

static int32_t *write_marks(const ikki_tokenizer *tokenizer, Bare *bare, size_t until, int32_t *out) {
    while (bare->marks_written < bare->mark_count && bare->marks[bare->marks_written].place <= until)
        *out++ = tokenizer->slots[bare->marks[bare->marks_written++].slot];
    return out;
}

// A character, or some that have merged. The last of a word's symbols only shows where it ends.
typedef struct {
    uint32_t start;
    int32_t piece, with_next;  // NONE for a character, and for two that make no piece
} Symbol;

static void pair_up(const ikki_tokenizer *tokenizer, const uint8_t *text, Symbol *symbol, const Symbol *end) {
    symbol->with_next =
        symbol + 1 < end ? piece_of(tokenizer, text + symbol->start, symbol[2].start - symbol->start) : NONE;
}

// Cuts the word from `start` to `stop` into symbols, and returns the one past them.
static Symbol *merge(const ikki_tokenizer *tokenizer, const uint8_t *text, uint32_t start, uint32_t stop,
                     Symbol *symbols) {
    Symbol *end = symbols;
    for (uint32_t at = start; at < stop; at++)
        if (text[at] >> 6 != 2) *end++ = (Symbol){at, NONE, NONE};  // or it continues a character
    *end = (Symbol){stop, NONE, NONE};
    for (Symbol *each = symbols; each < end; each++) pair_up(tokenizer, text, each, end);
    for (;;) {  // BPE numbers its pieces in the order of their merges, so the lowest goes first
        Symbol *best = symbols;
        for (Symbol *each = symbols + 1; each < end; each++)
            if (each->with_next < best->with_next) best = each;
        if (best->with_next == NONE) return end;
        best->piece = best->with_next;
        memmove(best + 1, best + 2, (size_t)(--end - best) * sizeof *best);
        pair_up(tokenizer, text, best, end);
        if (best > symbols) pair_up(tokenizer, text, best - 1, end);
    }
}

static int32_t *write_symbol(const ikki_tokenizer *tokenizer, const Bare *bare, const Symbol *symbol,
                             int32_t *out) {
    const uint8_t *text = bare->text + symbol->start, *end = bare->text + symbol[1].start;
    int32_t piece = symbol->piece == NONE ? piece_of(tokenizer, text, (size_t)(end - text)) : symbol->piece;
    if (piece == NONE && slot_at(text, end) >= 0) piece = tokenizer->slots[slot_at(text, end)];
    if (piece != NONE)
        *out++ = piece;
    else
        while (text < end) *out++ = tokenizer->first_text_piece - BYTE_PIECES + *text++;
    return out;
}

int32_t ikki_encode(const ikki_tokenizer *tokenizer, const uint8_t *text, size_t bytes, int32_t *pieces) {
    if (bytes > IKKI_MAX_TEXT) return -1;
    Bare bare;
    Symbol symbols[IKKI_MAX_TEXT + 2];
    take_marks_out(text, text + bytes, &bare);
    int32_t *out = pieces;
    for (uint32_t start = 0, stop; start < bare.length; start = stop) {
        for (stop = start + 1; stop < bare.length && bare.text[stop] != ' ';) stop++;
        int32_t piece = piece_of(tokenizer, bare.text + start, stop - start);
        if (piece != NONE && tokenizer->is_whole[piece - tokenizer->first_text_piece]) {
            out = write_marks(tokenizer, &bare, start, out);
            *out++ = piece;
            continue;
        }
        const Symbol *end = merge(tokenizer, bare.text, start, stop, symbols);
        for (const Symbol *each = symbols; each < end; each++)
            out = write_symbol(tokenizer, &bare, each, write_marks(tokenizer, &bare, each->start, out));
    }
    return (int32_t)(write_marks(tokenizer, &bare, bare.length, out) - pieces);
}

static void index_spellings(ikki_tokenizer *tokenizer, size_t bytes) {
    memset(tokenizer->table, -1, (tokenizer->mask + (size_t)1) * sizeof(Entry));
    int32_t count = 0;
    tokenizer->starts[0] = 0;
    for (uint32_t at = 0; at < bytes; at++) {
        if (tokenizer->spellings[at]) continue;
        uint32_t start = tokenizer->starts[count], hash;
        Entry *entry = probe(tokenizer, tokenizer->spellings + start, at - start, &hash);
        *entry = (Entry){hash, count};
        tokenizer->starts[++count] = at + 1;
    }
}

// Most words are one of the commoner pieces, and then need no merging. Trying all would delay the launch.
static void find_whole_words(ikki_tokenizer *tokenizer, size_t count) {
    Symbol symbols[IKKI_MAX_TEXT + 1];
    for (size_t i = 0; i < count; i++) {
        uint32_t start = tokenizer->starts[i], stop = tokenizer->starts[i + 1] - 1;
        tokenizer->is_whole[i] = i < COMMON_PIECES && tokenizer->spellings[start] == ' ' &&
                                 stop - start <= IKKI_MAX_TEXT &&
                                 merge(tokenizer, tokenizer->spellings, start, stop, symbols) == symbols + 1;
    }
}

ikki_status ikki_tokenizer_open(const uint8_t *spellings, size_t bytes, int32_t first_text_piece,
                                const int32_t *slots, ikki_tokenizer **opened) {
    enum { MOST = 1 << 28 };
    *opened = NULL;
    if (bytes > MOST || first_text_piece < BYTE_PIECES || first_text_piece > MOST) return IKKI_BAD_TENSOR;
    size_t count = 0, size = 1;
    for (size_t i = 0; i < bytes; i++) count += !spellings[i];
    while (size <= 2 * count) size *= 2;
    ikki_tokenizer made = {.first_text_piece = first_text_piece, .mask = (uint32_t)size - 1};
    made.spellings = TAKE(&made.arena, bytes, uint8_t);
    made.starts = TAKE(&made.arena, count + 1, uint32_t);
    made.is_whole = TAKE(&made.arena, count, bool);
    made.table = TAKE(&made.arena, size, Entry);
    if (!(*opened = TAKE(&made.arena, 1, ikki_tokenizer))) {
        arena_free(&made.arena);
        return IKKI_NO_MEMORY;
    }
    memcpy(made.slots, slots, sizeof made.slots);
    memcpy(made.spellings, spellings, bytes);
    index_spellings(&made, bytes);
    find_whole_words(&made, count);
    **opened = made;
    return IKKI_OK;
}

void ikki_tokenizer_close(ikki_tokenizer *tokenizer) {
    if (tokenizer) arena_free(&tokenizer->arena);
}

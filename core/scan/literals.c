/* Each literal is known by a window of a few of its bytes, the rarest in the sample. A filter finds the
 * places where some window may start, and only there are literals compared. It is whichever does best on the
 * sample: table look-ups in buckets, on 32 bytes at once or with AVX-512 on 64, or a hash of the window. */
#include "scan/literals.h"

#include "scan/buckets.h"
#include "scan/fields.h"

enum {
    SAMPLE_LIMIT = 16 * 1024,
    TRIGRAM_BITS = 13,
    TRIGRAM_NOISE = 8, /* a count this low may come from other trigrams with the same hash */
    MOST_IN_BUCKETS = 96,
    LONG_LITERAL = 12,
    HASHED = LONGEST_WINDOW + 1, /* the filter to try after the deepest buckets */
    HASH_WIDTH = 4,
    LONGEST_STRIDE = 4,
    HASH_BATCH = MASK_BYTES / LONGEST_STRIDE,
    FILTER_BITS = 16,
    CHAIN_BITS = 10,
    STRETCH_BLOCKS = 128,
};

/* About how many cycles it takes to test a place in 64 bytes, to hash a window, and to compare one. */
enum { SEXTET_CYCLES = 2, NIBBLE_CYCLES = 6, HASH_CYCLES = 2, CONFIRM_CYCLES = 30 };

typedef struct Window {
    uint32_t bytes;
    uint32_t offset; /* within the literal */
    Value literal;
    size_t index;
    const struct Window *next;
} Window;

struct LiteralSet {
    Arena memory;
    size_t width;  /* of a window */
    size_t stride; /* a literal has this many windows in a row, so the hash filter can skip places */
    uint32_t width_mask;
    size_t cycles; /* about, for 64 bytes of text like the sample */
    Buckets buckets;
    uint8_t *filter; /* by hash, in place of the buckets */
    const Window *chains[1 << CHAIN_BITS];
};

typedef struct {
    Value sample;
    uint16_t trigrams[1 << TRIGRAM_BITS];
    float shares[256];
} Frequencies;

KERNEL uint32_t hash_of(uint32_t bytes, int bits) {
    return bytes * 0x9e3779b1u >> (32 - bits);
}

KERNEL uint32_t window_at(const LiteralSet *set, const char *at) {
    uint32_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    return le32toh(bytes) & set->width_mask;
}

static uint32_t trigram_at(const char *text) {
    const uint8_t *at = (const uint8_t *)text;
    return hash_of((uint32_t)(at[0] | at[1] << 8 | at[2] << 16), TRIGRAM_BITS);
}

static void count_bytes(Frequencies *counts) {
    uint16_t bytes[256] = {};
    for (size_t i = 0; i < counts->sample.length; i++)
        bytes[(uint8_t)counts->sample.text[i]]++;
    for (size_t i = 0; i < 256; i++)
        counts->shares[i] = (float)(bytes[i] + 1) / (float)(counts->sample.length + 256);
}

/* About how many comparisons a hashed window would cause in the sample. Bytes taken singly tell the rare from
 * the very rare; trigrams show up the words that every line has. */
static float window_cost(const LiteralSet *set, const Frequencies *counts, const char *at) {
    float expected = (float)(counts->sample.length + 256);
    for (size_t i = 0; i < set->width; i++)
        expected *= counts->shares[(uint8_t)at[i]];
    int first = counts->trigrams[trigram_at(at)], last = counts->trigrams[trigram_at(at + set->width - 3)];
    int seen = first < last ? first : last;
    bool shared = set->chains[hash_of(window_at(set, at), CHAIN_BITS)] != NULL;
    return (expected + (float)(seen > TRIGRAM_NOISE ? seen : 0)) * (shared ? 2.0f : 1.0f);
}

static size_t rarest_offset(const LiteralSet *set, const Frequencies *counts, const Value *literal) {
    size_t best = 0;
    float least = 0, costs[LONGEST_STRIDE] = {};
    for (size_t i = 0; i + set->width <= literal->length; i++) {
        costs[i % set->stride] = window_cost(set, counts, literal->text + i);
        float cost = 0;
        for (size_t k = 0; k < set->stride; k++)
            cost += costs[k];
        if (i + 1 == set->stride || (i + 1 > set->stride && cost < least)) {
            least = cost;
            best = i + 1 - set->stride;
        }
    }
    return best;
}

static void add_window(LiteralSet *set, Value literal, size_t index, size_t offset) {
    Window *window = arena_take(&set->memory, sizeof *window);
    if (!window)
        return;
    uint32_t bytes = window_at(set, literal.text + offset);
    const Window **chain = &set->chains[hash_of(bytes, CHAIN_BITS)];
    *window = (Window){bytes, (uint32_t)offset, literal, index, *chain};
    *chain = window;
    if (set->filter)
        set->filter[hash_of(bytes, FILTER_BITS)] = 1;
}

/* For 64 bytes in which nothing passes. */
static size_t filter_cycles(const Buckets *buckets, size_t stride) {
    return !buckets->depth ? MASK_BYTES / stride * HASH_CYCLES
                           : buckets->depth * (buckets->sextets ? SEXTET_CYCLES : NIBBLE_CYCLES);
}

static void set_width(LiteralSet *set, size_t shortest) {
    set->width = shortest < HASH_WIDTH ? shortest : HASH_WIDTH;
    set->stride = shortest - set->width + 1;
    set->width_mask = UINT32_MAX >> 8 * (HASH_WIDTH - set->width);
    set->cycles = filter_cycles(&set->buckets, set->stride);
}

/* These two return how many places in the sample pass. */
static size_t fill_hashed(LiteralSet *set, const Value *literals, size_t count, Frequencies *counts) {
    const Value *sample = &counts->sample;
    size_t shortest = HASH_WIDTH + LONGEST_STRIDE - 1, passed = 0;
    for (size_t i = 0; i < count; i++)
        shortest = literals[i].length < shortest ? literals[i].length : shortest;
    set_width(set, shortest);
    if (!(set->filter = take_zeros(&set->memory, 1 << FILTER_BITS, 1)))
        return 0;
    for (size_t i = 0; i + 3 <= sample->length; i++)
        counts->trigrams[trigram_at(sample->text + i)]++;
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0, offset = rarest_offset(set, counts, &literals[i]); k < set->stride; k++)
            add_window(set, literals[i], i, offset + k);
    for (size_t i = 0; i + HASH_WIDTH <= sample->length; i += set->stride)
        passed += set->filter[hash_of(window_at(set, sample->text + i), FILTER_BITS)];
    return passed;
}

/* Short literals go first, since they have few windows to choose from. */
static size_t fill_buckets(LiteralSet *set, const Value *literals, size_t count, Frequencies *counts) {
    Dealer dealer = {.buckets = &set->buckets, .sample = &counts->sample, .shares = counts->shares};
    set_width(set, SHORTEST_WINDOW);
    for (size_t length = SHORTEST_WINDOW; length <= LONG_LITERAL; length++)
        for (size_t i = 0; i < count; i++)
            if ((literals[i].length < LONG_LITERAL ? literals[i].length : LONG_LITERAL) == length)
                add_window(set, literals[i], i, buckets_deal(&dealer, &literals[i]));
    return dealer.passed;
}

/* With buckets of no depth, it filters by hash. */
static LiteralSet *build(const Value *literals, size_t count, Frequencies *counts, const Buckets *buckets) {
    Arena memory = {};
    LiteralSet *set = take_zeros(&memory, 1, sizeof *set);
    if (!set)
        return NULL;
    set->memory = memory;
    set->buckets = *buckets;
    Value *copies = take_zeros(&set->memory, count, sizeof *copies);
    for (size_t i = 0; copies && i < count; i++)
        copies[i] =
            value_text(arena_copy(&set->memory, literals[i].text, literals[i].length), literals[i].length);
    if (copies && !set->memory.failed) {
        size_t passed = (buckets->depth ? fill_buckets : fill_hashed)(set, copies, count, counts);
        set->cycles += passed * CONFIRM_CYCLES * MASK_BYTES / (counts->sample.length + 1);
    }
    if (!set->memory.failed)
        return set;
    literals_free(set);
    return NULL;
}

LiteralSet *literals_new(const Value *literals, size_t count, const Value *sample, VectorWidth width) {
    Frequencies counts = {
        .sample = value_text(sample->text, sample->length < SAMPLE_LIMIT ? sample->length : SAMPLE_LIMIT)};
    count_bytes(&counts);
    bool in_buckets = width != WIDTH_PORTABLE && count <= MOST_IN_BUCKETS;
    LiteralSet *best = NULL;
    for (size_t depth = in_buckets ? SHORTEST_WINDOW : HASHED; depth <= HASHED; depth++) {
        Buckets buckets = {.depth = depth == HASHED ? 0 : depth, .sextets = width == WIDTH_64};
        if (best && filter_cycles(&buckets, LONGEST_STRIDE) >= best->cycles)
            continue;
        LiteralSet *set = build(literals, count, &counts, &buckets);
        bool better = !set || !best || set->cycles < best->cycles;
        literals_free(better ? best : set);
        if (better && !(best = set))
            break;
    }
    return best;
}

void literals_free(LiteralSet *set) {
    if (set) {
        Arena memory = set->memory;
        arena_free(&memory);
    }
}

KERNEL bool occurs(const Window *window, const LiteralSearch *search, const char *at) {
    size_t length = window->literal.length;
    if (window->bytes != window_at(search->set, at) || (size_t)(at - search->start) < window->offset ||
        search->end - (at - window->offset) < (ptrdiff_t)length)
        return false;
    at -= window->offset;
    uint64_t differences = load_word(at) ^ load_word(window->literal.text);
    if (length <= 8)
        return !(differences << 8 * (8 - length));
    differences |= load_word(at + length - 8) ^ load_word(window->literal.text + length - 8);
    return !differences && (length <= 16 || !memcmp(at + 8, window->literal.text + 8, length - 16));
}

/* The first window, from this one on in its chain, whose literal is there. */
KERNEL const Window *occurring(const Window *window, const LiteralSearch *search, const char *at) {
    while (window && !occurs(window, search, at))
        window = window->next;
    return window;
}

/* A window may be at start[i * stride] for each bit i of `places`. */
typedef struct {
    const char *start;
    uint64_t places;
} Block;

/* Ends the stretch early if its hits might not fit. */
KERNEL void confirm(LiteralSearch *search, const Block *blocks, size_t count, size_t stride) {
    const LiteralSet *set = search->set;
    const Window *last = NULL;
    const char *last_at = search->start;
    size_t hits = 0;
    for (const Block *block = blocks; block < blocks + count; block++) {
        if (hits > LITERAL_HITS - MASK_BYTES) {
            search->to = block->start;
            break;
        }
        for (uint64_t places = block->places; places; places &= places - 1) {
            const char *at = block->start + (size_t)__builtin_ctzll(places) * stride;
            const Window *window =
                occurring(set->chains[hash_of(window_at(set, at), CHAIN_BITS)], search, at);
            search->hits[hits].at = at;
            search->hits[hits].window = window;
            /* In a run of blanks, say, a literal occurs at every byte, and once is enough. */
            hits += window && (window != last || at != last_at + 1 || window->next);
            last = window;
            last_at = at;
        }
    }
    search->count = hits;
}

static void search_hashed(LiteralSearch *search) {
    const LiteralSet *set = search->set;
    Block blocks[STRETCH_BLOCKS];
    size_t stride = set->stride, count = 0;
    const char *start = search->from;
    for (int left = STRETCH_BLOCKS; left && start < search->end; left--, start += HASH_BATCH * stride) {
        uint64_t places = 0;
        const char *at = start + HASH_BATCH * stride;
#pragma GCC unroll 16
        for (int i = 0; i < HASH_BATCH; i++) {
            at -= stride;
            places = 2 * places + set->filter[hash_of(window_at(set, at), FILTER_BITS)];
        }
        blocks[count] = (Block){start, places};
        count += places != 0;
    }
    search->to = start;
    confirm(search, blocks, count, stride);
}

#if defined(__x86_64__)
KERNEL void search_filtered(LiteralSearch *search, const BucketFilter filter, const size_t depth) {
    const Buckets *buckets = &search->set->buckets;
    Block blocks[STRETCH_BLOCKS + 1];
    size_t count = 0;
    const char *start = search->from, *end = search->end;
    for (int left = STRETCH_BLOCKS; left && end - start >= (ptrdiff_t)depth; left--, start += MASK_BYTES) {
        uint64_t places = filter(buckets, start, depth);
        blocks[count] = (Block){start, places};
        count += places != 0;
    }
    /* The filter would read past the padding for the last few bytes. */
    if (start < end && end - start < (ptrdiff_t)depth) {
        blocks[count++] = (Block){start, mask_before(start, end)};
        start = end;
    }
    search->to = start;
    confirm(search, blocks, count, 1);
}

KERNEL void search_buckets(LiteralSearch *search, const BucketFilter filter) {
    if (search->set->buckets.depth == SHORTEST_WINDOW)
        search_filtered(search, filter, SHORTEST_WINDOW);
    else if (search->set->buckets.depth == SHORTEST_WINDOW + 1)
        search_filtered(search, filter, SHORTEST_WINDOW + 1);
    else
        search_filtered(search, filter, LONGEST_WINDOW);
}

WIDE static void search_nibbles(LiteralSearch *search) {
    search_buckets(search, nibble_places);
}

WIDEST_TARGET __attribute__((flatten)) static void search_sextets(LiteralSearch *search) {
    search_buckets(search, sextet_places);
}
#else
#define search_nibbles search_hashed
#define search_sextets search_hashed
#endif

void literals_begin(LiteralSearch *search, const LiteralSet *set, const char *start, const char *end) {
    search->set = set;
    search->start = search->from = search->to = search->line_end = start;
    search->end = end;
    search->count = search->next = 0;
}

/* Whether the next hit is before the limit. It searches further stretches as need be. */
static inline bool has_hit(LiteralSearch *search, const char *limit) {
    const LiteralSet *set = search->set;
    while (search->next == search->count && search->to < limit) {
        search->from = search->to;
        search->next = 0;
        (set->filter ? search_hashed : set->buckets.sextets ? search_sextets : search_nibbles)(search);
    }
    return search->next < search->count && search->hits[search->next].at < limit;
}

static void go_to(LiteralSearch *search, const char *at) {
    if (at < search->from || at > search->to) {
        search->from = search->to = at;
        search->count = search->next = 0;
    }
    while (search->next && search->hits[search->next - 1].at >= at)
        search->next--;
    while (search->next < search->count && search->hits[search->next].at < at)
        search->next++;
}

const char *literals_find(LiteralSearch *search, const char *at, uint64_t *found) {
    go_to(search, at);
    search->line_end = search->end;
    if (!has_hit(search, search->end))
        return search->end;
    const char *first = search->hits[search->next].at,
               *newline = memchr(first, '\n', (size_t)(search->end - first));
    search->line_end = newline ? newline + 1 : search->end;
    for (; found && has_hit(search, search->line_end); search->next++) {
        at = search->hits[search->next].at;
        for (const Window *window = search->hits[search->next].window; window;
             window = occurring(window->next, search, at))
            found[window->index / 64] |= (uint64_t)1 << window->index % 64;
    }
    return first;
}

/* Each literal is known by a window of a few of its bytes, the rarest in the sample. A filter finds the
 * places where some window may start, and only there are literals compared. Up to some dozens are dealt
 * into eight buckets, and filtered by table look-ups on the halves of 32 bytes at once, or with AVX-512 on
 * the low six bits of 64; more, by a hash of the window. */
#include "scan/literals.h"

#include "scan/fields.h"
#include "scan/masks.h"

enum {
    SAMPLE_LIMIT = 16 * 1024,
    TRIGRAM_BITS = 13,
    TRIGRAM_NOISE = 8, /* a count this low may come from other trigrams with the same hash */
    BUCKETS = 8,
    MOST_BY_SEXTETS = 64,
    MOST_BY_NIBBLES = 24,         /* the halves of a bucket's bytes also pass in each other's pairings */
    SHALLOW = LITERAL_MIN_LENGTH, /* the bytes that tell a literal alone in its bucket from other text */
    DEEP = 5,                     /* and one that shares it */
    HASH_WIDTH = 4,
    LONGEST_STRIDE = 4,
    HASH_BATCH = MASK_BYTES / LONGEST_STRIDE,
    FILTER_BITS = 16,
    CHAIN_BITS = 10,
};

typedef struct Window {
    uint32_t bytes;
    uint32_t offset; /* within the literal */
    Value literal;
    size_t index;
    const struct Window *next;
} Window;

/* For each value of a byte's low and high half, a bit for each bucket that has it. */
typedef struct {
    uint8_t low[16], high[16];
} Nibbles;

struct LiteralSet {
    Arena memory;
    size_t width;  /* of a window */
    size_t stride; /* a literal has this many windows in a row, so the hash filter can skip places */
    uint32_t width_mask;
    size_t depth; /* how many bytes from a window's start the filter tests */
    Nibbles nibbles[DEEP];
    bool widest; /* `sextets` serve in place of `nibbles` */
    uint8_t sextets[DEEP][64];
    uint8_t *filter; /* by hash, in place of the buckets */
    const Window *chains[1 << CHAIN_BITS];
};

typedef struct {
    uint16_t bytes[256], trigrams[1 << TRIGRAM_BITS];
    size_t length;
    /* For each bucket and byte of its windows, about what share of the text passes. */
    double passing[BUCKETS][DEEP];
} Frequencies;

typedef struct {
    const char *start, *end; /* the first occurrence brings the end forward to its line's */
    const char *first;
    uint64_t *found; /* NULL to stop at the first */
} Search;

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

static void count_sample(Frequencies *counts, const Value *sample) {
    counts->length = sample->length < SAMPLE_LIMIT ? sample->length : SAMPLE_LIMIT;
    for (size_t i = 0; i + 3 <= counts->length; i++) {
        counts->bytes[(uint8_t)sample->text[i]]++;
        counts->trigrams[trigram_at(sample->text + i)]++;
    }
}

static double share_of(const Frequencies *counts, char byte) {
    return (counts->bytes[(uint8_t)byte] + 1) / ((double)counts->length + 256);
}

/* About how many comparisons the window would cause in the sample. Bytes taken singly tell the rare from the
 * very rare; trigrams show up the words that every line has. */
static double window_cost(const LiteralSet *set, const Frequencies *counts, const char *at, size_t left) {
    size_t tested = set->depth < left ? set->depth : left;
    double expected = (double)counts->length + 256;
    for (size_t i = 0; i < tested; i++)
        expected *= share_of(counts, at[i]);
    int first = counts->trigrams[trigram_at(at)], last = counts->trigrams[trigram_at(at + tested - 3)];
    int seen = first < last ? first : last;
    bool shared = set->chains[hash_of(window_at(set, at), CHAIN_BITS)] != NULL;
    return (expected + (seen > TRIGRAM_NOISE ? seen : 0)) * (shared ? 2 : 1);
}

static size_t rarest_offset(const LiteralSet *set, const Frequencies *counts, const Value *literal) {
    size_t best = 0;
    double least = 0, costs[LONGEST_STRIDE] = {0};
    for (size_t i = 0; i + set->width <= literal->length; i++) {
        costs[i % set->stride] = window_cost(set, counts, literal->text + i, literal->length - i);
        double cost = 0;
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

static void let_pass(LiteralSet *set, size_t bucket, size_t position, uint8_t byte) {
    uint8_t bit = (uint8_t)(1 << bucket);
    set->nibbles[position].low[byte & 15] |= bit;
    set->nibbles[position].high[byte >> 4] |= bit;
    set->sextets[position][byte & 63] |= bit;
}

/* What would pass at a position of the bucket with this window in it too. Past its end, anything does. */
static double passing_with(const LiteralSet *set, const Frequencies *counts, size_t bucket, size_t position,
                           const Value *window) {
    double before = counts->passing[bucket][position];
    if (position >= window->length)
        return 1;
    char byte = window->text[position];
    return set->sextets[position][byte & 63] >> bucket & 1 ? before : before + share_of(counts, byte);
}

/* Into the bucket where it lets the least more text pass. */
static void add_to_bucket(LiteralSet *set, Frequencies *counts, const Value *window) {
    size_t best = 0;
    double least = 0;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        double before = 1, after = 1;
        for (size_t i = 0; i < set->depth; i++) {
            before *= counts->passing[bucket][i];
            after *= passing_with(set, counts, bucket, i, window);
        }
        if (bucket == 0 || after - before < least) {
            least = after - before;
            best = bucket;
        }
    }
    for (size_t i = 0; i < set->depth; i++) {
        counts->passing[best][i] = passing_with(set, counts, best, i, window);
        if (i < window->length)
            let_pass(set, best, i, (uint8_t)window->text[i]);
        for (int byte = 0; i >= window->length && byte < 256; byte++)
            let_pass(set, best, i, (uint8_t)byte);
    }
}

static void choose_filter(LiteralSet *set, const Value *literals, size_t count, VectorWidth width) {
    size_t shortest = HASH_WIDTH + LONGEST_STRIDE - 1;
    for (size_t i = 0; i < count; i++)
        shortest = literals[i].length < shortest ? literals[i].length : shortest;
    set->widest = width == WIDTH_64;
    bool in_buckets = width != WIDTH_PORTABLE && count <= (set->widest ? MOST_BY_SEXTETS : MOST_BY_NIBBLES);
    if (in_buckets)
        shortest = LITERAL_MIN_LENGTH;
    else
        set->filter = take_zeros(&set->memory, 1 << FILTER_BITS, 1);
    set->width = shortest < HASH_WIDTH ? shortest : HASH_WIDTH;
    set->stride = shortest - set->width + 1;
    set->width_mask = UINT32_MAX >> 8 * (HASH_WIDTH - set->width);
    set->depth = !in_buckets ? set->width : count > BUCKETS ? DEEP : SHALLOW;
}

LiteralSet *literals_new(const Value *literals, size_t count, const Value *sample, VectorWidth width) {
    Arena memory = {0};
    LiteralSet *set = take_zeros(&memory, 1, sizeof *set);
    if (!set)
        return NULL;
    set->memory = memory;
    choose_filter(set, literals, count, width);
    Frequencies counts = {0};
    count_sample(&counts, sample);
    for (size_t i = 0; i < count; i++) {
        Value copy = literals[i];
        if (!(copy.text = arena_copy(&set->memory, copy.text, copy.length)))
            break;
        size_t offset = rarest_offset(set, &counts, &copy);
        for (size_t k = 0; k < set->stride; k++)
            add_window(set, copy, i, offset + k);
        if (!set->filter && !set->memory.failed)
            add_to_bucket(set, &counts,
                          &(Value){.text = copy.text + offset, .length = copy.length - (uint32_t)offset});
    }
    if (!set->memory.failed)
        return set;
    literals_free(set);
    return NULL;
}

void literals_free(LiteralSet *set) {
    if (set) {
        Arena memory = set->memory;
        arena_free(&memory);
    }
}

KERNEL bool occurs(const Window *window, const Search *search, const char *at) {
    size_t length = window->literal.length;
    if ((size_t)(at - search->start) < window->offset ||
        search->end - (at - window->offset) < (ptrdiff_t)length)
        return false;
    at -= window->offset;
    uint64_t differences = load_word(at) ^ load_word(window->literal.text);
    if (length <= 8)
        return !(differences << 8 * (8 - length));
    return !differences && !memcmp(at + 8, window->literal.text + 8, length - 8);
}

/* Looks at block[i * stride] for each bit i of `places`. Returns whether the search is over. */
KERNEL bool confirm(const LiteralSet *set, Search *search, const char *block, uint64_t places,
                    size_t stride) {
    for (; places; places &= places - 1) {
        const char *at = block + (size_t)__builtin_ctzll(places) * stride;
        uint32_t bytes = window_at(set, at);
        for (const Window *window = set->chains[hash_of(bytes, CHAIN_BITS)]; window; window = window->next) {
            if (window->bytes != bytes || !occurs(window, search, at))
                continue;
            if (!search->first) {
                search->first = at;
                if (!search->found)
                    return true;
                const char *newline = memchr(at, '\n', (size_t)(search->end - at));
                search->end = newline ? newline : search->end;
            }
            search->found[window->index / 64] |= (uint64_t)1 << window->index % 64;
        }
    }
    return false;
}

static void search_hashed(const LiteralSet *set, Search *search) {
    size_t stride = set->stride;
    for (const char *block = search->start; block < search->end; block += HASH_BATCH * stride) {
        uint64_t places = 0;
        const char *at = block + HASH_BATCH * stride;
#pragma GCC unroll 16
        for (int i = 0; i < HASH_BATCH; i++) {
            at -= stride;
            places = 2 * places + set->filter[hash_of(window_at(set, at), FILTER_BITS)];
        }
        if (places && confirm(set, search, block, places, stride))
            return;
    }
}

#if defined(__x86_64__)
WIDE_TARGET KERNEL __m256i look_up(const uint8_t table[16], __m256i nibbles) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)), nibbles);
}

WIDE_TARGET KERNEL uint64_t nibble_half(const LiteralSet *set, const char *at, const size_t depth) {
    const __m256i half = _mm256_set1_epi8(15);
    __m256i all = _mm256_set1_epi8(-1);
#pragma GCC unroll 8
    for (size_t i = 0; i < depth; i++) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)(at + i));
        all &= look_up(set->nibbles[i].low, bytes & half) &
               look_up(set->nibbles[i].high, _mm256_srli_epi16(bytes, 4) & half);
    }
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(all, _mm256_setzero_si256()));
}

/* Bit i is set where a window may start at at[i]. */
typedef uint64_t (*Filter)(const LiteralSet *set, const char *at, size_t depth);

WIDE_TARGET static inline uint64_t nibble_places(const LiteralSet *set, const char *at, const size_t depth) {
    return nibble_half(set, at, depth) | nibble_half(set, at + VECTOR_SIZE, depth) << VECTOR_SIZE;
}

WIDEST_TARGET static inline uint64_t sextet_places(const LiteralSet *set, const char *at,
                                                   const size_t depth) {
    __m512i all = _mm512_set1_epi8(-1);
#pragma GCC unroll 8
    for (size_t i = 0; i < depth; i++)
        all &= _mm512_permutexvar_epi8(_mm512_loadu_si512(at + i), _mm512_loadu_si512(set->sextets[i]));
    return _mm512_test_epi8_mask(all, all);
}

KERNEL void search_filtered(const LiteralSet *set, Search *search, const Filter filter, const size_t depth) {
    for (const char *block = search->start; block < search->end; block += MASK_BYTES) {
        const char *end = search->end;
        uint64_t places = 0;
        /* With no call in this loop, the tables stay in registers. */
        while (end - block >= (ptrdiff_t)depth && !(places = filter(set, block, depth)))
            block += MASK_BYTES;
        /* The filter would read past the padding for the last few bytes. */
        if (confirm(set, search, block, !places && block < end ? mask_before(block, end) : places, 1))
            return;
    }
}

KERNEL void search_buckets(const LiteralSet *set, Search *search, const Filter filter) {
    if (set->depth == SHALLOW)
        search_filtered(set, search, filter, SHALLOW);
    else
        search_filtered(set, search, filter, DEEP);
}

WIDE static void search_nibbles(const LiteralSet *set, Search *search) {
    search_buckets(set, search, nibble_places);
}

WIDEST_TARGET __attribute__((flatten)) static void search_sextets(const LiteralSet *set, Search *search) {
    search_buckets(set, search, sextet_places);
}
#else
#define search_nibbles search_hashed
#define search_sextets search_hashed
#endif

const char *literals_find(const LiteralSet *set, const char *at, const char *end, uint64_t *found) {
    Search search = {at, end, NULL, found};
    (set->filter ? search_hashed : set->widest ? search_sextets : search_nibbles)(set, &search);
    return search.first ? search.first : end;
}

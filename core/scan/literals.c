/* Each literal is known by a window of a few of its bytes, the rarest in the sample. A filter finds the
 * places where some window may start, and only there are literals compared. Few literals are filtered by
 * table look-ups on the halves of 32 bytes at once, or with AVX-512 on the low six bits of 64; many, by a
 * hash of the window. */
#include "scan/literals.h"

#include "scan/fields.h"
#include "scan/masks.h"

enum {
    SAMPLE_LIMIT = 16 * 1024,
    TRIGRAM_BITS = 13,
    TRIGRAM_NOISE = 8, /* a count this low may come from other trigrams with the same hash */
    GROUP_SIZE = 8,
    MOST_GROUPS = 4,
    MOST_WIDEST_GROUPS = 8,
    NIBBLE_WIDTH = LITERAL_MIN_LENGTH,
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

/* For each value of a byte's low and high half, a bit for each literal of the group that has it. */
typedef struct {
    uint8_t low[16], high[16];
} Nibbles;

struct LiteralSet {
    Arena memory;
    size_t width;  /* of a window */
    size_t stride; /* a literal has this many windows in a row, so the hash filter can skip places */
    uint32_t width_mask;
    size_t groups; /* 0 with the hash filter */
    Nibbles nibbles[MOST_GROUPS][NIBBLE_WIDTH];
    bool widest; /* `sextets` serve in place of `nibbles` */
    uint8_t sextets[MOST_WIDEST_GROUPS][NIBBLE_WIDTH][64];
    uint8_t *filter;
    const Window *chains[1 << CHAIN_BITS];
};

typedef struct {
    uint16_t bytes[256], trigrams[1 << TRIGRAM_BITS];
    size_t length;
} Frequencies;

typedef struct {
    const char *start, *end;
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

/* About how many comparisons the window would cause in the sample. Bytes taken singly tell the rare from the
 * very rare; trigrams show up the words that every line has. */
static double window_cost(const LiteralSet *set, const Frequencies *counts, const char *at) {
    double size = (double)counts->length + 256, expected = size;
    for (size_t i = 0; i < set->width; i++)
        expected *= (counts->bytes[(uint8_t)at[i]] + 1) / size;
    int first = counts->trigrams[trigram_at(at)], last = counts->trigrams[trigram_at(at + set->width - 3)];
    int seen = first < last ? first : last;
    bool shared = set->chains[hash_of(window_at(set, at), CHAIN_BITS)] != NULL;
    return (expected + (seen > TRIGRAM_NOISE ? seen : 0)) * (shared ? 2 : 1);
}

static size_t rarest_offset(const LiteralSet *set, const Frequencies *counts, const Value *literal) {
    size_t best = 0;
    double least = 0, costs[LONGEST_STRIDE] = {0};
    for (size_t i = 0; i + set->width <= literal->length; i++) {
        costs[i % set->stride] = window_cost(set, counts, literal->text + i);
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
    for (size_t i = 0; set->groups && i < NIBBLE_WIDTH; i++, bytes >>= 8) {
        size_t group = index / GROUP_SIZE;
        uint8_t bit = (uint8_t)(1 << index % GROUP_SIZE);
        if (set->widest) {
            set->sextets[group][i][bytes & 63] |= bit;
        } else {
            set->nibbles[group][i].low[bytes & 15] |= bit;
            set->nibbles[group][i].high[bytes >> 4 & 15] |= bit;
        }
    }
}

static void choose_filter(LiteralSet *set, const Value *literals, size_t count, VectorWidth width) {
    size_t shortest = HASH_WIDTH + LONGEST_STRIDE - 1;
    for (size_t i = 0; i < count; i++)
        shortest = literals[i].length < shortest ? literals[i].length : shortest;
    set->widest = width == WIDTH_64;
    if (width != WIDTH_PORTABLE && count &&
        count <= (size_t)GROUP_SIZE * (set->widest ? MOST_WIDEST_GROUPS : MOST_GROUPS)) {
        set->groups = (count + GROUP_SIZE - 1) / GROUP_SIZE;
        shortest = NIBBLE_WIDTH;
    } else {
        set->filter = take_zeros(&set->memory, 1 << FILTER_BITS, 1);
    }
    set->width = shortest < HASH_WIDTH ? shortest : HASH_WIDTH;
    set->stride = shortest - set->width + 1;
    set->width_mask = UINT32_MAX >> 8 * (HASH_WIDTH - set->width);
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

/* Looks at block[i * stride] for each bit i of `places`. Returns the one that ends the search, or NULL. */
KERNEL const char *confirm(const LiteralSet *set, const Search *search, const char *block, uint64_t places,
                           size_t stride) {
    for (; places; places &= places - 1) {
        const char *at = block + (size_t)__builtin_ctzll(places) * stride;
        uint32_t bytes = window_at(set, at);
        for (const Window *window = set->chains[hash_of(bytes, CHAIN_BITS)]; window; window = window->next) {
            if (window->bytes != bytes || !occurs(window, search, at))
                continue;
            if (!search->found)
                return at;
            search->found[window->index / 64] |= (uint64_t)1 << window->index % 64;
        }
    }
    return NULL;
}

static const char *search_hashed(const LiteralSet *set, const Search *search) {
    size_t stride = set->stride;
    for (const char *block = search->start; block < search->end; block += HASH_BATCH * stride) {
        uint64_t places = 0;
        const char *at = block + HASH_BATCH * stride;
#pragma GCC unroll 16
        for (int i = 0; i < HASH_BATCH; i++) {
            at -= stride;
            places = 2 * places + set->filter[hash_of(window_at(set, at), FILTER_BITS)];
        }
        if (places && (at = confirm(set, search, block, places, stride)))
            return at;
    }
    return search->end;
}

#if defined(__x86_64__)
WIDE_TARGET KERNEL __m256i look_up(const uint8_t table[16], __m256i nibbles) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table)), nibbles);
}

/* Bit i is set where a window starts at at[i]. */
WIDE_TARGET KERNEL uint64_t nibble_places(const LiteralSet *set, const char *at, const size_t groups) {
    const __m256i half = _mm256_set1_epi8(15), none = _mm256_setzero_si256();
    __m256i any = none;
#pragma GCC unroll 4
    for (size_t group = 0; group < groups; group++) {
        __m256i all = _mm256_set1_epi8(-1);
#pragma GCC unroll 4
        for (int i = 0; i < NIBBLE_WIDTH; i++) {
            const Nibbles *nibbles = &set->nibbles[group][i];
            __m256i bytes = _mm256_loadu_si256((const __m256i *)(at + i));
            all &= look_up(nibbles->low, bytes & half) &
                   look_up(nibbles->high, _mm256_srli_epi16(bytes, 4) & half);
        }
        any |= all;
    }
    return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(any, none));
}

WIDE_TARGET KERNEL const char *search_groups(const LiteralSet *set, const Search *search,
                                             const size_t groups) {
    const char *block = search->start, *end = search->end;
    for (;; block += MASK_BYTES) {
        uint64_t places = 0;
        /* With no call in this loop, the tables stay in registers. */
        for (; end - block >= NIBBLE_WIDTH; block += MASK_BYTES) {
            places = nibble_places(set, block, groups) | nibble_places(set, block + VECTOR_SIZE, groups)
                                                             << 32;
            if (places)
                break;
        }
        const char *at = places ? confirm(set, search, block, places, 1) : end;
        if (at)
            return at;
    }
}

WIDE static const char *search_nibbles(const LiteralSet *set, const Search *search) {
    switch (set->groups) {
    case 1: return search_groups(set, search, 1);
    case 2: return search_groups(set, search, 2);
    case 3: return search_groups(set, search, 3);
    default: return search_groups(set, search, MOST_GROUPS);
    }
}

/* Bit i is set where a window may start at at[i]. */
WIDEST_TARGET KERNEL uint64_t sextet_places(const LiteralSet *set, const char *at, const size_t groups) {
    __m512i any = _mm512_setzero_si512();
#pragma GCC unroll 8
    for (size_t group = 0; group < groups; group++) {
        __m512i all = _mm512_set1_epi8(-1);
#pragma GCC unroll 4
        for (int i = 0; i < NIBBLE_WIDTH; i++)
            all &= _mm512_permutexvar_epi8(_mm512_loadu_si512(at + i),
                                           _mm512_loadu_si512(set->sextets[group][i]));
        any |= all;
    }
    return _mm512_test_epi8_mask(any, any);
}

WIDEST_TARGET KERNEL const char *search_sextet_groups(const LiteralSet *set, const Search *search,
                                                      const size_t groups) {
    const char *block = search->start, *end = search->end;
    for (;; block += MASK_BYTES) {
        uint64_t places = 0;
        while (end - block >= NIBBLE_WIDTH && !(places = sextet_places(set, block, groups)))
            block += MASK_BYTES;
        const char *at = places ? confirm(set, search, block, places, 1) : end;
        if (at)
            return at;
    }
}

WIDEST_TARGET static const char *search_sextets(const LiteralSet *set, const Search *search) {
    switch (set->groups) {
    case 1: return search_sextet_groups(set, search, 1);
    case 2:
    case 3: return search_sextet_groups(set, search, 3);
    case 4:
    case 5:
    case 6: return search_sextet_groups(set, search, 6);
    default: return search_sextet_groups(set, search, MOST_WIDEST_GROUPS);
    }
}
#else
#define search_nibbles search_hashed
#define search_sextets search_hashed
#endif

static const char *run(const LiteralSet *set, Search search) {
    if (!set->groups)
        return search_hashed(set, &search);
    return set->widest ? search_sextets(set, &search) : search_nibbles(set, &search);
}

const char *literals_find(const LiteralSet *set, const char *at, const char *end) {
    return run(set, (Search){at, end, NULL});
}

void literals_mark(const LiteralSet *set, const char *at, const char *end, uint64_t *found) {
    run(set, (Search){at, end, found});
}

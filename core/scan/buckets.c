#include "scan/buckets.h"

/* So few places in the sample are no sign that a window is common. */
enum { MOST_OFFSETS = 16, CHANCE_PLACES = 4 };

/* A window in the bucket that suits it, and about what share of all places it would add to those that pass.
 */
typedef struct {
    Value window;
    size_t bucket;
    float added;
    bool counted;
    size_t passed; /* once it is counted: the places in the sample that would then pass */
} Choice;

static size_t low_of(const Buckets *buckets, uint8_t byte) {
    return byte & (buckets->sextets ? 63 : 15);
}

static size_t high_of(const Buckets *buckets, uint8_t byte) {
    return buckets->sextets ? 0 : byte >> 4;
}

/* Past a window's end, anything passes. */
static float passing_with(const Dealer *dealer, size_t bucket, size_t place, const Value *window) {
    if (place >= window->length)
        return 1;
    const BucketBits *bits = &dealer->buckets->places[place];
    const Passing *passing = &dealer->passing[bucket][place];
    uint8_t byte = (uint8_t)window->text[place];
    size_t low = low_of(dealer->buckets, byte), high = high_of(dealer->buckets, byte);
    bool new_low = !(bits->low[low] >> bucket & 1), new_high = !(bits->high[high] >> bucket & 1);
    return passing->share + (new_low ? passing->with_low[low] : 0) +
           (new_high ? passing->with_high[high] : 0) + (new_low && new_high ? dealer->shares[byte] : 0);
}

/* By the shares of single bytes, as if they came at random. */
static Choice best_bucket(const Dealer *dealer, Value window) {
    Choice best = {.window = window};
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        float before = 1, after = 1;
        for (size_t place = 0; place < dealer->buckets->depth; place++) {
            before *= dealer->passing[bucket][place].share;
            after *= passing_with(dealer, bucket, place, &window);
        }
        if (bucket == 0 || after - before < best.added) {
            best.added = after - before;
            best.bucket = bucket;
        }
    }
    return best;
}

/* The halves of a bucket's bytes also pass in each other's pairings. */
static void update_passing(Dealer *dealer, size_t bucket, size_t place, const BucketBits *next) {
    const Buckets *buckets = dealer->buckets;
    const BucketBits *known = &buckets->places[place];
    Passing *passing = &dealer->passing[bucket][place];
    size_t lows = low_of(buckets, UINT8_MAX) + 1;
    for (size_t high = 0; high <= high_of(buckets, UINT8_MAX); high++) {
        if ((next->high[high] ^ known->high[high]) >> bucket & 1) {
            passing->share += passing->with_high[high];
            for (size_t byte = high * lows; byte <= UINT8_MAX && high_of(buckets, (uint8_t)byte) == high;
                 byte++)
                passing->with_low[low_of(buckets, (uint8_t)byte)] += dealer->shares[byte];
        }
    }
    for (size_t low = 0; low < lows; low++) {
        if ((next->low[low] ^ known->low[low]) >> bucket & 1) {
            passing->share += passing->with_low[low];
            for (size_t byte = low; byte <= UINT8_MAX; byte += lows)
                passing->with_high[high_of(buckets, (uint8_t)byte)] += dealer->shares[byte];
        }
    }
}

static Buckets with_choice(Buckets buckets, const Choice *choice) {
    uint8_t bit = (uint8_t)(1 << choice->bucket);
    for (size_t place = 0; place < buckets.depth; place++) {
        bool within = place < choice->window.length;
        int first = within ? (uint8_t)choice->window.text[place] : 0, last = within ? first : UINT8_MAX;
        for (int byte = first; byte <= last; byte++) {
            buckets.places[place].low[low_of(&buckets, (uint8_t)byte)] |= bit;
            buckets.places[place].high[high_of(&buckets, (uint8_t)byte)] |= bit;
        }
    }
    return buckets;
}

/* A bucket may by chance let a common word pass, which only counting shows. */
static void count_in_sample(const Dealer *dealer, Choice *choice) {
    Buckets buckets = with_choice(*dealer->buckets, choice);
    BucketFilter filter = buckets.sextets ? sextet_places : nibble_places;
    const Value *sample = dealer->sample;
    for (size_t at = 0; at + MASK_BYTES + LONGEST_WINDOW <= sample->length; at += MASK_BYTES)
        for (uint64_t places = filter(&buckets, sample->text + at, buckets.depth); places;
             places &= places - 1)
            choice->passed++;
    if (choice->passed > dealer->passed + CHANCE_PLACES)
        choice->added += (float)(choice->passed - dealer->passed) / (float)sample->length;
    choice->counted = true;
}

size_t buckets_deal(Dealer *dealer, const Value *literal) {
    Choice choices[MOST_OFFSETS], *best = choices;
    size_t count = 0;
    do
        choices[count] = best_bucket(dealer, value_text(literal->text + count, literal->length - count));
    while (++count < MOST_OFFSETS && count + SHORTEST_WINDOW <= literal->length);
    for (;; count_in_sample(dealer, best)) {
        for (Choice *choice = choices; choice < choices + count; choice++)
            best = choice->added < best->added ? choice : best;
        if (best->counted)
            break;
    }
    Buckets next = with_choice(*dealer->buckets, best);
    for (size_t place = 0; place < next.depth; place++)
        update_passing(dealer, best->bucket, place, &next.places[place]);
    *dealer->buckets = next;
    dealer->passed = best->passed;
    return (size_t)(best - choices);
}

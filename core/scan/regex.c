#include "scan/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    BYTES_BEFORE_JIT = 8 * 1024, /* compiling costs more than a small input takes to interpret */
    RESERVE_BYTES = 32 * 1024,
    RESERVE_PER_CODE_BYTE = 512,
    JIT_STACK_START = 64 * 1024,
    JIT_STACK_LIMIT = 16 * 1024 * 1024,
    HEAP_LIMIT_KIB = 256 * 1024,
    STEPS_PER_TEXT = 10 * 1000 * 1000,
    STEPS_PER_BYTE = 20,
    LONG_TEXT = 32 * 1024,
    FIRST_WINDOW = 16,
};

static constexpr double SECONDS_PER_TEXT = 2;
static constexpr double BYTES_PER_SECOND = 4 * 1024 * 1024;
static constexpr double QUICK_WINDOW_SECONDS = 0.2;

/* The JIT compiler of PCRE2 10.42 can crash if an allocation fails, so it has memory put by. */
typedef struct {
    char *bytes;
    size_t size, used;
    bool open;
} Reserve;

typedef enum { OPENING_UNTRIED, OPENING_POSSIBLE, OPENING_HOPELESS } Opening;

typedef struct {
    Splitter splitter;
    Reserve reserve;
    pcre2_code *code;
    pcre2_match_data *match;
    const PCRE2_SIZE *offsets;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    size_t interpreted_bytes, longest_text;
    bool jit;
    bool resumable; /* a search gives the same match when it goes on from a later start */
    bool anchored;
    uint8_t openings[256]; /* an Opening for each first byte */
} Regex;

static void *allocate(size_t size, void *context) {
    Reserve *reserve = context;
    void *block = malloc(size);
    size_t aligned = (size | 15) + 1;
    if (block || !reserve->open || aligned > reserve->size - reserve->used)
        return block;
    reserve->used += aligned;
    return reserve->bytes + reserve->used - aligned;
}

static void release(void *block, void *context) {
    const Reserve *reserve = context;
    if ((uintptr_t)block - (uintptr_t)reserve->bytes >= reserve->used)
        free(block);
}

static bool compile_for_jit(Regex *regex) {
    Reserve *reserve = &regex->reserve;
    size_t code_size, size = 0;
    pcre2_pattern_info(regex->code, PCRE2_INFO_SIZE, &code_size);
    reserve->size = RESERVE_BYTES + RESERVE_PER_CODE_BYTE * code_size;
    reserve->open = (reserve->bytes = malloc(reserve->size)) != NULL;
    if (reserve->open && pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE) == 0)
        pcre2_pattern_info(regex->code, PCRE2_INFO_JITSIZE, &size); /* (*NO_JIT) succeeds with no code */
    reserve->open = false;
    if (!reserve->used) {
        free(reserve->bytes);
        reserve->bytes = NULL;
    }
    return size > 0;
}

static int match_with_jit(Regex *regex, PCRE2_SPTR text, size_t length, size_t start) {
    int status = pcre2_jit_match(regex->code, text, length, start, 0, regex->match, regex->context);
    if (status != PCRE2_ERROR_JIT_STACKLIMIT || regex->stack)
        return status;
    regex->stack = pcre2_jit_stack_create(JIT_STACK_START, JIT_STACK_LIMIT, NULL);
    pcre2_jit_stack_assign(regex->context, NULL, regex->stack);
    return pcre2_jit_match(regex->code, text, length, start, 0, regex->match, regex->context);
}

static int search(Regex *regex, PCRE2_SPTR text, size_t length, size_t start) {
    int status = regex->jit ? match_with_jit(regex, text, length, start) : PCRE2_ERROR_JIT_STACKLIMIT;
    if (status == PCRE2_ERROR_JIT_STACKLIMIT)
        status = pcre2_match(regex->code, text, length, start, PCRE2_NO_JIT, regex->match, regex->context);
    return status;
}

static double thread_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

/* The match limit begins afresh at each starting place, so it lets a search be quadratic. The places are
 * tried a window at a time, with a look at the clock in between. */
static int search_long_text(Regex *regex, PCRE2_SPTR text, size_t length) {
    double now = thread_seconds(), deadline = now + SECONDS_PER_TEXT + (double)length / BYTES_PER_SECOND;
    int status = PCRE2_ERROR_NOMATCH;
    for (size_t start = 0, window = FIRST_WINDOW; status == PCRE2_ERROR_NOMATCH && start <= length;) {
        double before = now;
        pcre2_set_offset_limit(regex->context, start + window <= length ? start + window - 1 : PCRE2_UNSET);
        status = now < deadline ? search(regex, text, length, start) : PCRE2_ERROR_MATCHLIMIT;
        now = thread_seconds();
        start += window;
        window *= now - before < QUICK_WINDOW_SECONDS ? 2 : 1;
    }
    pcre2_set_offset_limit(regex->context, PCRE2_UNSET);
    return status;
}

/* Most lines fail an anchored pattern at their first byte, which a partial match shows once and for all. */
static bool starts_hopelessly(Regex *regex, PCRE2_SPTR text) {
    uint8_t *opening = &regex->openings[*text];
    if (*opening == OPENING_UNTRIED) {
        int status = pcre2_match(regex->code, text, 1, 0, PCRE2_PARTIAL_HARD | PCRE2_NO_JIT, regex->match,
                                 regex->context);
        *opening = status == PCRE2_ERROR_NOMATCH ? OPENING_HOPELESS : OPENING_POSSIBLE;
    }
    return *opening == OPENING_HOPELESS;
}

static int match(Regex *regex, PCRE2_SPTR text, size_t length) {
    if (regex->anchored && length && starts_hopelessly(regex, text))
        return PCRE2_ERROR_NOMATCH;
    if (length > regex->longest_text) {
        regex->longest_text = length;
        uint64_t steps = STEPS_PER_TEXT + (uint64_t)length * STEPS_PER_BYTE;
        pcre2_set_match_limit(regex->context, steps < UINT32_MAX ? (uint32_t)steps : UINT32_MAX);
    }
    if (regex->interpreted_bytes < BYTES_BEFORE_JIT) {
        regex->interpreted_bytes += length + 16;
        regex->jit = regex->interpreted_bytes >= BYTES_BEFORE_JIT && compile_for_jit(regex);
    }
    return length > LONG_TEXT && regex->resumable ? search_long_text(regex, text, length)
                                                  : search(regex, text, length, 0);
}

static SplitResult split(Splitter *splitter, const char *text, size_t length, Arena *scratch) {
    Regex *regex = (Regex *)splitter;
    int groups = match(regex, (PCRE2_SPTR)text, length);
    if (groups < 0) {
        scratch->failed |= groups == PCRE2_ERROR_NOMEMORY;
        splitter->problem = groups == PCRE2_ERROR_NOMATCH ? NULL : "the regex backtracks too much";
        return splitter->problem ? SPLIT_GAVE_UP : SPLIT_NO_MATCH;
    }
    for (size_t i = 0; i < splitter->count; i++) {
        PCRE2_SIZE start = regex->offsets[2 * i], end = regex->offsets[2 * i + 1];
        bool set = i < (size_t)groups && start != PCRE2_UNSET && start <= end;
        splitter->fields[i] = set ? value_text(text + start, end - start) : value_null();
    }
    return SPLIT_MATCH;
}

static void destroy(Splitter *splitter) {
    Regex *regex = (Regex *)splitter;
    pcre2_match_data_free(regex->match);
    pcre2_match_context_free(regex->context);
    pcre2_jit_stack_free(regex->stack);
    pcre2_code_free(regex->code);
    free(regex->reserve.bytes);
    free(splitter->fields);
    free(regex);
}

static bool prepare_matching(Regex *regex, const char *pattern, size_t length) {
    uint32_t options = 0;
    pcre2_pattern_info(regex->code, PCRE2_INFO_ALLOPTIONS, &options);
    regex->anchored = options & PCRE2_ANCHORED;
    regex->openings['\n'] = OPENING_POSSIBLE; /* alone, it would pass for the end that `$` looks for */
    regex->resumable =
        !regex->anchored && !memmem(pattern, length, "(*", 2) && !memmem(pattern, length, "\\G", 2);
    regex->match = pcre2_match_data_create_from_pattern(regex->code, NULL);
    regex->context = pcre2_match_context_create(NULL);
    if (!regex->match || !regex->context)
        return false;
    pcre2_set_heap_limit(regex->context, HEAP_LIMIT_KIB);
    regex->offsets = pcre2_get_ovector_pointer(regex->match);
    regex->splitter.count = pcre2_get_ovector_count(regex->match);
    regex->splitter.fields = calloc(regex->splitter.count, sizeof(Value));
    return regex->splitter.fields != NULL;
}

Splitter *regex_splitter(const char *pattern, size_t length, RegexError *error) {
    *error = (RegexError){};
    Regex *regex = calloc(1, sizeof *regex);
    if (!regex)
        return NULL;
    regex->splitter = (Splitter){.split = split, .destroy = destroy};
    int code = PCRE2_ERROR_HEAP_FAILED;
    pcre2_general_context *memory = pcre2_general_context_create(allocate, release, &regex->reserve);
    pcre2_compile_context *settings = memory ? pcre2_compile_context_create(memory) : NULL;
    if (settings && !pcre2_set_newline(settings, PCRE2_NEWLINE_LF)) /* the default depends on the build */
        regex->code = pcre2_compile((PCRE2_SPTR)pattern, length, PCRE2_NEVER_UTF | PCRE2_USE_OFFSET_LIMIT,
                                    &code, &error->offset, settings);
    pcre2_compile_context_free(settings);
    pcre2_general_context_free(memory);
    if (regex->code && prepare_matching(regex, pattern, length))
        return &regex->splitter;
    if (!regex->code && code != PCRE2_ERROR_HEAP_FAILED)
        pcre2_get_error_message(code, (PCRE2_UCHAR *)error->message, sizeof error->message);
    destroy(&regex->splitter);
    return NULL;
}

const char *regex_group_name(const Splitter *splitter, size_t index, size_t *group) {
    const pcre2_code *code = ((const Regex *)splitter)->code;
    uint32_t count, size;
    PCRE2_SPTR table;
    pcre2_pattern_info(code, PCRE2_INFO_NAMECOUNT, &count);
    pcre2_pattern_info(code, PCRE2_INFO_NAMEENTRYSIZE, &size);
    pcre2_pattern_info(code, PCRE2_INFO_NAMETABLE, (void *)&table);
    if (index >= count)
        return NULL;
    PCRE2_SPTR entry = table + index * size;
    *group = (size_t)entry[0] << 8 | entry[1];
    return (const char *)entry + 2;
}

void regex_version(char version[REGEX_VERSION_SIZE]) {
    pcre2_config(PCRE2_CONFIG_VERSION, version);
}

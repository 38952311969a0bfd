/* `starved SCENE STRIDE PATH` plays a scene again and again, failing each of its allocations in turn: that
 * one alone, and then all from it on. The answer must be right or an error, the instance must then give the
 * right one, and nothing may leak. It fails the first few that each place in the code makes, and every
 * STRIDEth. */
#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <locale.h>
#include <moonsift.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A sanitizer has its own allocator, and finds leaks itself. */
#ifdef __SANITIZE_ADDRESS__
#define REAL(name) __interceptor_##name
#define COUNTS_BLOCKS false
#else
#define REAL(name) __libc_##name
#define COUNTS_BLOCKS true
#endif
#define ALLOCATOR __attribute__((no_sanitize("address", "undefined")))

// NOLINTBEGIN(bugprone-reserved-identifier)
void *REAL(malloc)(size_t), *REAL(calloc)(size_t, size_t), *REAL(realloc)(void *, size_t), REAL(free)(void *);
// NOLINTEND(bugprone-reserved-identifier)

enum { MOST_ALLOCATIONS = 1 << 20, FIRST_FEW = 2 };

static atomic_long made, live, first_failed, last_failed;
static void *callers[MOST_ALLOCATIONS];
static bool recording;

static thread_local bool loading_locale;

/* glibc itself leaks if an allocation fails in here. */
locale_t newlocale(int categories, const char *name, locale_t base) {
    locale_t (*load)(int, const char *, locale_t);
    loading_locale = true;
    *(void **)&load = dlsym(RTLD_NEXT, "newlocale");
    locale_t locale = load(categories, name, base);
    loading_locale = false;
    return locale;
}

/* A sanitizer gives up if the C library cannot allocate for it. */
ALLOCATOR static bool is_spared(void *caller) {
    Dl_info own, library;
    return !COUNTS_BLOCKS && dladdr(caller, &own) && dladdr(gnu_get_libc_version(), &library) &&
           own.dli_fbase == library.dli_fbase;
}

ALLOCATOR static bool refuses(void *caller, bool is_new) {
    long number = ++made;
    if (recording && number < MOST_ALLOCATIONS)
        callers[number] = caller;
    bool refused = number >= first_failed && number <= last_failed && !loading_locale && !is_spared(caller);
    live += is_new && !refused;
    errno = refused ? ENOMEM : errno;
    return refused;
}

ALLOCATOR void *malloc(size_t size) {
    return refuses(__builtin_return_address(0), true) ? NULL : REAL(malloc)(size);
}

ALLOCATOR void *calloc(size_t count, size_t size) {
    return refuses(__builtin_return_address(0), true) ? NULL : REAL(calloc)(count, size);
}

ALLOCATOR void *realloc(void *block, size_t size) {
    return refuses(__builtin_return_address(0), !block) ? NULL : REAL(realloc)(block, size);
}

ALLOCATOR void free(void *block) {
    live -= block != NULL;
    REAL(free)(block);
}

static const char *path;
static char bytes[1 << 20];
static size_t length;
static uint64_t digest;

static int absorb(void *, const char *text, size_t size) {
    for (size_t i = 0; i < size; i++)
        digest = digest * 1000003 + (unsigned char)text[i];
    return 0;
}

static int absorb_record(void *context, size_t count, const char *const *names,
                         const moonsift_value *values) {
    for (size_t i = 0; i < count; i++) {
        absorb(context, names[i], strlen(names[i]));
        absorb(context, values[i].text, values[i].length);
        digest += (uint64_t)values[i].integer;
    }
    return 0;
}

static int same(void *, moonsift_call *call, size_t, const moonsift_value *arguments) {
    moonsift_return(call, arguments);
    return 0;
}

#define STEP(call)         \
    do {                   \
        int code = (call); \
        if (code)          \
            return code;   \
    } while (0)

static int run_and_render(moonsift *sift, const char *report, const char *output) {
    STEP(moonsift_add_input(sift, path));
    STEP(moonsift_run(sift, report));
    return moonsift_render(sift, output, absorb, NULL);
}

static int play_default(moonsift *sift) {
    return run_and_render(sift, NULL, "json");
}

static int play_table(moonsift *sift) {
    moonsift_value value;
    STEP(moonsift_load_rule(sift, "mine", "return format { extends = 'access' }"));
    STEP(moonsift_set(sift, "format", "mine"));
    STEP(moonsift_define(sift, "same", same, NULL));
    STEP(moonsift_set(sift, "zone", "Europe/Paris"));
    STEP(moonsift_set(sift, "by", "same(method) .. capture(target, '^/(\\w*)') as key"));
    STEP(moonsift_set(sift, "show", "count, p50(bytes), distinct(client), last(user_agent), max(target)"));
    STEP(run_and_render(sift, "top", "text"));
    STEP(moonsift_cell(sift, NULL, 0, NULL, &value));
    absorb(NULL, value.text, value.length);
    STEP(moonsift_eval(sift, "tables.top", &value));
    return absorb(NULL, value.text, value.length);
}

static int play_threads(moonsift *sift) {
    STEP(moonsift_set(sift, "format", "access"));
    STEP(moonsift_set(sift, "threads", "2"));
    STEP(moonsift_set(sift, "chunk-size", "200"));
    return run_and_render(sift, "top", "json");
}

static int play_saved(moonsift *sift) {
    STEP(moonsift_set(sift, "save", "saved.sift"));
    STEP(run_and_render(sift, "top", "json"));
    STEP(moonsift_set(sift, "save", NULL));
    STEP(moonsift_add_input(sift, "saved.sift"));
    STEP(moonsift_run(sift, "top"));
    return moonsift_render(sift, "json", absorb, NULL);
}

static int push_halves(moonsift *sift, const char *report) {
    STEP(moonsift_begin(sift, report, "pushed"));
    STEP(moonsift_push(sift, bytes, length / 2));
    STEP(moonsift_peek(sift));
    STEP(moonsift_push(sift, bytes + length / 2, length - length / 2));
    STEP(moonsift_end(sift));
    return moonsift_render(sift, "json", absorb, NULL);
}

static int play_pushed(moonsift *sift) {
    return push_halves(sift, NULL);
}

static int play_records(moonsift *sift) {
    STEP(moonsift_on_record(sift, absorb_record, NULL));
    return push_halves(sift, "records");
}

static int play_command(moonsift *sift) {
    const char *arguments[] = {"moonsift", "records", "-o", "csv", path};
    return moonsift_command(sift, 5, arguments,
                            &(moonsift_console){sizeof(moonsift_console), absorb, NULL, NULL, 0, 0, 0});
}

static int (*play)(moonsift *);
static uint64_t right_digest;
static char message[1000];

/* What is wrong, or NULL. */
static const char *judge(moonsift *sift, long *errors) {
    digest = 0;
    int code = play(sift);
    last_failed = 0;
    snprintf(message, sizeof message, "%d: %s", code, moonsift_error(sift));
    if (!code)
        return digest == right_digest ? NULL : "a wrong answer";
    ++*errors;
    if (code != MOONSIFT_NO_MEMORY && !strstr(message, "memory"))
        return "an error that does not blame memory";
    moonsift_end(sift);
    moonsift_run(sift, NULL); /* takes any input that was added */
    digest = 0;
    code = play(sift);
    snprintf(message, sizeof message, "%d: %s", code, moonsift_error(sift));
    return code || digest != right_digest ? "the instance is not usable afterwards" : NULL;
}

static const char *trial(long first, long last, long *errors) {
    long before = live;
    made = 0;
    first_failed = first;
    last_failed = last;
    moonsift *sift = moonsift_open(MOONSIFT_NO_SITE_RULES);
    const char *problem = sift ? judge(sift, errors) : NULL;
    last_failed = 0;
    moonsift_close(sift);
    return !problem && COUNTS_BLOCKS && live > before ? "a leak" : problem;
}

static bool is_repeat(long number) {
    long count = 0;
    for (long i = 1; i < number && count < FIRST_FEW; i++)
        count += callers[i] == callers[number];
    return count == FIRST_FEW;
}

static long rehearse(void) {
    for (int round = 0; round < 2; round++) { /* the first fills the C library's caches */
        made = 0;
        digest = 0;
        recording = true;
        moonsift *sift = moonsift_open(MOONSIFT_NO_SITE_RULES);
        if (play(sift)) {
            printf("%s\n", moonsift_error(sift));
            exit(2);
        }
        moonsift_close(sift);
    }
    right_digest = digest;
    recording = false;
    return made < MOST_ALLOCATIONS ? made : MOST_ALLOCATIONS - 1;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        int (*play)(moonsift *);
    } scenes[] = {{"default", play_default}, {"table", play_table},     {"threads", play_threads},
                  {"pushed", play_pushed},   {"records", play_records}, {"command", play_command},
                  {"saved", play_saved}};
    for (size_t i = 0; argc == 4 && i < sizeof scenes / sizeof *scenes; i++)
        play = strcmp(scenes[i].name, argv[1]) == 0 ? scenes[i].play : play;
    FILE *file = play ? fopen(path = argv[3], "rb") : NULL;
    if (!file)
        return 2;
    length = fread(bytes, 1, sizeof bytes, file);
    fclose(file);
    long total = rehearse(), stride = strtol(argv[2], NULL, 10), errors = 0, problems = 0;
    for (long number = 1; number <= total && problems < 20; number++) {
        for (int onward = 0; onward < 2 && (number % stride == 0 || !is_repeat(number)); onward++) {
            long last = onward ? MOST_ALLOCATIONS : number;
            const char *problem = trial(number, last, &errors);
            if (problem && strcmp(problem, "a leak") == 0) /* the C library may have been filling a cache */
                problem = trial(number, last, &errors);
            if (problem)
                problems += printf("%ld%s: %s (%s)\n", number, onward ? " on" : "", problem, message) > 0;
        }
    }
    printf("%ld allocations, %ld errors\n", total, errors);
    return problems || !errors;
}

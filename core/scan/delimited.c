/* Rows are read 64 bytes at a time, as masks of their separators and of what lies within quotes. */
#include "scan/delimited.h"

#include "scan/backslash.h"
#include "scan/fields.h"
#include "scan/masks.h"

#include <stdlib.h>

typedef struct {
    size_t column, field;
} Wanted;

typedef struct {
    ArenaSplitter base;
    DelimitedStyle style;
    size_t separator_length;
    Wanted *wanted; /* by column, and then one that no row reaches */
} DelimitedSplitter;

/* What one block of a row hands to the next. */
typedef struct {
    const char *end;
    const char *unclaimed; /* where the next separator of several bytes can start */
    uint64_t quoted;       /* the bytes from an opening quote up to its closing one */
    uint64_t may_open;     /* 1 if a quote in the next byte would open */
    bool any_quote;
} RowScan;

KERNEL RowScan begin_row(const char *row, const char *end) {
    return (RowScan){.end = end, .unclaimed = row, .may_open = 1};
}

/* Of the candidates for a long separator's last byte, those that are one. */
KERNEL uint64_t whole_separators(RowScan *scan, const char *block, uint64_t candidates, const char *separator,
                                 size_t length) {
    uint64_t whole = 0;
    for (; candidates; candidates &= candidates - 1) {
        const char *after = block + __builtin_ctzll(candidates) + 1;
        if ((size_t)(after - scan->unclaimed) >= length && !memcmp(after - length, separator, length)) {
            whole |= candidates & -candidates;
            scan->unclaimed = after;
        }
    }
    return whole;
}

/* Quotes alternate between opening and closing, and a doubled one closes and reopens. One that would open
 * anywhere but after a field's end or a closing quote is an ordinary byte, and is left out. */
KERNEL void follow_quotes(RowScan *scan, uint64_t quotes, uint64_t field_ends, const bool wide) {
    uint64_t carried = -(scan->quoted >> 63);
    for (;;) {
        scan->quoted = mask_parity(quotes, wide) ^ carried;
        uint64_t ends = (field_ends | quotes) & ~scan->quoted;
        uint64_t strays = quotes & scan->quoted & ~(ends << 1 | scan->may_open);
        if (!strays) {
            scan->may_open = ends >> 63;
            return;
        }
        quotes ^= strays & -strays;
    }
}

/* The last byte of each separator outside quotes. A field may also start after any of `newlines`. */
KERNEL uint64_t scan_block(RowScan *scan, const char *block, const DelimitedStyle *style,
                           size_t separator_length, uint64_t newlines, const bool wide) {
    uint64_t within = mask_before(block, scan->end);
    uint64_t separators = mask_equal(block, style->separator[separator_length - 1], wide) & within;
    if (__builtin_expect(separator_length > 1, 0))
        separators = whole_separators(scan, block, separators, style->separator, separator_length);
    uint64_t quotes = style->quote ? mask_equal(block, style->quote, wide) & within : 0;
    scan->any_quote |= quotes != 0;
    if (!scan->any_quote) {
        scan->may_open = separators >> 63;
        return separators;
    }
    follow_quotes(scan, quotes, separators | newlines, wide);
    return separators & ~scan->quoted;
}

/* An empty separator is the byte 0. */
static size_t separator_length_of(const DelimitedStyle *style) {
    return style->separator[0] && style->separator[1] ? strlen(style->separator) : 1;
}

/* Starts after the opening quote. */
static Value copy_unquoted(char quote, const char *at, const char *end, Arena *scratch) {
    char *copy = arena_take(scratch, (size_t)(end - at)), *out = copy;
    if (!copy)
        return value_text(at, 0);
    for (bool open = true; at < end; at++) {
        if (open && *at == quote && (at + 1 == end || at[1] != quote)) {
            open = false;
        } else {
            at += open && *at == quote;
            *out++ = *at;
        }
    }
    return value_text(copy, (size_t)(out - copy));
}

KERNEL Value decode(const DelimitedStyle *style, const RowScan *scan, const char *start, const char *end,
                    Arena *scratch, const bool wide) {
    Value value = value_text(start, (size_t)(end - start));
    if (scan->any_quote && start < end && *start == style->quote)
        value = vector_find(start + 1, end, style->quote, wide) == end - 1
                    ? value_text(start + 1, value.length - 2)
                    : copy_unquoted(style->quote, start + 1, end, scratch);
    end = value.text + value.length;
    if (style->escapes && vector_find(value.text, end, '\\', wide) < end)
        return backslash_undo(BACKSLASH_TSV, value.text, end, scratch);
    return value;
}

typedef struct {
    DelimitedSplitter *splitter;
    RowScan scan;
    Arena *scratch;
    const Wanted *wanted; /* the next one */
    size_t column;        /* the next one to be taken */
    EntryVisitor visit;   /* or NULL, to set the wanted fields */
    void *context;
} Row;

/* Takes the next column, which is [start, end). False to stop. */
KERNEL bool take_column(Row *row, const char *start, const char *end, const bool wide) {
    Value value = decode(&row->splitter->style, &row->scan, start, end, row->scratch, wide);
    if (row->visit) {
        Value key = value_int((int64_t)++row->column), copy = value;
        return row->visit(row->context, &key, &copy);
    }
    Splitter *splitter = &row->splitter->base.splitter;
    splitter->fields[row->wanted->field] = value;
    splitter->seen[row->wanted->field] = true;
    row->column = (++row->wanted)->column;
    return true;
}

KERNEL SplitResult read_row(Splitter *splitter, const char *text, size_t length, Arena *scratch,
                            EntryVisitor visit, void *context, const bool wide) {
    DelimitedSplitter *self = (DelimitedSplitter *)splitter;
    const char *end = text + length, *field = text;
    Row row = {self,   begin_row(text, end), scratch, self->wanted, visit ? 0 : self->wanted->column, visit,
               context};
    size_t passed = 0; /* the columns before the one that starts at `field` */
    for (const char *block = text; block < end; block += MASK_BYTES) {
        uint64_t separators = scan_block(&row.scan, block, &self->style, self->separator_length, 0, wide);
        size_t count = (size_t)__builtin_popcountll(separators);
        const char *stops = block + 1 - self->separator_length;
        if (passed + count >= self->style.most) {
            const char *extra = stops + mask_nth(separators, self->style.most - passed - 1, wide);
            return split_refuse(splitter, "the row has more columns than the header", (size_t)(extra - text));
        }
        while (row.column < passed + count) {
            size_t n = row.column - passed;
            const char *start = n ? block + mask_nth(separators, n - 1, wide) + 1 : field;
            if (!take_column(&row, start, stops + mask_nth(separators, n, wide), wide))
                return SPLIT_MATCH;
        }
        passed += count;
        field = separators ? block + MASK_BYTES - __builtin_clzll(separators) : field;
    }
    if (row.scan.quoted >> 63)
        return split_refuse(splitter, "the field has no closing quote", (size_t)(field - text));
    if (passed + 1 < self->style.least)
        return split_refuse(splitter, "the row has fewer columns than the header", length);
    while (row.column == passed)
        take_column(&row, field, end, wide);
    for (; !visit && row.wanted < self->wanted + splitter->count; row.wanted++)
        splitter->fields[row.wanted->field] = value_null();
    return SPLIT_MATCH;
}

static SplitResult entries_portable(Splitter *splitter, const char *text, size_t length, Arena *scratch,
                                    EntryVisitor visit, void *context) {
    return read_row(splitter, text, length, scratch, visit, context, false);
}

WIDE static SplitResult entries_wide(Splitter *splitter, const char *text, size_t length, Arena *scratch,
                                     EntryVisitor visit, void *context) {
    return read_row(splitter, text, length, scratch, visit, context, true);
}

static SplitResult split_portable(Splitter *splitter, const char *text, size_t length, Arena *scratch) {
    return entries_portable(splitter, text, length, scratch, NULL, NULL);
}

WIDE static SplitResult split_wide(Splitter *splitter, const char *text, size_t length, Arena *scratch) {
    return read_row(splitter, text, length, scratch, NULL, NULL, true);
}

static int by_column(const void *a, const void *b) {
    const Wanted *left = a, *right = b;
    return (left->column > right->column) - (left->column < right->column);
}

Splitter *delimited_splitter(const DelimitedStyle *style, const size_t *columns, size_t count, bool wide) {
    DelimitedSplitter *self = arena_splitter_new(sizeof *self, count);
    if (!self)
        return NULL;
    self->base.splitter.split = wide ? split_wide : split_portable;
    self->base.splitter.entries = wide ? entries_wide : entries_portable;
    self->style = *style;
    self->style.most += !style->most; /* even an empty row has a column */
    self->separator_length = separator_length_of(style);
    self->wanted = take_zeros(&self->base.memory, count + 1, sizeof(Wanted));
    if (self->wanted) {
        for (size_t i = 0; i < count; i++)
            self->wanted[i] = (Wanted){columns[i], i};
        qsort(self->wanted, count, sizeof(Wanted), by_column);
        self->wanted[count].column = SIZE_MAX;
    }
    return arena_splitter_finish(&self->base);
}

KERNEL const char *quoted_row_end(const DelimitedStyle *style, const char *row, const char *end,
                                  const bool wide) {
    RowScan scan = begin_row(row, end);
    size_t separator_length = separator_length_of(style);
    for (const char *block = row; block < end; block += MASK_BYTES) {
        uint64_t newlines = mask_equal(block, '\n', wide) & mask_before(block, end);
        scan_block(&scan, block, style, separator_length, newlines, wide);
        newlines &= ~scan.quoted;
        if (newlines)
            return block + __builtin_ctzll(newlines);
    }
    return end;
}

KERNEL const char *row_end(const DelimitedStyle *style, const char *row, const char *end, const bool wide) {
    const char *stop = vector_find2(row, end, '\n', style->quote ? style->quote : '\n', wide);
    return stop == end || *stop == '\n' ? stop : quoted_row_end(style, row, end, wide);
}

static const char *row_end_portable(const DelimitedStyle *style, const char *row, const char *end) {
    return row_end(style, row, end, false);
}

WIDE static const char *row_end_wide(const DelimitedStyle *style, const char *row, const char *end) {
    return row_end(style, row, end, true);
}

const char *delimited_row_end(const DelimitedStyle *style, const char *row, const char *end, bool wide) {
    return wide ? row_end_wide(style, row, end) : row_end_portable(style, row, end);
}

const char *delimited_last_row(const DelimitedStyle *style, const char *text, const char *end, bool wide) {
    for (const char *row = text;;) {
        const char *quote = style->quote ? memchr(row, style->quote, (size_t)(end - row)) : NULL;
        const char *newline = memrchr(row, '\n', (size_t)((quote ? quote : end) - row));
        row = newline ? newline + 1 : row;
        if (!quote || (newline = delimited_row_end(style, row, end, wide)) == end)
            return row;
        row = newline + 1;
    }
}

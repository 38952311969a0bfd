/* PCRE2 patterns, over bytes. */
#ifndef MOONSIFT_REGEX_H
#define MOONSIFT_REGEX_H

#include "scan/splitter.h"

typedef struct {
    char message[160];
    size_t offset;
} RegexError;

/* Field 0 is the whole match, and field i is group i. On NULL, an empty message means no memory. */
Splitter *regex_splitter(const char *pattern, size_t length, RegexError *error);

/* The name of the index-th named group, and its number; NULL past the last. */
const char *regex_group_name(const Splitter *splitter, size_t index, size_t *group);

enum { REGEX_VERSION_SIZE = 64 };
void regex_version(char version[REGEX_VERSION_SIZE]);

#endif

/* Lua's static library is often built for programs only, and then its references to the standard streams
 * cannot be linked into a shared library. The libraries point them here instead. Nothing that would use them
 * (print, loadfile, the default panic) is ever called. */
#include <stdio.h>

#define HIDDEN __attribute__((visibility("hidden")))

// NOLINTNEXTLINE(bugprone-reserved-identifier): the linker chooses these names
HIDDEN FILE *const __wrap_stdin = NULL, *const __wrap_stdout = NULL, *const __wrap_stderr = NULL;

/* Lua's static library is often built for programs only, and then its references to the standard streams
 * cannot be linked into a shared library. The build points them here instead. Nothing that would use them
 * (print, loadfile, the default panic) is ever called. */
#include <stdio.h>

__attribute__((visibility("hidden"))) FILE *const no_stdin = NULL, *const no_stdout = NULL,
                                                  *const no_stderr = NULL;

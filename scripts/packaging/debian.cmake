# Adjusts the staged files to Debian's ways.
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions) # where Debian's zsh looks
execute_process(COMMAND gzip -9n ${share}/man/man1/moonsift.1 COMMAND_ERROR_IS_FATAL ANY)

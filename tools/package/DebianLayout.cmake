# Run by cpack on the staged tree, for the two places where Debian differs from a plain prefix.
set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
execute_process(COMMAND gzip -9n ${share}/man/man1/lx.1 COMMAND_ERROR_IS_FATAL ANY)

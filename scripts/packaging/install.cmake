# What `cmake --install` and CPack lay out. Every path inside it is relative, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(here ${CMAKE_CURRENT_LIST_DIR})
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/moonsift)

set_target_properties(moonsift_lua PROPERTIES INSTALL_RPATH "$ORIGIN/../..")
set_target_properties(moonsift_cli moonsift_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS moonsift_cli)
install(PROGRAMS scripts/moonsift-slurm TYPE BIN)
install(TARGETS moonsift_shared moonsift_static EXPORT moonsift INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS moonsift_lua DESTINATION ${CMAKE_INSTALL_LIBDIR}/lua/5.4)
install(FILES include/moonsift.h TYPE INCLUDE)

install(EXPORT moonsift NAMESPACE moonsift:: FILE moonsift-config.cmake DESTINATION ${config_folder})
write_basic_package_version_file(moonsift-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/moonsift-config-version.cmake DESTINATION ${config_folder})

file(RELATIVE_PATH pkgconfig_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN dependency_flags " " private_libraries)
configure_file(${here}/moonsift.pc.in moonsift.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/moonsift.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The library has the rules built in. These copies are for reading, and for starting a site's own from.
install(DIRECTORY rules DESTINATION ${CMAKE_INSTALL_DATADIR}/moonsift)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(CODE "
  set(program \"$<TARGET_FILE:moonsift_cli>\")
  set(version ${PROJECT_VERSION})
  set(page \"${PROJECT_BINARY_DIR}/moonsift.1\")
  include(\"${here}/manual.cmake\")")
install(FILES ${PROJECT_BINARY_DIR}/moonsift.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${here}/moonsift.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME moonsift)
install(FILES ${here}/moonsift.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _moonsift)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_SOURCE_GENERATOR "")
  set(CPACK_PACKAGE_FILE_NAME moonsift-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_CONTACT "The moonsift project" CACHE STRING "The packages' maintainer")
  set(CPACK_PACKAGE_DESCRIPTION
      "Reads job logs, accounting, daemon statistics, MPI traces and other logs, and
prints the table that matters. Lua rules teach it new formats and reports.
Has the command, a C library with its header, and a module for Lua 5.4.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PROJECT_CONFIG_FILE ${here}/cpack.cmake)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION admin)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS tzdata)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS lua5.4)
  include(CPack)
endif()

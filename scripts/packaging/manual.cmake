# Writes the man page, with its reports, formats, commands and options taken from the program's own help.
# Needs `program`, `version` and `page`.
execute_process(COMMAND ${CMAKE_COMMAND} -E env MOONSIFT_PATH= XDG_CONFIG_HOME=/nonexistent ${program} --help
                OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "\nReports:.*\nStatus:" text "${help}")
string(REGEX REPLACE "\n+Status:$" "" text "${text}")
string(REPLACE "\\" "\\e" text "${text}")
string(REPLACE "-" "\\-" text "${text}")
string(REPLACE "'" "\\(aq" text "${text}")
string(REGEX REPLACE "\n      +" "  " text "${text}") # unfolds
string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*)  +" "\n.TP\n\\\\fB\\1\\\\fR\n\\\\&" text "${text}")
string(REGEX REPLACE "\n  " "\n" text "${text}")
string(REGEX REPLACE "  +" " " text "${text}")
foreach(title Reports Formats Commands Options)
  string(TOUPPER ${title} heading)
  string(REGEX REPLACE "\n+${title}:\n" "\n.SH ${heading}\n" text "${text}")
endforeach()
string(STRIP "${text}" sections)
configure_file(${CMAKE_CURRENT_LIST_DIR}/moonsift.1.in ${page} @ONLY)

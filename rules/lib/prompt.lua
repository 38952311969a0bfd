-- A shell's prompt, which is often copied along with what a command printed.
local prompt = {}

---A regex for the start of such a line.
prompt.REGEX = [=[(?x: (?:\([\w./-]+\)\ )?                          # (base)
  (?: [\w.-]+@[\w.-]+ (?: :[~/][^\s,;|]*? | \ [^\s,;|]+\  ) [$\#%>]  # ada@login01:~$ and ada@mac ~ %
    | \[ [\w.-]+@[\w.-]+ [\ :] [^]\t]* \] \ ?[$\#%]                  # [ada@login01 ~]$
    | -?\w*sh-[\d.]+ [$\#]                                           # bash-4.2$
    | (?:PS\ )? [A-Z]:\\ [^>\t]* >                                   # PS C:\logs>
    | \$ (?=\ *$)
  ) (?:\ |$) )]=]

function prompt.fail()
  fail("it is a shell's prompt or a comment")
end

return prompt

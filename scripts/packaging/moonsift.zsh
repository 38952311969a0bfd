#compdef moonsift
# Completion for zsh. The program says what can come next, so a site's rules and their options are included.
local -a lines described
local line result=1

lines=(${(f)"$(${~words[1]} complete -- "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
compset -P 1 '--[^=]#='
for line in ${lines:#:files}; do
  described+=("${line/$'\t'/:}")
done
_describe -t words moonsift described && result=0
(( ${lines[(Ie):files]} )) && _files && result=0
return result

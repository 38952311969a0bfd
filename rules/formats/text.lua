-- Any text, line by line. It is what reads a log that no other format recognises.
return format {
  about = "Any text, with each line as a record; used when no other format fits",
  fallback = true,
  report = "patterns",

  line { "text", "{text}", when = 'text ~= ""' },

  -- Binary files in a folder are passed over.
  detect = function(head)
    local start = head:sub(1, 1024)
    return not (start:find("\0", 1, true) and start:find("[^\0]\0[^\0]")) and nil
  end,

  examples = {
    { "\n  disk 3 is full  \n", { text = "  disk 3 is full" } },
  },
}

return format {
  about = "Power readings: PWR1, then a time, a node and its watts in each 16 bytes",
  binary = true,
  kind { "reading", "time:time, node, watts:number" },

  detect = function(head)
    return head:sub(1, 4) == "PWR1"
  end,

  read = function(_, input)
    input:skip(4)
    while input:peek(1) ~= "" do
      local time, node, watts = input:unpack("<I4 c8 f")
      emit("reading", { time = time, node = node:match("[^\0]*"), watts = watts })
    end
  end,

  top = { by = "node", show = "mean(watts), max(watts)" },
  examples = { { "PWR1" .. string.pack("<I4 c8 f", 60, "n01", 250.5), { time = 60, node = "n01", watts = 250.5 } } },
}

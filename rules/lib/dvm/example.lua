-- A whole file for the rules' examples: one processor that spent 3 s computing and 1 s passing messages.
local matrix = ("<dddddd"):pack(0, 3, 0, 0, 0, 1) .. ("\0"):rep((18 * 18 - 2) * 24)
local root = ("<hh i4i4i4i4i4 c24 d c48"):pack(0, 21, 7, 90, 2000000000, 1, 1, "", 1, "") .. matrix .. "heat.f\0"
local sizes = ("<hhhhh hhhh"):pack(1, 2, 4, 4, 8, 0, 0, 0, 9)
return sizes .. ("<i4i4i4i4 i4i4i4 I4d"):pack(1, 3, 0, 1, 67 + #root, #root, 0, 4096, 1) .. "4\0unix\0a\0" .. root

-- A trace for examples, in which rank 0 waits two seconds for a message from rank 1.
local STATE, EVENT, HALF = "<i4i4 i4xxxxc24c40", "<i4i4 i4i4xxxxi4dd", "<i4i4 i4i4i4i4i4xxxxd"

return STATE:pack(5, 80, 1, "0 0 255", "MPI_Send")
  .. STATE:pack(5, 80, 2, "0 255 0", "MPI_Recv")
  .. HALF:pack(4, 40, 1, 1, 0, 7, 64, 2)
  .. EVENT:pack(2, 40, 1, 1, 0, 2, 2.5)
  .. HALF:pack(4, 40, 0, 0, 1, 7, 4096, 3)
  .. EVENT:pack(2, 40, 0, 2, 0, 0, 3)
  .. string.pack("<i4i4", 1, 8)

-- --follow: poll, read and show, until the host asks to finish or the pipes end.
local Reader = require "engine.reader"
local Session = require "engine.stores.session"
local native = require "native"
local settings = require "script.settings"

local following = {}

local DEFAULT_INTERVAL, REFRESH_SECONDS, PIPE_PAUSE, FILE_PAUSE, LONGEST_PAUSE = 1, 60, 0.1, 0.25, 60
-- Looking at idle files may take this share of the time, and showing or saving the tables this much.
local IDLE_SHARE, SHOWING_SHARE = 0.005, 0.2
local MOST_PEEKS, DETECTION_PAUSES, CLEAR_SCREEN = 12, 10, "\27[H\27[J"

---@return number
local function clock()
  return select(2, native.now())
end

---How many bytes of whole lines the first inputs have shown, and whether they can show no more.
---@param session Session
---@param job Job
---@return integer bytes
---@return boolean full
local function heads(session, job)
  local bytes, full = 0, session.tracker.given[1] == nil
  for i = 1, math.min(session.tracker.count, MOST_PEEKS) do
    local file, head = job:peek(i)
    local usable = file and (file.long or head:find("%S[^\n]*\n") or head:find("%z"))
    bytes, full = bytes + (usable and #head or 0), full and (not file or file.long or job:ended(i))
  end
  return bytes, full
end

---Waits for a line to tell the format by, and on a pipe for the rest of what is being written with it.
---@param session Session
---@param job Job
local function await_input(session, job)
  local values, earlier, pauses = settings.values, 0, 0
  if (values.format or values.pattern or values.regex) and not Reader.format_named(values.format).header then
    return
  end
  while true do
    local bytes, full = heads(session, job)
    pauses = pauses + (bytes > 0 and 1 or 0)
    local enough = bytes > 0 and (bytes == earlier or not session.pipes[1] or pauses > DETECTION_PAUSES)
    if enough or full or native.wait(session.pipes[1] and PIPE_PAUSE or FILE_PAUSE) then
      return
    end
    earlier = bytes
    session:poll(job)
  end
end

---@class Display
---@field console Console
---@field publish fun(produce: fun(outlet: Outlet): Document, boolean): Document, string[]
---@field redraws? boolean
---@field told? table<string, boolean>

---Off a terminal, a warning is given once, though its counts go on rising.
---@param display Display
---@param messages string[]
local function tell(display, messages)
  for _, message in ipairs(messages) do
    local gist = message:match("[^\n]*"):gsub("%d+ %a+", "")
    if display.redraws or not display.told[gist] then
      display.told[gist] = true
      display.console.err:write("moonsift: " .. message .. "\n")
    end
  end
end

---Shows the report so far.
---@param session Session
---@param display Display
local function show(session, display)
  local _, messages = display.publish(function(outlet)
    local document = session:document(outlet, true)
    display.console.out:write(display.redraws and CLEAR_SCREEN or "")
    return document, false
  end)
  tell(display, messages)
end

---@param session Session
---@param display Display
local function keep_reading(session, display)
  local values, unshown, shown_at, next_at = settings.values, true, 0, 0
  local shows = not session.streaming and (display.redraws or values.write or values.interval)
  repeat
    local began = clock()
    local news, now = session:read(), clock()
    if session.pipes[1] and not session.tracker.given[1] and session:pipe_status() then
      return
    end
    local pause = session.pipes[1] and PIPE_PAUSE or FILE_PAUSE
    pause = not news and math.min(math.max(pause, (now - began) / IDLE_SHARE), LONGEST_PAUSE)
      or session.pipes[1] and 0.001
      or pause
    unshown = unshown or news or values.write and now > shown_at + REFRESH_SECONDS
    if unshown and now >= next_at then
      if shows then
        show(session, display)
      end
      session:commit()
      unshown, shown_at = false, clock()
      next_at = now + math.max(values.interval or DEFAULT_INTERVAL, (shown_at - now) / SHOWING_SHARE)
    end
  until native.wait(unshown and math.min(pause, next_at - now) or pause)
  session:read()
end

---@param request Request
---@param display Display
---@return Document final
---@return string[] messages
function following.run(request, display)
  native.following(true)
  request.outlet, request.commits_later = not settings.values.write and display.console.out or nil, true
  display.told = {}
  local session <close> = Session.open(request, function(opening, job)
    tell(display, opening.tracker.listing.warnings) -- a misspelt name would otherwise be awaited in silence
    await_input(opening, job)
  end)
  function session.context.say(text)
    display.console.out:write(text)
  end
  display.redraws = display.console.columns > 0 and not settings.values.write and not session.streaming
  keep_reading(session, display)
  -- Records that go straight out cannot be previewed, and a state file must stay open to more.
  local at_end = session.pipes[1] and not session.tracker.given[1] or session.streaming and not settings.values.state
  if at_end and session:pipe_status() then
    session:finish()
  end
  local document, messages = display.publish(function(outlet)
    local final = session:document(outlet)
    display.console.out:write(display.redraws and CLEAR_SCREEN or "")
    return final, session.streaming
  end)
  session:commit()
  return document, messages
end

return following

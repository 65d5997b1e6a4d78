-- Keeps and drops a record's before-images: see `images.py`. Its history lists them.
-- include: memory/erasure/erase
local MOST_IN_A_RUN, MOST = 64, 400

local function is_of(image, aspect)
  return unfold(image).body:find('"aspect":"' .. aspect .. '"', 1, true)
end

-- Once a record has many images, one agent's changes in a row share an image, so that they cannot push out
-- the older images. Says whether this change was added to such an image.
local function extends_run(ids, aspect, time)
  for i = #ids >= MOST_IN_A_RUN and aspect ~= 'contribution' and aspect ~= 'credit' and #ids or 0, 1, -1 do
    local last = find(ids[i])
    if is_of(last, aspect) and last.ender == actor then
      last.ended = time
      save(last)
      return true
    elseif is_of(last, aspect) then
      return false
    end
  end
end

-- Stores an `Image` of `source`, a record or a contribution. Gives the stored image, if one was needed.
local function keep_image(source, image, time)
  local new, undo, ids = image.draft, open_scope(Const.UNDO), images_of(image.draft.lookup)
  if undo_window() == 0 or extends_run(ids, image.aspect, time) then
    return nil
  elseif #ids >= MOST then
    erase(find(ids[1]), 'replaced')
  end
  new.at, new.skew, new.flags, new.ended, new.ender = source.at, source.skew, new.flags or '', time, actor
  new.expires, new.occurred = math.min(now + undo_window(), source.expires or math.huge), source.occurred
  if image.aspect == 'text' or image.aspect == 'contribution' then
    new.edited, new.editor, new.asserted = source.edited, source.editor, source.asserted
  end
  place(undo, new)
  set_statements(new, image.statements)
  call('RPUSH', base .. Key.history .. new.lookup, new.id)
  count_replaced(1)
  note_move(new)
  return new
end

-- Keeps an image of a rule's pin or credit, which holds no text. `new` has any further fields.
local function keep_bare_image(rule, aspect, time, new)
  new.id, new.author, new.lookup = format('%s-%d', rule.id:sub(-32), time), rule.author, rule.id
  new.labels, new.body, new.terms = '', format('{"text":"","aspect":"%s"}', aspect), ''
  return keep_image(rule, { aspect = aspect, draft = new, statements = {} }, time)
end

-- Makes an image another record's, or its own record's under another id.
local function pass_image(image, id)
  if image and call('LREM', base .. Key.history .. image.lookup, 1, image.id) == 1 then
    image.lookup = id
    save(image)
    call('RPUSH', base .. Key.history .. id, image.id)
  end
end

local function set_pin(rule, is_pinned)
  rule.flags = rule.flags:gsub(Flag.pinned, '') .. (is_pinned and Flag.pinned or '')
  save(rule)
end

local function drop_images(id, aspect)
  for _, image_id in ipairs(images_of(id)) do
    local image = find(image_id)
    if is_of(image, aspect) then
      erase(image, 'replaced')
    end
  end
end

-- Moves all of a record's credit to `heir`. Without an heir, the credit is dropped.
local function pass_credit(record, heir)
  local credit = heir and whole_credit(record)
  if heir then
    pass_folded(record, heir)
  end
  drop_folded(record)
  drop_credit(record)
  if heir then
    put_credit(heir, unpack(credit))
  end
end

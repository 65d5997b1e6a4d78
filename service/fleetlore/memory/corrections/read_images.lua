-- include: memory/erasure/erase
local found, bytes = {}, 0
for i, image_id in ipairs({ unpack(images_of(id), first + 1) }) do
  local image = visible(find(image_id))
  found[i], bytes = image and stored(image) or false, bytes + (image and size_of(image) + (image.weight or 0) or 0)
  if bytes > 1000000 then
    break
  end
end
return found

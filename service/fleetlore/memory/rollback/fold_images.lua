-- include: memory/corrections/images
for _, fold in ipairs(folds) do
  if not if_unchanged(fold.image) then
    return 0
  end
end
allow_when_full()
stamp()
for _, fold in ipairs(folds) do
  local image, into = find(fold.image.id), find(fold.into)
  if into and fold.takes_end then
    into.ended, into.ender = image.ended, image.ender
    save(into)
  end
  if into then
    pass_credit(image, into)
  end
  erase(image, 'replaced')
end
return 1

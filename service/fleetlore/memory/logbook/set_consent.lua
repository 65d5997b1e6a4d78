-- include: scopes fences
local before, generation = read_person(user)
if consent ~= 'on' then
  allow_when_full() -- consent can always be withdrawn
end
stamp()
save_person(user, consent, generation)
raise_fences({ choice_fence, before ~= consent and change_fence or nil })
note_change('consent', nil, nil, nil, consent)
return done(int(generation))

"""The word lists of the analyzer. Changing one changes stored terms: raise `formats.ANALYZER`."""

_ENGLISH_STOP_WORDS = """
    a about also am an and any are as at be because been being both but by can could did do does doing
    each for from had has have having he her here hers herself him himself his how i if in into is it its
    itself just me my myself nor of on or our ours ourselves shall she should so some such than that the
    their theirs them themselves then there these they this those to too us very was we were what when
    where which while who whom whose why will with would you your yours yourself yourselves
"""
_RUSSIAN_STOP_WORDS = """
    а без бы был была были было быть в вам вас во вот вы где да для до его ее ей ему если есть еще же за и
    из или им их к как ко когда кто ли мне меня мы на нам нас но ну о об он она они оно от по при с со так
    там тебя то тоже тут ты у уже чем что чтобы эта эти это этот я
"""
STOP_WORDS = frozenset((_ENGLISH_STOP_WORDS + _RUSSIAN_STOP_WORDS).split())

# Written just so, these are names and not the stop words that they spell.
NAMES = frozenset({"A", "AM", "AS", "BE", "CAN", "IT", "OR", "US", "WHO", "Will"})

_NUMBER_WORDS = """
    zero four five seven eight nine three eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen
    nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion trillion
    first second third fourth fifth sixth seventh eighth ninth tenth
"""
NUMBER_WORDS = frozenset(_NUMBER_WORDS.split())

# Particles and pronouns of Chinese, Japanese and Korean: a lone character between them is a word.
FUNCTION_CHARACTERS = (
    "的了吗呢吧啊是在和与或及把被我你他她它们这那哪有个什么谁嗎與們這個麼誰"
    "のはがをにでともへやか"
    "은는이가을를에의와과도로서"
)

# Forms that a suffix stemmer cannot reach. Those with a second meaning (left, saw, bit) are left out.
_IRREGULAR = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
    child:children choose:chose,chosen come:came deal:dealt draw:drew,drawn drink:drank,drunk
    drive:drove,driven eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found
    fly:flew,flown foot:feet forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given
    go:goes,went,gone grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held index:indices
    keep:kept know:knew,known learn:learnt lend:lent lose:lost make:made man:men mean:meant meet:met
    mouse:mice overwrite:overwrote,overwritten pay:paid rebuild:rebuilt rerun:reran resend:resent
    rewrite:rewrote,rewritten ride:rode,ridden run:ran say:said see:seen seek:sought sell:sold send:sent
    shoot:shot show:shown sing:sang,sung sleep:slept speak:spoke,spoken spend:spent stand:stood
    steal:stole,stolen swim:swam take:took,taken teach:taught tell:told think:thought throw:threw,thrown
    tooth:teeth understand:understood wake:woke,woken wear:wore,worn win:won withdraw:withdrew,withdrawn
    woman:women write:wrote,written
"""
BASE_FORMS = {
    form: base
    for base, forms in (entry.split(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}

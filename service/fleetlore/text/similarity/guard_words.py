"""What the merge guard knows about words. All are in normalized form: "don't" is "dont"."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


DETERMINERS = _words("a an the this that these those its some few several")

# Words that can come and go without changing a claim.
FILLERS = DETERMINERS | _words("""
    am is are was were be been being has have had having do does did it there here which who whom and also
    too so thus just really very quite actually basically simply now already please indeed again finally
    currently presently furthermore moreover additionally um uh 地 得 了 着 过 已 已经 吧 呢 啊 呀 吗 嘛 哦
    也 都 就 还 又 很 非常 特别 十分 一下 一个 个 这 那 该 其 请 和 与 及 并 并且 刚 刚刚 刚才 现在 目前
    其实 基本上 进行
""")

# Words that may be added or exchanged, but whose place shows who does what to whom.
LINKS = _words("""
    of in on at to for from with by as into onto upon within via through about during
    then he she his her him i we you they my our your their me us them
    的 然后 是 在 从 到 至 向 往 给 对 于 为 被 把 将 由 比
""")

# "Deployed without errors" adds to "deployed": these deny only the words that follow them.
# So do the words of what is only planned, wanted or possible.
FORWARD_DENIALS = _words("""
    no without nothing zero 无 没有 will shall would should must might may can could gonna going todo plan
    plans planning intend intends want wants need needs try trying tried maybe perhaps
    probably possibly 计划 准备 打算 即将 将要 将会 可能
""")
NEGATIONS = FORWARD_DENIALS | _words("""
    not never none nobody nowhere neither nor non hardly barely scarcely false 不 没 未 非 别 勿 莫 否 无法
    ない ません なかっ 안 못 не нет ни без nicht kein keine nie ohne pas jamais sans nunca sin não sem niet
    geen ! != ❌ ✗ ✘ 🚫 ⛔ 👎
""")

# Words that take back the claim that they are added to, or make it one about another version of its thing.
REVERSALS = NEGATIONS | _words("""
    unable fail fails failed failing refused denied rejected forbidden impossible unsafe unlikely untrue avoid
    cancelled canceled aborted skipped except unless if whether almost nearly partly partially
    draft drafts preliminary provisional tentative interim proposed planned scheduled pending wip partial
    incomplete unfinished unsigned unapproved revised amended corrected final old outdated previous mock fake
    dummy sample test trial dry simulated template outline copy backup temporary estimated tomorrow soon
    失败 禁止 拒绝 避免 取消 如果 是否 差点 草稿 草案 初稿 模拟
""")

# No other language in Latin letters has these.
ENGLISH = _words("the and with from that this which were")

# Marks that change the number beside them.
SIGNS = _words("- + < > <= >= % $ € £ ¥ ± minus negative 负")

# A negation does not reach across these.
CONNECTIVES = _words("""
    and but because so then although though however after while since which 但 但是 因为 所以 然后 并 并且
""")

# Opposites among the words that could otherwise come and go.
CONTRASTS = [
    (_words(one), _words(other))
    for one, other in [
        ("to into onto for 到 至 向 往 给", "from by 从 由"),
        ("on onto in into", "off out"),
        ("is are was were has have had did 已 已经 了", "will would should must can 将 会 要 待"),
        ("i we my our me us", "you your they their them he she"),
        ("he his him", "she her"),
        ("this", "last next previous"),
        ("a an some few several", "all every each most many"),
        ("a an", "two three four five six seven eight nine ten 2 3 4 5 6 7 8 9 10"),
        ("a", "b c d e f g h j k l m n o p q r s t u v w x y z"),
        ("把 将", "被"),
    ]
]

CONTRACTIONS = {
    **{
        f"{verb}nt": (verb, "not")
        for verb in _words("is are was were has have had do does did could should would must need")
    },
    "cant": ("can", "not"),
    "cannot": ("can", "not"),
    "wont": ("will", "not"),
    "aint": ("is", "not"),
    "ive": ("i", "have"),
    "weve": ("we", "have"),
    "im": ("i", "am"),
    "theres": ("there", "is"),
}

NUMERALS = _words("""
    one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand
    million billion half 零 一 二 两 三 四 五 六 七 八 九 十 百 千 万 亿 半
""")

# Words that hold a negation's or a numeral's character without being one.
FALSE_FRIENDS = _words("""
    不断 不久 不仅 不过 不少 不错 未来 无线 无论 别人 别名 分别 级别 类别 区别 识别 否则 非洲 负载 负责 一直
    一起 一些 统一
""")

# Real words that lie one slip from another: two of these are a changed word, not a typo.
LOOKALIKES = _words("""
    accept access add addition affect alert allow alter angel angle apart arm assent assert asset atypical
    asymmetric async asynchronous await back bad bag ball band bank bar base batch bath bear beat bed bell
    best beta bid big bill bin bind bit black blank blob block blog board boat bold bond book boot bottom
    bought bound box boy branch bread break bring broad brought buffer bug build built bulk bump bus busy
    button buy byte cable cache call came cap car card care cart case cash cast cat catch cause cell cent
    cert chain chair change charge chart chat cheap check child chip class clean clear click client clock
    clone close cloud coat code coin cold collect come comment commit complaint compliant confirm conform
    connect content context convert cook cool copy core correct cost could count county country cover crash
    cron crop cross cut daily dark dash data date day dead deal dear debt debit decimal deck deep defer
    delay demo deny desert dessert dev die diff differ disc disk dive dock docker dog done door down draft
    drain draw drift drive drop dry due dump dust east easy edit edition effect elect else emigrate employee
    employer empty end enter even event ever exist exit expect expert export face fact fail fair fake fall
    far farm fast fat fault feat fee feed feel fell few field file fill film filter find fine fire firm
    first fit five fix flag flash flat float flood floor flow flush fold food foot fork form four free fresh
    front full fund gain game gap gate gbps gib git glass goal gold gone good grant grass great green grid
    group grow guest hack hair half hall halt hand hang hard hash hat head heal heap hear heat held hell
    help hide high hill hint hire hired hit hold hole home hook hope horse host hot hour house http https
    idle import inbox inner input insert invert job join jump kbps keep key kib kick kill kind king lab lack
    lag lake land lane large last late later launch layer lead leaf leak lean learn lease least leave left
    lend less let letter level lever lift light like limit line link lint list lite live load loan local
    lock log logic login long look loop loose lose loss lost lot love low lower lunch made mail main major
    make male man many map march mark marker market mask mass master match math max mbps mean meat meet
    merge meta mib might mile milk mind mine miss mix mock mode model money monkey month more most mount
    mouse mouth move much must mute name near neat need nest net never new newer news next nice night nine
    node noise note null odd offer old open order other outer over owner pace pack packet page paid pain
    paint pair park parse part party pass past paste patch path pause pay peak peer personal personnel phase
    phrase pick pile pin ping pink pipe place plain plan plane plant play plot plug plus pocket pod point
    poll pong pool poor pop port post power present preset press prevent price pride prime print prize probe
    prod prove prune pub pull pure purge push put quit quiet quota quote race rack raid rain raise ram range
    rank rare rate raw reach react read ready real rear record red redo reload remote remove rent replay
    reply report resend resent reserve reset resort rest result retire retry reverse revert rice rich ride
    right ring rise risk road rock role roll room root rose round route router row rule rush rust safe sale
    salt same sand save scale scan scope score screen seal seat see seed seek seem sell send sent serve
    server set sever shape shard share sharp sheet shelf shell shift ship shop short shot show shut sick
    side sigh sight sign silk sing single sink site size skill skip slack sleep slice slide slip slot slow
    small smart snap snow sock socket soft sold some song soon sort sound south space spam span spare spark
    speak speed spell spend spent spike spill spin split sport spot spring sprint stable stack staff stage
    stale stall stamp stand star start state status stay steal steam steel step stick still stock stone stop
    store storm story stream string strip stripe strong stub stuck stuff suit suite sum swap sweep swing
    switch symmetric sync synchronous tab table tag tail take talk tall tank tap tape task tax team tear
    tell term test text than thin thing think thread threat throw tick ticket tie tier tile time timer tip
    token told tool top total touch tough tour tower town trace track trade trail train trap trash tree
    trial tried trim trip truck true trunk trust try tune turn type typical typo undo unit unite united
    untied use used user valid value vault verse view vote wait wake walk wall want war warm warn wash waste
    watch water wave way weak wear web week weight went west wet where white whole wide wife wild will win
    wind wine wing wipe wire wise wish wood word work worker world worm worse worst worth would wrap write
    wrong yard year yes zip zone
""")

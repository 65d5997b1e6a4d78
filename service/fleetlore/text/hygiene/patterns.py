"""The phrases that the hygiene check looks for. Those without a capital in them read lower-case text."""

import re

# The shape of a text
LABEL = re.compile(r"^[-*•\s]*(?:(?:note|fyi|fact|info|remember)(?::| that) +)?", re.IGNORECASE)
WORD = re.compile(r"[\w'-]++(?:\.\w++)*+")
TWO_WORDS = re.compile(rf"[^\w'-]*({WORD.pattern})[^\w'-]+({WORD.pattern})")
CLAUSE = re.compile(r"([.;:!?,—–→>=]| -| so) +(?=([a-z'-]+) ([^ .,;]+))")
FIRST_CLAUSE = re.compile(r"[,;]|\. ")

# Rules
CONSEQUENCE = re.compile(
    r", so (?!far|i |we )|^(?:i |we )?learn(?:ed|t)|^(?:tip|rule|gotcha|policy)\b"
    r"|\b(?:rule|fix|takeaway|guardrail|prevention):"
)
DESCRIBED_OBJECT = re.compile(r"[a-z]+ (?:with (?:\d+ )?)?[a-z-]+ed (?P<noun>[a-z-]++)(?<!ly)[^\d,;:]*$")
GENERAL_PHRASE = re.compile(
    r" (?:[a-z]+er than|(?:more|less) (?:[a-z]+ )?than [a-z]+|at (?:most|least)|up to \d+"
    r"|ha(?:s|ve) to|needs? to|applies to|(?:to|for|with) any|per (?:second|minute|hour|call|page|request)"
    r"|onwards?|next time|from now on|going forward|in future|is the (?:best|right|safest)"
    r"|(?:good|bad|poor|weak|strong|useful|best|great) (?:\w+ (?:for|to|of)|for)|(?<=\D, )not(?! yet))\b"
)

# Preferences
_LIKES = (
    r"(?:prefers?|preferred|likes|dislikes|loves|hates|enjoys|wants|appreciates|favou?rs|detests|goes by"
    r"|(?:does not|doesn't|doesnt|do not|don't) (?:like|want|care|enjoy)|would (?:rather|like|prefer)"
    r"|can't stand|cannot stand|insists on|is (?:not )?a (?:big )?fan|is (?:allergic|vegetarian|vegan)"
    r"|(?:asked|asks) (?:me |us )?(?:not |never )?to (?:be|always|never|keep|stop|reply|use|call)"
    r"|(?:gets|is) (?:annoyed|irritated)|has a (?:\w+ )?preference|asked for (?:no|fewer|less|shorter)"
    r"|tends to (?:prefer|like|want)|is (?:fine|happy|happiest|comfortable) with|like my"
    r"|is (?:not )?interested|cares (?:\w+ )?about|finds .{1,40} (?:annoying|distracting|confusing|rude))\b"
)
LIKING = re.compile(
    rf"(?P<who>(?:[\w.'-]+ ){{1,4}}?)(?:\([^)]*\) )?(?:(?:said|says|mentioned|told me) (?:that )?\w+ )?"
    rf"(?:(?:always|never|really|usually|strongly|generally|also|only) )?(?P<verb>{_LIKES})"
)
TASTE = re.compile(
    r"(?:prefers|likes|dislikes|hates|loves|enjoys|wants|doesn't like) |they prefer "
    r"|(?:[\w-]+ ){0,2}(?:[\w-]+'s|his|her|my|user) (?:preferred|favou?rite|preference|pref\b|pronouns)"
    r"|(?:user )?pref(?:erence)?s?:|user(?::| -) "
)
THE_USER = re.compile(
    r"(?:the |this |my |our )?user(?:'s (?:name|time ?zone|native|birthday)| (?:said|says|asked|requested"
    r"|told|finds|lives|works|speaks|reads|uses|expects|values"
    r"|is (?:a|an|based|in|left-handed|colou?r-?blind)))\b"
)
PERSON = re.compile(
    r"(?:(?:the|this|my|our) )?(?:user|customer|client|operator|owner|boss|manager|c[eft]o|s?he|i) "
)

# Reports
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
DATE = (
    rf"(?:{_MONTH} \d\d?(?:st|nd|rd|th)?(?:,? 20\d\d)?|\d\d?(?:st|nd|rd|th)? {_MONTH}(?: 20\d\d)?"
    r"|20\d\d[-/]\d\d?[-/]\d\d?(?:t[\d:z]+)?|\d\d?/\d\d?(?:/\d+)?)(?!\w)"
)
_RECENTLY = (
    r"today|yesterday|tonight|overnight|just now|so far|as of \d\d?:\d\d|all (?:morning|afternoon|night)"
    r"|(?:this|last) (?:morning|afternoon|evening|night|week|weekend|run|sweep|session|pass|batch|time)"
)
WHEN = re.compile(rf"\b(?:{DATE}|(?:{_RECENTLY}|{_DAY}|at \d\d?:\d\d|\d\d? ?[ap]m)\b)")
DATELINE = re.compile(
    rf"\W?(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)\w*,? )?{DATE}(?! (?:to|through|and later)\b)"
    r"|(?:today|yesterday|tonight)\b|end of day:|eod:"
    rf"|(?:{_DAY}|morning|evening)(?:'s)? (?:sweep|run|scan|check|crawl|batch)(?::| -)"
    r"|(?:run|week|day|sprint|batch|job|shift|sweep) #?\d+\b)"
)
NOW = re.compile(rf"\b(?:{_RECENTLY})\b(?!'s)")
MAY = re.compile(r"\bmay \d|(?:\d|\d(?:st|nd|rd|th)|\b(?:in|since|until|last)) may\b")
NO_NEWS = re.compile(
    r"\b(?:nothing (?:new|to report|to do|found|changed|unusual|notable|of note)"
    r"|(?:no|0|zero) (?:new(?: \w+){0,2}|changes?|issues|errors|failures|anomalies|incidents|hits|matches"
    r"|replies|updates|movement)(?= yet| found| detected| since|[,.;]|$)"
    r"|all (?:\w+ )?(?:good|fine|green|clear|ok|healthy|quiet|up)(?=[,.;]|$))"
)
MEASURED = re.compile(r"^(?:[\w-]+ ){1,3}(?:took|(?:finished|completed|ran) (?:in|for)|failed (?:at|with)) ")
TALLY = re.compile(r"(?:[:,;] |^)\d[\d,]* (?:[a-z]+ ){0,2}(?:[a-z]{2,}ed|new|sent|found|ok)(?=[,.;]|$)")

# Facts
_NAME = r"[A-ZÀ-Þ][\w.-]*"
_VERB = (
    r"(?:is|was|has|had|[a-z]{2,}ed|became|bought|got|laid|left|lost|sold|took|went|won|builds|competes"
    r"|develops|employs|handles|heads|leads|makes|manages|manufactures|offers|operates|owns|pays|plans"
    r"|produces|provides|renews|reports|runs|sells|serves|speciali[sz]es|supplies|uses|works"
    r"|no longer|now|just|recently|still)\b"
)
# A name of several words can have any verb; one capital at the head of a sentence says little.
FULL_NAME = re.compile(
    rf"(?P<who>{_NAME}(?: (?:& |and |de |van |von )?{_NAME}){{1,3}})(?P<link>'s | ?[^\w ]| )"
)
SHORT_NAME = re.compile(
    rf"(?P<who>{_NAME}|[a-z][\w-]*(?: (?:& )?[a-z][\w-]*)??)(?P<link>'s | ?[:,(=—–|]| - | {_VERB})"
)
ADDRESS = re.compile(
    r"(?:https?://)?[\w-]+(?:\.[\w-]+)*\.(?:example|com|org|net|io|ai|co|de|se|uk|gov|dev)\b"
)
SITE_FACT = re.compile(
    r"\b(?:is (?:an?|the|parked|down|dead|owned|for sale)"
    r"|redirects to|belongs to|expired|lists|shows|says|was)\b"
)
PROFILE = re.compile(
    r"\b(?:(?:email|phone|number|address|website|site|domain|homepage|url|birthday) (?:is|:)"
    r"|\d{3}[- ]\d{4}|works (?:at|for)|reports to|belongs to|lives in|stepped down"
    r"|\d[\d,k]{0,12} (?:employees|staff|seats|people|engineers|licen[cs]es))\b"
    r"|\w@[\w-]+\.\w|[$€£]\d[\d.]*[mb]\b"
)
NAMED_OBJECT = re.compile(
    r" (?:uses|left|runs on|(?:moved|switched|migrated) (?:to|from)|is (?:an? [\w -]+ )?(?:in|from|at)) [A-Z]"
)
PARTICULAR = re.compile(
    rf"\b(?:(?:19|20)\d\d|q[1-4]|(?:in|until|since) {_MONTH}|(?:next|last) \w+|is an?|{DATE})(?!\w)"
    r"|[$€£]\d|\d[km]\b"
)
OF_NAME = re.compile(r" (?:at|for|from|in|of|with|is|by) [A-Z][a-z]")
_DEALS = "(?:deal|contract|renewal|account|invoice|opportunity)"
DEAL = re.compile(
    rf"(?:the |our )?(?:{_DEALS} #?[a-z-]*\d|{_DEALS} with (?P<party>[\w-]+)"
    r"|(?:[a-z]+ ){0,2}(?:c[a-z]o|contact|champion|founder|owner|president|website|office|buyer|sponsor)"
    r" (?:of|at|for) (?!an? |the |each )[\w .&-]{2,30}(?: is|:) "
    rf"|(?P<owner>[\w-]+)(?: [\w-]+)? {_DEALS} (?:is|was|closes|expires|renews|\w+ed)\b)"
)

# Chinese
HAN = re.compile("[\u4e00-\u9fff]")
CHINESE_RULE = re.compile(
    "不要|不能|不得|必须|务必|应该|应当|应先|需要|避免|如果|否则|一律|通常|往往|一般|总是|经常|可能"
    "|建议|记得|注意|优先|最多|至少|尽量|禁止|切勿|即可|才能|为准|不再|每次|意味着|所以"
    "|[^小超耗用]时[，,要应先请]|[前后]先|(?:^|[，；,])[先请要别若当按]"
)
CHINESE_PREFERENCE = re.compile(
    "^(?!.{0,4}(?:们|多数|很多|普遍)).{1,8}?(?:喜欢|偏好|偏爱|讨厌|希望|习惯|倾向)"
)
CHINESE_FACT = re.compile(
    r"是一家|总部(?:在|位于|设)|成立于|创立于|轮融资|[被已].{0,10}收购|收购了|已加入|加入了"
    r"|离职|担任|主营|\d+ ?[名位个]?(?:员工|席位)|员工约?\d|(?:邮箱|电话|官网|联系人)是|合同金额[为是\d]"
    r"|(?:公司|科技|集团)位于|是.{2,12}的.{0,4}(?:总监|经理|总裁|创始人|负责人|子公司|供应商|C[A-Z]O)"
    r"|续约了|跳槽"
)
CHINESE_REPORT = re.compile(
    r"^(?:\d+年)?\d+月\d+[日号](?![之以]?[前后起至到])|^20\d\d-\d|今天|今日|今早|昨天|昨日|昨晚|本次|本轮"
    r"|本周|这次|^已[^的]+$|[没无未]有?(?:发现)?(?:新|异常)|[了共] ?\d|已完成(?!的)"
)

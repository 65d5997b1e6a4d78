"""What marks a note as being about one person, one company's figures or one dated run."""

import re

from fleetlore.text.hygiene.patterns import DATE

# Those that are also everyday words or tools (Mark, Ruby, Will) are left out.
_GIVEN_NAMES = """
    aaron ahmed aisha alan alex alexander ali alice amanda amara amir amit amy ana anders andrea andrew
    anil anita anna anne anthony antonio arjun barbara ben bob brian camila carla carlos carol catherine
    charles chen chloe chris christopher claire clara dan dana daniel dave david deepak diana diego dmitri
    elena elizabeth emily emma eric erik eva fatima felix fiona george giulia greg hana hannah hans hassan
    helen henry hiro hiroshi ian ines ingrid isabel ivan jack jacob james jamie jane jason javier jean
    jennifer jessica jim joe john jonas jorge jose joseph josh juan karen kate kenji kevin kim kofi lars
    laura lee lena leo liam linda lisa lucas lucy luis marco marcus maria marie marta martin mary matt
    matthew maya mei michael michelle miguel mike mohammed nadia natalie nick nina noah nora olga oliver
    olivia omar oscar pablo patrick paul pedro peter pierre priya rachel rahul raj ravi rebecca richard
    robert rosa ryan sam samuel sandra sara sarah sean simon sofia sophie stefan steve susan sven thomas
    tim tom tomas victor wei william yuki yusuf zara zoe
"""
GIVEN_NAMES = frozenset(_GIVEN_NAMES.split())

# A name, and after it what is said of its bearer.
NAMED = re.compile(
    r"(?P<title>(?:Dr|Mrs?|Ms|Prof)\.? )?"
    r"(?P<who>[A-ZÀ-Þ][\w-]*+(?:'[A-Z]\w+)?(?: (?:& |de |van |von |al-)?[A-ZÀ-Þ][\w-]*+(?:'[A-Z]\w+)?){0,2})"
)
_KIN = (
    r"(?:wife|husband|spouse|fianc[eé]e?|[bg]\w+friend|sons?|daughters?|kids?|mother|father|mom|mum|dad"
    r"|brothers?|sisters?|twins|dogs?|cats?|pets?|baby|grand\w+)"
)
PERSONAL = re.compile(
    rf"'s? (?:[\w-]+ ){{0,2}}(?:{_KIN}|nickname|birthday|birthdate|hometown|surname|hobb(?:y|ies)|salary"
    r"|anniversary|assistant|boss|desk|pronouns|job title|shoe size|shirt size|blood type|alma mater"
    r"|(?:middle|maiden|last|first|full) name|(?:native|first) language|mobile|passport)\b"
    rf"|(?: \([^)]*\))? (?:(?:has|have|owns|adopted) (?:[\w-]+ ){{1,3}}(?:{_KIN}|allergy|phd|mba|degree)"
    r"|(?:is|was|got) (?:born|married|divorced|engaged|pregnant|widowed|nicknamed|left-handed|fluent"
    r"|colou?r-?blind|originally from|\d\d(?: years old|\.?$)"
    r"|on (?:\w+ )?(?:leave|vacation|holiday|sabbatical)"
    r"|out of (?:the )?office)|grew up|graduated|studied|turn(?:s|ed) \d\d|plays (?:the )?\w+\.?$"
    r"|speaks \w+(?:ish|ese|an|ch|ic|in|i))\b"
)
# Of a full name: "'s team is Payments", " has two kilns", " teaches at the college".
ATTRIBUTE = re.compile(
    r"""'s? (?:[\w-]+ ){1,3}(?:is|was|are) (?:called |named )?(?:["'“‘@]|[A-Z][a-z])"""
    r"|'s? (?:[\w-]+ ){0,2}(?:ID|time ?zone|handle|username|email|phone|address|age|role|title|team) is "
    r"| is from [A-Z]| lives (?:with|alone)| (?:lives|moved|relocated) (?:in|to|near) [A-Z]"
    r"| (?:sits|teaches|drives|commutes|volunteers|coaches|studies|retires|cycles|drinks|eats)\b"
)
STATEMENT = re.compile(r"'s? | (?:[a-z]+(?:s|ed)|had|went|left|took|got)\b")

_METRICS = (
    r"(?:sign-?ups?|users|customers|clients|teams|seats|subscribers|subscriptions|accounts|members|visitors"
    r"|installs|downloads|orders|bookings|leads|deals|trials|employees|staff|stores|offices|workspaces"
    r"|followers|licen[cs]es|conversions?|churn|retention|revenue|profit|margin|growth|sales|turnover"
    r"|headcount|runway|valuation|ebitda|[am]rr|[dwm]aus?|nps|csat|gmv|acv|ltv|cac|market share|open tickets"
    r"|demos|pilots|refunds|renewals|cancellations|logins|drivers|partners|patients|students|shipments)"
)
_AMOUNT = r"[~$€£]?\d[\d,.]*+[kmb%+]?"
# A count of things, but not of what a setting is given in.
_COUNTED = (
    rf"{_AMOUNT} (?:[a-z-]+ )?(?!(?:second|minute|hour|day|week|trie|retrie|attempt|space|line|word|char|byte"
    r"|worker|thread|core|replica|approval|reviewer)s)[a-z]{3,}s\b"
)
FIGURES = re.compile(
    r"(?:(?: \([^)]*\))?(?: \w+)?(?::| [-—–|=])"
    r"| (?:now )?(?:has|had|is at|hit|\w+ed|reports|counts|grew to))"
    rf" (?:(?:about|around|roughly|over|nearly|only) )?{_AMOUNT} (?:[\w-]+ ){{0,2}}{_METRICS}\b"
    rf"|(?:'s?|:| [-—–|])? (?:(?:q[1-4]|20\d\d|annual|monthly|net|gross|active|paying|total) )*{_METRICS}"
    r"(?: rate| score| count)?(?: (?:in|for) \w+)?:?"
    r"(?: (?:is|was|are|were|hit|rose|fell|grew|reached|dropped|stands|up|down|at|to|by|of|now|=))*"
    rf" {_AMOUNT}"
    r"| (?:grew|shrank) (?:by )?\d+%"
    rf"|(?::| [-—–|]) {_COUNTED}(?:,|;| and) {_COUNTED}"
)
# Figures with one of these are a threshold.
BOUND = re.compile(
    r"\b(?:max|maximum|min|minimum|per|each"
    r"|or (?:more|fewer|less)|above|below|under|needs?|requires?|required)\b"
)

# A date that heads a text, alone or with the name of a run.
_STAMP = rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)\w*,? )?{DATE}(?:,? (?:at )?\d\d?:[\d:]+ ?(?:utc|z|[ap]m)?)?"
_BREAK = r"(?:[\])*]*(?::| ?[—–|]| -+(?= ))[*\s]*|[\])]\** )"
STAMP = re.compile(rf"[\[(*#\s]*{_STAMP}(?: ?[(\[][^)\]]{{1,30}}[)\]])?{_BREAK}")
# A date that ends a text and is no part of its sentence: "(added 3 May)", "- 2030-05-03", "Seen on 3 May."
SIGN_OFF = re.compile(
    rf"(?: ?[(\[][^()\[\]]*\b{DATE}[^()\[\]]*[)\]]|(?:[.,;]| ?[—–|]| -+) ?[*_]*(?:\w+:? (?:on )?)?{_STAMP}"
    rf"|(?<! on)(?<! at)(?<! of)(?<! is)(?<! for)(?<! was)(?<! until)(?: as of| since)? {_STAMP})[.*_ ]*$",
    re.IGNORECASE,
)
RUN_HEADING = re.compile(
    rf"(?P<before>(?:[\w#/'-]+,? ){{0,5}}?)[(\[]?{_STAMP}(?P<after>(?: [\w#-]+){{0,3}}?)"
    rf"(?:{_BREAK}| (?:has|shows) (?=\d))"
)
ONWARD = re.compile(r"\b(?:since|from|after|before|until|effective|starting|onwards?|rule|policy|decision)\b")
COUNT = re.compile(r"(?:^|[,;:] )(?:\d[\d,./%]*|zero|none)(?: |$)|\w ?[=:] ?\d|\w \d+(?:[,;]|\.?$)")
STATUS_CODE = re.compile(r"[1-5]\d\d (?:responses?|status|replies|errors?) [a-z]")
STATUS = re.compile(
    r"^no (?:changes|news|new|replies|errors|issues|alerts)\b|"
    r"\b(?:ok|okay|green|red|clean|empty|quiet|healthy|fine|stable|success|successful|failing"
    r"|passing|pending|in progress|idle|normal|unchanged|(?:is|are|still|back|all \w+) (?:up|down))"
    r"(?:[,;]|[.!]?$| again| now| day| night)"
)

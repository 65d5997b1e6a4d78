"""The word lists of the hygiene check, in lower case."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Verbs that give an order when they open a clause.
COMMANDS = _words("""
    accept acknowledge add adjust allow always apply ask assign assume attach avoid be begin beware bring
    calculate choose cite clarify classify collect combine compare compute configure confirm consider
    consult convert create cross-check decline decode dedupe deduplicate define delete describe detect
    disable discard disqualify distrust do don't dont double-check enable encode ensure escalate exclude
    expect explain explore fetch follow generate get give go identify ignore include inspect install keep
    leave let look make mention never normalise normalize notify omit paginate parse pick prefer prepare
    prioritise prioritize put qualify re-check re-run recheck redact refuse reject rely remember remove
    replace require resolve respect respond restore rotate save say send skip specify stop strip submit
    suggest summarise summarize take tell think throttle translate treat trim trust try use validate verify
    wait warn watch wrap write
    abort adopt announce approve assert bind compress declare derive encrypt enforce
    extract favor favour initialise initialize insist isolate maintain minimise minimize preserve prevent
    protect prove provide prune publish quarantine recompute reconcile reduce regenerate reinstall rename
    reproduce reserve restrict reuse revert revoke sanitise sanitize separate serialise serialize unpack
""")

# The same, but these also open a note as nouns: "Run 12 failed", "Sync done".
COMMANDS_OR_NOUNS = _words("""
    address aim answer archive back batch block book budget build bump cache call cap capture check clean
    clear close commit contact copy count crawl default deploy document download draft drop email end export
    fall file filter find fix flag focus format group guard handle hold import label lead limit link list
    load lock log lowercase map mark match measure merge monitor move note offer open page pad pass pause
    pin ping plan poll post process pull push query queue quote raise rank reach read rebase record refresh
    reply report request rerun reset restart retry return review roll round route run sample scan schedule
    scope score scrape search select set share show sleep sort split start state stay stick store switch
    sync tag target test track turn update upload weight work
    audit backfill benchmark bundle escape gate lint migrate package patch release ship triage upgrade
""")

# Words that give advice, or make a statement hold beyond one case.
GENERALITY = _words("""
    always anybody anyone anything avoid beat beats better beware can can't cannot commonly don't easier
    every everyone faster frequently generally heuristic if implies indicates instead lesson likely means
    might must never normally often ought predicts proxy rarely regardless reliable safer seldom should
    shouldn't sign signal signals silently sometimes suggests taught tend tends therefore typically unless
    unlikely unreliable usually when whenever whichever won't worse
""")

# What a note about the workings of a tool speaks of.
MECHANICS = _words("""
    api apis attachment attachments blocks cache cached caches caps captcha case-sensitive ceiling
    characters cursor default defaults encoding endpoint endpoints export exports field fields header
    headers inaccurate javascript json lag lags limit limits lookups misleading outdated overstates
    paginates pagination parameter queries quota quotes rate-limits requests requires returns scrapers
    scraping selector source stale syntax throttles timeout timeouts timestamps token tokens truncates
    user-agent webhook webhooks
""")

# Tools and sources that agents work with: a statement about one is know-how.
TOOLS = _words("""
    airflow airtable amazon anthropic apollo apple archive.org asana aws azure bigquery bing black calendly
    chrome claude clearbit cloudflare confluence crunchbase datadog docker docusign dropbox elasticsearch
    eslint excel facebook figma firefox gcp git github github.com gitlab glassdoor gmail google grafana
    hubspot hunter instagram intercom java jenkins jira kafka kubernetes linkedin linux mailchimp mailgun
    microsoft mongodb mypy mysql netsuite nginx node notion npm okta openai opencorporates outlook pagerduty
    pandas paypal pitchbook plaid playwright postgres postgresql prettier pytest python quickbooks react
    reddit redis ruff safari salesforce selenium sendgrid sentry shopify slack snowflake sql sqlite stripe
    terraform trello twilio twitter vercel whatsapp wikipedia windows wordpress xero youtube zapier zendesk
    zoom zoominfo
""")

# A subject with one of these is a class of things and no name.
COMMON_WORDS = _words("""
    a agent all also an and any anybody audience bad both buyer cold company data deal each early enterprise
    everybody everyone everything few free however i it job large late legal low management many model more
    most no nobody none not nothing only outreach paid people personal pricing private procurement
    production public reader recent remote security short size so some someone staging startup support that
    there these they this those title we what which who you your
""")

LEGAL_FORMS = _words("""
    ab ag aps bv co corp corporation gmbh group holdings inc industries kk labs llc llp ltd nv oy partners
    plc pty sa sarl sas spa srl systems technologies
""")

ROLES = _words("""
    analyst ceo cfo champion chair chairman cio ciso cmo co-founder cofounder contact controller coo counsel
    cro cto director engineer founder head lead maker manager officer owner partner president recruiter svp
    vp
""")

# What a note about one business speaks of.
BUSINESS = ROLES | _words("""
    academy account acquired acquires acquisition admins agency arr bakery bank bankrupt bankruptcy based
    bootstrapped bought branches brand brewery budget builds business carrier chain churned client clients
    clinic clinics co-founded company competes competitor competitors consultancy contract customer
    customers deal dealer develops distributes distributor downgraded employees employs evaluating expanded
    factories factory family-owned fintech firm fleet founded founders funded funding headcount
    headquartered headquarters heads hired hiring hospital hotel hq insurer invested investor investors ipo
    joined laid launched layoffs licences licenses located locations makes manages manufacturer manufactures
    marketplace merged mrr nonprofit office offices operates opportunity owned owns partnered piloting
    pivoted plant plants platform pricing procurement produces product promoted prospect provider provides
    raised rebranded relocated renewal renewed renews reseller resigned restaurant retailer retired revenue
    saas sales school seats sells series serves shop signed specialises specializes stack staff startup
    stores studio subscribers subscription subsidiary supplier supplies tier trial trucks turnover
    university upgraded valuation valued vendor vendors warehouse warehouses website wholesaler worth
""")

# Past forms without -ed, and words that state an outcome just as well.
PAST = _words("""
    began blew bought broke brought built came caught complete couldn't did didn't done drew fell found gave
    got had held hit kept left lost made met paid ran rebuilt reran rewrote rose said sat saw sent slept sold
    spent spoke threw told took was wasn't went were weren't woke won wrote
""")

PRESENT = _words("""
    appear are aren't arrive become belong belongs come contain cost costs count counts depend depends do
    does doesn't expire expose follow get gets give go goes has have include includes is isn't keep lack
    lacks live lives make mean need needs reject require requires return returns stay stays take takes
    trigger use uses will win works
""")

# One piece of an agent's work.
RUNS = _words("""
    attempt audit backfill backup batch build builds campaign check cleanup crawl cycle deploy deployment
    digest export import inbox incident ingest iteration job migration outage outreach pass pipeline queue
    reconciliation release review rollout round run scan scrape session shift sprint standup status summary
    sweep sweeps sync task test ticket triage update week
""")

# Articles, prepositions and counts: what follows a verb and is no noun.
LINKS = _words("""
    a about after all an and another at back both but by down eight five for four from her his in into most
    my nine no nothing of off on one our out over seven several six some ten the their three through to
    twelve two up with
""")

# Everyday subjects of rules. At the head of a sentence they have a capital, but are no names.
NOUNS = (
    BUSINESS
    | COMMANDS_OR_NOUNS
    | RUNS
    | _words("""
    access advice age approval billing blog board bounce candidate career channel chat code competition
    compliance content context country date discount domain employee error evidence experience feedback
    finance form government growth healthcare industry intent invoice language latency logo member money
    name news ops order ownership payment payroll person phone policy press price privacy product profile
    purchase quality refund region research retail role sale seat sector seniority service site software
    speed support tax team tech text time tool traffic trial user volume website weekend
""")
)

# After one of these a past form only describes: "with signed tags".
BEFORE_ADJECTIVES = _words("""
    a against an any as at behind by for from in into of on only the through to under using via with without
""")

# These follow a verb that reports, where a noun would follow one that describes: "sync ended early".
AFTER_OUTCOMES = LINKS | _words("""
    again as because before clean due during early fast fine green last late new ok this today twice under
    well within without zero
""")

# A name with one of these is a product's.
PRODUCTS = _words("""
    actions app boot cli cloud code compose console db desktop drive engine framework hub js kit manager mode
    native os pages plan run sdk server sheets store studio tier ui web
""")

# A text that opens with one of these sets a condition or speaks of a class of cases.
GENERAL_OPENERS = _words("""
    a an any before each every for if many most once only some unless until when whenever where without
""")

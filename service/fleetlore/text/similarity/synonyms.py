"""Words that the merge guard lets stand for each other. Groups may overlap; they do not chain."""

_IRREGULAR = """
run ran, write wrote written, send sent, build built, take took taken, make made, find found,
go went gone goes, give gave given, keep kept, hold held, lose lost, break broke broken, see saw seen,
say said, sell sold, pay paid, win won, lead led, meet met, come came, become became, know knew known,
choose chose chosen, throw threw thrown, catch caught, freeze froze frozen, grow grew grown, fall fell,
tell told, speak spoke spoken, bring brought, teach taught, sit sat, stand stood, eat ate eaten, hang hung,
hear heard, leave left, think thought, draw drew drawn, drive drove driven, fly flew flown, sing sang sung,
rise rose risen, spend spent, wear wore worn, hide hid hidden, forget forgot forgotten, rebuild rebuilt,
rerun reran, child children, man men, woman women, person people, foot feet, index indices, he his him,
she her
"""

_VERBS = """
start begin began begun commence, start launch, finish complete done, finish end conclude, stop halt cease,
delete remove erase, show shown display depict exhibit, need require, use utilize employ, try attempt,
help assist aid, fix repair mend, check verify, contain include comprise consist, has have include feature,
become became was is, stay remain, reply respond answer response, allow permit, locate situate, call name,
call describe, buy bought purchase, founded establish form, establish form create, create produce make made,
create generate, build built construct, publish release, publish appear, publish issue,
examine study investigate explore inspect, examine analyze analyse, work serve, consider regard view deem,
propose suggest, defeat beat beaten, govern rule, lead led head direct manage, expand extend enlarge,
merge consolidate combine, connect link attach tie, connect associate relate,
choose chose chosen select pick, choose chose elect, receive obtain acquire gain, fetch retrieve,
keep kept retain preserve maintain, change modify alter, replace substitute, move relocate transfer,
happen occur, seem appear, say said state, tell told narrate, talk chat speak spoke, hear heard listen,
look watch stare observe, cite quote, admit confess, arrest detain, carry bear, provide offer supply,
find found discover detect, know known note, recognize recognise acknowledge,
characterize characterise typify, participate compete, attend visit, collaborate cooperate,
gather collect assemble, live reside, die perish, kill murder, fight battle, destroy demolish,
eradicate exterminate, reduce decrease, increase raise, improve enhance, limit restrict confine,
appoint nominate, promise pledge, broadcast air, compose write wrote written, hold held host,
cut slice chop, jump leap, run sprint race, walk pace stroll hike, throw toss, shout yell, clean wash,
mix stir, play frolic
"""

_QUALITIES = """
big large huge great, small little tiny, little young, quick quickly rapid rapidly fast swiftly,
near nearby close, high tall, highest tallest, bigger larger, biggest largest greatest,
about approximately roughly around, often frequently commonly,
usually generally normally typically commonly, mainly mostly primarily largely predominantly chiefly,
main primary principal chief, main central, major important significant leading,
several various numerous many multiple, partly partially, completely fully entirely totally, whole entire,
overall total, annual yearly, former previous earlier prior, later subsequent, later afterwards,
next following, after following, last final, first initial, originally initially, current present,
famous renowned prominent notable, ill sick, smart intelligent clever, happy glad, lucky fortunate,
hard difficult, easy simple, wide broad, appropriate suitable, obviously evidently clearly,
carefully cautiously, especially particularly, only solely exclusively, almost nearly,
sometimes occasionally, together jointly, together along, ok okay, can may might could, until till,
toward towards, among amongst, under beneath underneath below, over above, over across throughout,
within inside, beside alongside, while whilst whereas, although though, but however, if whether, if when,
someone somebody, everyone everybody, anyone anybody
"""

_THINGS = """
man guy, woman lady, child children kid, person people man men guy, person people woman women lady,
child children kid boy, child children kid girl, doctor physician, lawyer attorney, author writer,
student pupil, teacher instructor, resident inhabitant, representative delegate deputy, teen teenager youth,
city town, town municipality township community, community parish, village settlement, area region,
area territory, place site location, country nation, us usa, border boundary, coast shore,
beach seashore shore, sea ocean, creek stream brook, ground soil, grass lawn, rock stone boulder,
top summit peak, top tip, road street, highway motorway freeway, path trail track, railway railroad,
canal channel, harbor harbour port, house home, shop store, cemetery graveyard, college university,
company firm, association society club, department division, car automobile vehicle, truck lorry vehicle,
bike bicycle, motorbike motorcycle bike, boat ship vessel, plane airplane aeroplane aircraft, sofa couch,
desk table, photo picture photograph image, film movie, screenplay script, story plot tale, edition version,
edition issue, review criticism critique, chart diagram graph, subject theme topic, kind type sort,
way manner style, method technique, part portion, part component, phase stage, period era,
goal aim objective, result outcome, problem issue, bug defect, award prize, game match, contest competition,
trip journey, drug medicine medication, medical medicinal, illness disease, characteristic property feature,
center centre, theater theatre, meter metre, liter litre, gray grey, second sec, minute min, hour hr,
config configuration, database db, repository repo, directory dir folder, production prod, application app,
message msg, % percent, 账 帐, 登录 登陆, 部署 布署, 其他 其它, 连接 联接, 阈值 阀值, 二 两
"""

_CARDINALS = """
one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen
eighteen nineteen twenty
"""
_ORDINALS = """
first 1st, second 2nd, third 3rd, fourth 4th, fifth 5th, sixth 6th, seventh 7th, eighth 8th, ninth 9th,
tenth 10th
"""

GROUPS = [
    *(group.split() for group in ",".join((_IRREGULAR, _VERBS, _QUALITIES, _THINGS, _ORDINALS)).split(",")),
    *([word, str(value)] for value, word in enumerate(_CARDINALS.split(), 1)),
    ["不", "没", "没有", "未"],
]

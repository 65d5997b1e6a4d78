import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz import fuzz

from fleetlore.text.similarity.folding import adds_wording, match, normalize

# Shared context, so that each pair is within the plain rule and only the guard can part it.
LEAD = "During the nightly maintenance window the operator on duty wrote down the following observation: "
TAIL = "; the rest of the pipeline carried on as usual"
LEAD_ZH = "夜间维护窗口期间，值班工程师检查了监控面板和告警记录，整理出下面这条观察结果供后续排查使用："
TAIL_ZH = "，其余流程照常运行"


def in_context(text):
    return LEAD_ZH + text + TAIL_ZH if any("一" <= char <= "鿿" for char in text) else LEAD + text + TAIL


def pairs(table):
    return [tuple(side.strip() for side in line.split("|")) for line in table.strip().splitlines()]


DISAGREE = pairs("""
    timeout is 30 seconds | timeout is 300 seconds
    timeout is 30 s | timeout is 30 ms
    the limit is 10 Mbps | the limit is 10 kbps
    the limit is 30 rows | the limit is 30 000 rows
    drift was 5 degrees | drift was -5 degrees
    drift was +5 degrees | drift was -5 degrees
    the balance is $5 | the balance is -$5
    the fee is $5 | the fee is €5
    the ratio is 1.5 | the ratio is 15
    the ratio is .5 | the ratio is 5
    latency < 5 ms | latency > 5 ms
    latency <= 5 ms | latency < 5 ms
    code == 200 | code != 200
    retried two times | retried three times
    a replica crashed | two replicas crashed
    due on 2025-01-02 | due on 2025-02-01
    3 passed and 5 broke | 5 passed and 3 broke
    job 12 took 12 s | job 12 took 30 s
    built with C++ | built with C#
    built with C++ | built with C
    commit 4fa9c1e landed | commit 4fa9c1b landed
    called getUserById twice | called getUsersById twice
    dropped user_event today | dropped user_events today
    restarted api today | restarted api-gateway today
    wiped /var/log today | wiped /log/var today
    drained node-a today | drained node-b today
    we chose plan A today | we chose plan B today
    sent GET to it | sent PUT to it
    paged the IT team | paged the HR team
    paged Dana today | paged Dina today
    safe to drop the table | not safe to drop the table
    safe to drop the table | unsafe to drop the table
    the cache is warm | the cache isn't warm
    we can reach it | we cannot reach it
    it is now ready | it is not ready
    managed to connect | managed to never connect
    east is not up, west is up | east is up, west is not up
    ran with backups | ran without backups
    the import completed | the import partially completed
    the flag is enabled | the flag is disabled
    the flag is on | the flag is off
    the worker is running | the worker stopped running
    the table was dropped | the table will be dropped
    deployed to staging | deployed to production
    created the user | found the user
    changed the host | changed the post
    slow reads today | slow loads today
    fixed the stack | fixed the stock
    quota increased | quota decreased
    copied rows to the archive | copied rows from the archive
    copied A to B | copied B to A
    failed over from east to west | failed over from west to east
    Alice paid Bob | Bob paid Alice
    deploy ✅ | deploy ❌
    超时时间是30秒 | 超时时间是300秒
    重试了三次 | 重试了五次
    重试了三次 | 重试了十三次
    温度是5度 | 温度是-5度
    可以删除这张表 | 不可以删除这张表
    备份完成 | 备份没有完成
    缓存已启用 | 缓存已禁用
    节点在线 | 节点离线
    重启了主库 | 重启了从库
    部署到测试环境 | 部署到生产环境
    数据从北京同步到上海 | 数据从上海同步到北京
    сервер отвечает | сервер не отвечает
    paged Gabriel today | paged Gabriela today
    paged gabriel today | paged gabriela today
    paged Christian today | paged Christina today
    paged Robert today | paged Roberts today
    paged René today | paged Renée today
    Francesco signed it | Francesca signed it
    we will restart the broker | we restarted the broker
    I'll restart the broker | restarted the broker
    should restart the broker | restart the broker
    restarting the broker | restarted the broker
    filed the draft contract | filed the contract
    filed the preliminary figures | filed the figures
    计划重启主库 | 重启主库
    माल पहुँचा | माल नहीं पहुँचा
    ran ls -r there | ran ls -R there
    wiped /mnt/Media today | wiped /mnt/media today
    opened Notes.txt | opened notes.txt
    read $home first | read $HOME first
    the link carries 40 Gb | the link carries 40 GB
    it draws 5mW | it draws 5MW
""")

AGREE = pairs("""
    Deploy FINISHED, all good! | deploy finished all good
    the deployment finished | the deplyoment finished
    the deployment finished | the deploymnt finished
    the deployment finished | the deploymemt finished
    the upload failed twice | the upload faild twice
    updated the table | updatd the tabel
    cleared the cache | cleared teh cache
    Redis restarted | Reids restarted
    the worker retries uploads | the worker retried upload
    we write the report | we wrote the report
    the cache was cleared | the cache was just cleared
    the cache was cleared | so the cache was actually cleared
    restarted the worker | restarted the slow worker
    restarted the worker | restarted the worker in 5 s
    the cache isn't warm | the cache is not warm
    the cache isn't warm | the cache isnt warm
    sent the e-mail | sent the email
    waited 30s | waited 30 s
    loaded 1,000 rows | loaded 1000 rows
    retried three times | retried 3 times
    Restarted The Worker | RESTARTED THE WORKER
    paged Gabriela about the outage | paged gabriela about the outgae
    status=ok | status: ok
    deleted the branch | removed the branch
    on Monday we shipped | we shipped on Monday
    paged Alice and Bob | paged Bob and Alice
    缓存清理完成 | 缓存已经清理完成了
    缓存很慢 | 缓存非常慢
    用户登录成功 | 用户登陆成功
    备份没有完成 | 备份未完成
    重启了 worker 进程 | 重启了worker进程
""")


@pytest.mark.parametrize(("one", "other"), DISAGREE)
def test_texts_that_disagree_stay_apart_only_under_the_guard(one, other):
    for earlier, later in ((one, other), (other, one)):
        assert match(in_context(earlier), in_context(later), guard=False) >= 0.9
        assert match(in_context(earlier), in_context(later)) is None
        assert match(earlier, later) is None


@pytest.mark.parametrize(
    ("one", "other"),
    pairs("""
        Pakken til lageret er kommet fram i dag | Pakken til lageret er ikke kommet fram i dag
        Pengiriman barang ke gudang berhasil | Pengiriman barang ke gudang tidak berhasil
        Varmuuskopio palvelimelta onnistu viime yönä | Varmuuskopio palvelimelta ei onnistu viime yönä
        Återställningen av databasen är möjlig | Återställningen av databasen är omöjlig
        Restart the broker on the staging host | Restarted the broker on the staging host
    """),
)
def test_a_short_word_of_an_unknown_language_or_an_opening_order_keeps_texts_apart(one, other):
    for earlier, later in ((one, other), (other, one)):
        assert match(earlier, later, guard=False) >= 0.9
        assert match(earlier, later) is None


def test_a_typo_merges_in_an_unknown_language():
    assert match("Pakken til lageret i Bergen er kommet fram", "Pakken til lagreet i Bergen er kommet fram")


@pytest.mark.parametrize(("one", "other"), AGREE)
def test_texts_that_agree_merge(one, other):
    assert match(in_context(one), in_context(other)) >= 0.9
    assert match(in_context(other), in_context(one)) >= 0.9


@pytest.mark.parametrize(
    ("whole", "part"),
    pairs("""
        checked twice and it is safe to drop the table | safe to drop the table
        could not reach the primary; cleared the cache | cleared the cache
        retried the failed job and cleared the cache | cleared the cache
        the deploy finished with no errors in 40 s | the deploy finished
        not ready at nine, ready at ten | ready
        今天上午外币汇率换算完成，没有告警 | 汇率换算完成
    """),
)
def test_a_contained_text_folds_into_the_longer_one_only(whole, part):
    assert 0 < match(whole, part) < 0.9
    assert match(part, whole) is None


@pytest.mark.parametrize(
    ("whole", "part"),
    pairs("""
        not safe to drop the table | safe to drop the table
        I don't think that it is safe to drop the table | safe to drop the table
        failed to restart the worker | restart the worker
        dropping the table is not allowed | dropping the table
        nightly backup of the orders: failed | nightly backup of the orders
        the timeout is 30 000 | the timeout is 30
        deployed to prod-eu | deployed to prod
        现在不可以删除这张表 | 可以删除这张表
        we will soon restart the worker | restart the worker
        sent the board the budget (draft) | sent the board the budget
        pakken kom fram ikke | pakken kom fram
        十三个节点宕机 | 三个节点宕机
    """),
)
def test_containment_is_guarded(whole, part):
    assert match(whole, part, guard=False) is not None
    assert match(whole, part) is None


@pytest.mark.parametrize(("whole", "part"), [("token expired", "ok"), ("took 300", "30"), ("took 1.5", "5")])
def test_containment_is_by_whole_words(whole, part):
    assert match(whole, part, guard=False) is None


def test_the_threshold_is_inclusive_and_can_be_set():
    assert match("deployment", "deploymemt") == pytest.approx(0.9)
    assert match("deployment", "deploymemt", threshold=0.91) is None
    assert match("cache cleared", "the cache was cleared") is None
    assert match("cache cleared", "the cache was cleared", threshold=0.7) is not None


@pytest.mark.parametrize("guard", [True, False])
def test_texts_without_words_merge_only_with_their_like(guard):
    texts = ["👍", "👎", "🎉🎉", "???", "!!!", "...", "all done"]
    for earlier in texts:
        assert [later for later in texts if match(earlier, later, guard=guard)] == [earlier]


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        ("  Hello,\n WORLD!! ", "hello world"),
        ("ＡＢＣ　１２３", "abc 123"),
        ("Don’t re-run", "dont re run"),
        ("C++ or C#: −1.50, x ≥ 2, 1,000%.", "c++ or c# -1.50 x >= 2 1000 %"),
        ("- worker-1 on 2025-01-02", "worker 1 on 2025 01 02"),
        ("汇率， 换算 API 失败。", "汇率换算api失败"),
        ("किताब, Straße", "किताब strasse"),
        ("? !", "?!"),
    ],
)
def test_normalize(text, normal):
    assert normalize(text) == normal


def test_only_a_new_wording_adds_something():
    assert not adds_wording("Cache cleared.", "cache  CLEARED")
    assert not adds_wording("cache cleared on the primary", "cache cleared")
    assert adds_wording("cache cleared", "cache cleared twice")
    assert adds_wording("cache cleared", "cahce cleared")


@pytest.mark.parametrize("unit", ["a", "ab ", "no, ", "1.", "a-", "不", "\u0301\u0316", "👍", "!"])
def test_text_at_the_size_limit(unit):
    text = unit * (65_000 // len(unit.encode()))
    assert match(text, text) == 1
    assert match(f"{text} took 30 s", f"{text} took 300 s") is None
    assert match(f"{LEAD} {text} end", f"{LEAD} {text} the end") is not None


TEXTS = st.text() | st.lists(st.sampled_from([*"ab1-.,'!%不的 \n", " not ", " to "])).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(TEXTS, TEXTS)
def test_the_guard_only_takes_merges_away_and_the_score_is_the_ratio(one, other):
    for earlier, later in ((one, other), (one + other, other), (one + other, other + one)):
        ratio = fuzz.ratio(normalize(earlier), normalize(later)) / 100
        plain = match(earlier, later, threshold=0.5, guard=False)
        assert plain == pytest.approx(ratio) or (plain is None and ratio < 0.5)
        assert match(earlier, later, threshold=0.5) in (None, plain)
    assert match(one, one) == 1

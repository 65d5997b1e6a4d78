import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetlore.text.terms import analyzer
from fleetlore.text.terms.analyzer import query_terms, terms

UUID = "3f2b8c1e-9a4d-4e7b-b1c6-52d0e8a7f913"


def finds(query, text):
    return bool(set(query_terms(query)) & set(terms(text)))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("deploying", "Deployed twice."),
        ("buy", "she bought it"),
        ("Dana", "Dana’s laptop"),
        ("malmo", "a firm in Malmö"),
        ("café", "cafe\u0301"),
        ("strasse", "Straße"),
        ("lodz", "Łódź"),
        ("istanbul", "İstanbul"),
        ("api", "ＡＰＩ"),
        ("ガイド", "ｶﾞｲﾄﾞ"),
        ("ошибка", "много ошибками"),
        ("елка", "Ёлка"),
        ("汇率", "外币汇率换算失败"),
        ("watchdog", "父进程watchdog误杀"),
        ("猫", "我家的猫很胖"),
        ("我的猫", "猫粮"),
        ("東京", "明日は東京へ行きます"),
        ("서버", "서버가 다운되었다"),
        ("집에", "집을 샀다"),
        ("ข้าว", "ฉันกินข้าวแล้ว"),
        ("किताब", "मेरी किताबें यहाँ हैं"),
        ("كتب", "كَتَبَ"),
        ("🚀", "shipped🚀"),
        ("s3", "uploads to S3."),
        ("c++", "written in C++, mostly"),
        ("C++", "needs C++17"),
        ("c#", "(C#)"),
        ("err_conn_reset", "got ERR_CONN_RESET"),
        ("conn", "got ERR_CONN_RESET"),
        ("user", "getUserById()"),
        ("getuserbyid", "api.getUserById(7)"),
        ("getuserbyid", "get_user_by_id"),
        ("server", "HTTPServer"),
        ("github", "GitHub-hosted runners"),
        ("url", "three URLs"),
        ("email", "by e-mail"),
        ("utf8", "UTF-8"),
        (UUID.upper(), f"job_{UUID}.log"),
        ("3f2b8c1e", f"trace={UUID}"),
        ("20413", "INV-20413"),
        ("nginx", "/var/log/nginx/error.log"),
        ("1.2.3", "v1.2.3"),
        ("3.11", "Python 3.11.7"),
        ("python", "python3.11"),
        ("10.0.0.1", "10.0.0.1:6379"),
        ("1000", "1,000 rows"),
        ("500", "after 500ms"),
        ("IT", "ask the IT desk"),
        ("wing A", "A is the oldest"),
        ("plan A", "We chose option A, at last"),
        ("US", "ships to the U.S. only"),
        ("to be or not to be", "To be, or not to be?"),
        ("it is on", "It is on."),
    ],
)
def test_finds(query, text):
    assert finds(query, text)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("C++", "C and C#"),
        ("C#", "C and C++"),
        ("S3", "S4 and 3"),
        ("IT", "it broke"),
        ("wing A", "A van came. A man left a box: A gift"),
        ("US", "tell us more"),
        ("汇率", "效率很高"),
        ("йод", "иод"),
        ("काम", "कम"),
        ("10.0.0.1", "10.0.0.2"),
        ("the cat", "the dog"),
    ],
)
def test_does_not_find(query, text):
    assert not finds(query, text)


def test_a_document_keeps_repeats_and_a_query_does_not():
    assert terms("retry the retries") == ["retri", "retri"]
    assert query_terms("retry the retries") == ["retri"]


def test_ids_cost_few_terms():
    assert terms(f"{UUID} ord_9f3a21bc x7Kq2mZp") == [UUID, "3f2b8c1e", "ord", "9f3a21bc", "x7kq2mzp"]


@pytest.mark.parametrize("text", ["", " \n", "?!", "--"])
def test_a_text_without_words_has_no_terms(text):
    assert terms(text) == query_terms(text) == []


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text() | st.text("aB1 _-.,'+#é汇的ก้"))
def test_a_text_has_every_term_of_itself_as_a_query(text):
    assert set(query_terms(text)) <= set(terms(text))
    assert all(term and " " not in term for term in terms(text))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text(st.characters(codec="ascii")))
def test_ascii_words_give_the_same_terms_beside_other_scripts(text):
    assert terms(f"word {text} é") == [*terms(f"word {text}"), "e"]


@pytest.mark.parametrize("unit", ["a", "aB", "1.", "a-", "\u0301\u0323", "汇", f"{UUID}-", "c++", "a."])
def test_the_longest_text_is_analyzed(unit):
    assert "needl" in terms(unit * (65_000 // len(unit.encode())) + " needle")


def test_the_cache_is_bounded(monkeypatch):
    known = analyzer.analyzer_for(analyzer.ENGLISH)._known
    monkeypatch.setattr(known, "_most", 10)
    numbers = [str(number) for number in range(7_000_000, 7_000_100)]
    assert terms(" ".join(numbers)) == numbers
    assert len(known) <= 10

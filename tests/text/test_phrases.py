import pytest

from fleetlore.text.phrases import holds, words


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("Jane Doe", "Ask JANE  DOE's lawyer"),
        ("Jane Doe", "https://crm.example/jane_doe?x=1"),
        ("Jane Doe", "“Jane\u00a0Doe™”"),
        ("Jane Doe", "\uff2a\uff41\uff4e\uff45 Do\u00ade"),
        ("Jose Munoz", "Jose\u0301 Muñoz"),
        ("Søren Łukasz Groß", "SOREN LUKASZ GROSS"),
        ("Ilker Yildiz", "İlker Y\u0131ld\u0131z"),
        ("Σοφία Παππάς", "ΣΟΦΙΑ ΠΑΠΠΑΣ"),
        ("O'Brien", "o\u2019brien"),
        ("+47 22 55", "Call 47-22-55."),
        ("王小明", "客户王小明要求退款"),
        ("Jane Doe", "客户Jane Doe要求退款"),
        ("김철수", "김철수는 고객이다"),
        ("ガス", "ｶﾞｽを使う"),
        ("محمد", "قال مُحَمَّد"),
        ("the who", "The Who"),
    ],
)
def test_it_is_found(phrase, text):
    assert holds([words(phrase)], [text])


@pytest.mark.parametrize(
    ("phrase", "texts"),
    [
        ("Jane Doe", ["Jane met Doe", "Doe Jane", "Jane Does", "Maryjane Doe", "janedoe"]),
        ("Jane Doe", ["Jane", "Doe"]),
        ("Ann", ["Anna", "planning", "Anné"]),
        ("4711", ["47110", "a4711", 14711]),
        ("राम", ["रामायण", "रमा"]),
        ("김철수", ["김철순"]),
        ("王小明", ["王明"]),
    ],
)
def test_it_is_not(phrase, texts):
    assert not holds([words(phrase)], texts)

"""Card numbers. One in ten numbers passes their checksum, so one also needs a card's word or its grouping."""

import re
from collections.abc import Iterator

# `re` compiles these on first use, which most commands never reach.
_NUMBER = (
    r"(?a)[2-6](?<![A-Za-z0-9].)(?<!\d[.,-].)"
    r"(?:\d{12,18}|(?<!\d\d .)\d{3}([ .\xa0-])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5})(?!\1\d{4}))"
    r"(?![A-Za-z0-9]|[.-]\d)"
)
_ISSUED = (
    r"(?:4\d|5[1-5]|2[3-6]|22(?=2[1-9]|[3-9])|27(?=[01]|20))\d{14}"  # Visa, Mastercard
    r"|3[47]\d{13}"  # American Express
    r"|(?:6011|6[25]\d\d|64[4-9]\d|35(?:2[89]|[3-8]\d))\d{12}"  # Discover, UnionPay, JCB
    r"|3(?:0[0-5]|[689]\d)\d{11}"  # Diners Club
)
_SELDOM_ISSUED = r"4\d{12}|(?:4\d|62)\d{17}|(?:220[0-4]|5[06-8]\d\d|6[37]\d\d)\d{12}"
_CARD_WORD = (
    r"(?<![a-z])(?:(?:credit|debit|master)?card(?:s|num|number|no)?|visa|amex|cc|pan|cv[cv]|tarjeta)(?![a-z])"
    r"|karte|carte|卡|カード|карт"
)
_OTHER_WORD = (
    r"(?<![a-z])(?:order(?:s|ed)?|ord|po|invoices?|inv|tracking|shipment|parcel|package|ticket|receipt|booking"
    r"|confirmation|reference|ref|transaction|txn|serial|imei|sku|commit|build|job|run|trace|case|id)"
    r"(?:[ _-]?(?:number|num|no|id))?(?![a-z])|订单号?|单号"
)
_OTHER_LABEL = rf"(?:{_OTHER_WORD})(?: is| was)?[\W_]{{0,5}}$"
_NEAR = 40  # characters


def card_numbers(text: str) -> Iterator[tuple[int, int]]:
    for found in re.finditer(_NUMBER, text):
        digits, (start, end) = found[0].replace(found[1] or " ", ""), found.span()
        is_usual = re.fullmatch(_ISSUED, digits)
        if not (is_usual or re.fullmatch(_SELDOM_ISSUED, digits)) or not _has_checksum(digits):
            continue
        before = text[max(0, start - _NEAR) : start].lower()
        around = f"{before} {text[end : end + _NEAR].lower()}"
        if label := re.search(_OTHER_LABEL, before):
            is_card = re.search(_CARD_WORD, before[max(0, label.start() - 6) :]) is not None  # "card id"
        elif re.search(_CARD_WORD, around):
            is_card = True
        else:
            stands_alone = not before.endswith(("#", "-", "_", "/"))
            is_card = bool(is_usual and stands_alone and found[1])
        if is_card:
            yield start, end


def _has_checksum(digits: str) -> bool:
    """Luhn's."""
    doubled = digits[-2::-2].translate(str.maketrans("0123456789", "0246813579"))
    return sum(map(int, digits[-1::-2] + doubled)) % 10 == 0

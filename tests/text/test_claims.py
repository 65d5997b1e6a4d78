import random

import pytest

from fleetlore.text.claim_words import BEING, CHANGES, ENDINGS, NUMBERS
from fleetlore.text.claims import claim_in, may_replace, replaces


def is_replaced(earlier, later):
    claims = claim_in(later), claim_in(earlier)
    return all(claims) and replaces(*claims)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("The bastion SSH port is 22", "The bastion SSH port is 2202"),
        ("The bastion SSH port is 22", "The bastion SSH port was changed from 22 to 2202 after the audit"),
        ("The standup is at 9:30", "Update: the standup has moved to 10:00"),
        ("The standup is on Monday", "The standup is on Tuesday now"),
        ("Dana lives in Oslo", "Dana moved to Bergen"),
        ("Dana works at Acme", "Dana now works at Globex as a buyer"),
        ("The CEO of Acme is Ines Roth", "Acme's new CEO is Omar Haddad"),
        ("Payment terms for Acme are net 30", "Payment terms for Acme are net 45"),
        (
            "The API rate limit is 100 requests a minute",
            "The API rate limit was raised to 500 requests a minute",
        ),
        ("The default branch is master", "The default branch is now main"),
        ("Dark mode is enabled", "Dark mode is disabled now"),
        ("Staging runs on Postgres 14", "Staging runs on Postgres 16"),
        ("Staging runs on Postgres 14", "Staging was upgraded to Postgres 16"),
        ("We use Jenkins for builds", "We no longer use Jenkins for builds"),
        ("We use Jenkins for builds", "We switched to Buildkite for builds"),
        ("The office is open on Saturdays", "The office is not open on Saturdays anymore"),
        ("The billing service is owned by Priya", "The billing service is now owned by Tom"),
        ("Dana prefers email", "Dana now prefers phone calls"),
        ("max_connections = 100", "max_connections = 250"),
        ("Der SSH-Port ist 22", "Der SSH-Port ist 2202"),
        ("Backups run at 02:00", "Backups run at 04:00"),
        ("The deploy script retries 3 times", "The deploy script retries 5 times"),
        ("Dana manages the Oslo office", "Dana no longer manages the Oslo office"),
        ("The wifi password is tulip42", "The wifi password was reset to orchid77"),
        ("We use Maven for releases", "Now we use Gradle for releases instead"),
        ("We use Maven for releases", "We switched from Maven to Gradle"),
        ("We use Maven for releases", "We replaced Maven with Gradle"),
        ("We use Maven for releases", "We use Gradle instead of Maven"),
        ("We use Maven for releases", "We stopped using Maven for releases"),
        ("We use Maven", "We don't use Maven any more."),
        ("The depot delivers to Leeds", "The depot has stopped delivering to Leeds"),
        ("The depot delivers to Leeds", "The depot no longer delivers to Leeds"),
        ("Dana works at Acme", "Dana left Acme"),
        ("Dana lives in Oslo", "Dana moved from Oslo to Bergen"),
        ("The lab is in building A", "The lab moved to building B"),
        ("The timeout is 30 seconds", "The timeout is 2 minutes"),
        ("The timeout was raised to 30 seconds", "The timeout is 45 seconds"),
        ("The team has three members", "The team has five members"),
        ("Pool size: 10", "Pool size: 25"),
        ("The left valve opens at 3 bar", "The left valve opens at 4 bar"),
    ],
)
def test_a_stated_change_or_another_number_replaces(earlier, later):
    assert is_replaced(earlier, later)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("The staging port is 22", "The production port is 2202"),
        ("Invoice 1001 is paid", "Invoice 1002 is unpaid"),
        ("Dana has 2 cats", "Dana has 3 dogs"),
        ("The port is 22 on web1", "The port is 22 on web2"),
        ("Dana likes tea", "Dana likes Bach"),
        ("The van is red", "The van is electric"),
        ("The timeout is 30 s for staging", "The timeout is 60 s for production"),
        ("The port is 22 on web1", "The port is 23 on web2"),
        ("The SSH port is 22", "The SSH port is 22 on every host"),
        ("The SSH port is 22", "The SSH port changed to 22"),
        ("The meeting is at 10:00", "The meeting is in Oslo"),
        ("Dana lives in Oslo", "Dana works at Acme"),
        ("Dana works at Acme", "Dana moved to Bergen"),
        ("The billing service is slow", "The billing service is written in Go"),
        ("The billing service uses Redis", "The billing service also uses Kafka"),
        ("The bastion is in Oslo", "The bastion is not patched"),
        ("Ticket 12 was closed by Ines", "Ticket 13 was closed by Ines"),
        ("Restart worker 1", "Restart worker 2"),
        ("The depot ships to Leeds", "The depot ships to York"),
        ("The depot ships to Leeds", "The depot now also ships to York"),
        ("The depot ships to Leeds", "The depot now ships to York instead of Hull"),
        ("The depot ships to Leeds", "The depot stopped shipping to York"),
        ("The billing service uses Redis", "The billing service uses Kafka"),
        ("The standup is on Monday", "Note: The standup is on Thursday"),
        ("Dana is 30 years old", "Dana is 180 cm tall"),
        ("Dana: it is 5 miles from the coast", "Dana: it is 9 miles from the coast"),
        ("The valve is on the roof", "The valve is on the left"),
        ("Dana works at Acme", "Dana left Oslo"),
        ("Dana now lives in Bergen", "Dana lives in Oslo"),
        ("We use Maven for releases", "We now use Gradle for tests"),
        ("Dana: I went to the lake with Tom", "Dana: I am now at the coast with Ines"),
    ],
)
def test_nothing_else_replaces(earlier, later):
    assert not is_replaced(earlier, later)


def test_the_quick_test_misses_no_text_that_reads_as_a_change():
    cues = [
        *sorted(CHANGES | ENDINGS),
        *NUMBERS.split(),
        "NOW",
        "no longer",
        "any more",
        "anymore",
        "instead",
    ]
    cues += ["new", "7", "v2", "x7", "é7", "7é", "٣", "Update:", "FYI,", "since May,"]
    plain = [*sorted(BEING), "The", "port", "runs", "from", "to", "with", "because", "not", "e.g."]
    gaps = [" "] * 20 + [". ", "! ", "? ", ";", ": ", "=", "-", "_", ", ", "\n", "\u00a0", "’"]
    draw, changes = random.Random(0), 0
    for _ in range(10_000):
        words = [*draw.choices(plain, k=draw.randint(2, 6)), draw.choice(cues)]
        draw.shuffle(words)
        text = "".join(word + draw.choice(gaps) for word in words)
        if (claim := claim_in(text)) and claim.may_replace:
            changes += 1
            assert may_replace(text), text
            assert not replaces(claim, claim), text
    assert changes > 1000

import pytest

from fleetlore.text.claims import claim_in, contradicts


def disagree(earlier, later):
    claims = claim_in(later), claim_in(earlier)
    return all(claims) and contradicts(*claims)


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
        ("The default branch is master", "The default branch is main"),
        ("Dark mode is enabled", "Dark mode is disabled"),
        ("Staging runs on Postgres 14", "Staging runs on Postgres 16"),
        ("Staging runs on Postgres 14", "Staging was upgraded to Postgres 16"),
        ("We use Jenkins for builds", "We no longer use Jenkins for builds"),
        ("We use Jenkins for builds", "We switched to Buildkite for builds"),
        ("The office is open on Saturdays", "The office is not open on Saturdays"),
        ("The billing service is owned by Priya", "The billing service is now owned by Tom"),
        ("Dana prefers email", "Dana now prefers phone calls"),
        ("max_connections = 100", "max_connections = 250"),
        ("Der SSH-Port ist 22", "Der SSH-Port ist 2202"),
        ("Backups run at 02:00", "Backups run at 04:00"),
        ("The deploy script retries 3 times", "The deploy script retries 5 times"),
        ("Dana manages the Oslo office", "Dana no longer manages the Oslo office"),
        ("The wifi password is tulip42", "The wifi password was reset to orchid77"),
    ],
)
def test_these_disagree(earlier, later):
    assert disagree(earlier, later)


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
    ],
)
def test_these_can_both_hold(earlier, later):
    assert not disagree(earlier, later)

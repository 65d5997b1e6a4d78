"""Recall in each language that has a stemmer, beside plain BM25 with that stemmer, on gettext catalogs.

Programs often have two messages that say nearly the same. Where their English originals are each other's
closest, the translation of one is a query, and that of the other is its answer.
"""

import argparse
import asyncio
import gettext
import heapq
import math
import re
import unicodedata
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import Stemmer

from benchmarks.common import open_bench, write_all
from fleetlore.contract.languages import STEMMED
from fleetlore.search.lexical.bm25 import K1, B

MOST_MESSAGES, FEWEST_QUERIES = 6000, 50


def stems(text, stemmer):
    runs = groupby(text.lower(), lambda character: unicodedata.category(character)[0] in "LMN")
    return stemmer.stemWords(["".join(run) for is_word, run in runs if is_word])


class BM25:
    def __init__(self, texts, language, k1=K1, b=B):
        self._stemmer, self._gains = Stemmer.Stemmer(language), defaultdict(dict)
        documents = [Counter(stems(text, self._stemmer)) for text in texts]
        mean = sum(document.total() for document in documents) / len(documents)
        having = Counter(term for document in documents for term in document)
        for number, document in enumerate(documents):
            for term, n in document.items():
                rarity = math.log(1 + (len(documents) - having[term] + 0.5) / (having[term] + 0.5))
                self._gains[term][number] = rarity * n / (n + k1 * (1 - b + b * document.total() / mean))

    def best(self, query, k):
        scores = Counter()
        for term in set(stems(query, self._stemmer)):
            scores.update(self._gains.get(term, {}))
        return heapq.nlargest(k, scores, key=lambda number: (scores[number], number))  # as recall breaks ties


def messages_in(folders, language):
    """Translations of whole sentences, by their originals, without placeholders and markup."""
    found = {}
    for file in sorted(file for folder in folders for file in folder.glob(f"**/{language}/LC_MESSAGES/*.mo")):
        with suppress(ValueError, OSError, IndexError), file.open("rb") as opened:
            for pair in gettext.GNUTranslations(opened)._catalog.items():
                if isinstance(pair[0], str) and not file.name.startswith("iso"):
                    original, translated = (re.sub(r"%\S+|<.*?>|{.*?}|_", "", text) for text in pair)
                    if 5 <= len(original.split()) <= 60 and translated.strip() and original != translated:
                        found[original] = " ".join(translated.split())
    distinct = {translated.casefold(): (original, translated) for original, translated in found.items()}
    return list(distinct.values())[:MOST_MESSAGES]


def task_from(messages):
    """Texts to store, and queries with the number of each one's answer."""
    english, stemmer = BM25([original for original, _ in messages], "en"), Stemmer.Stemmer("en")
    closest = [
        next((other for other in english.best(original, 2) if other != number), None)
        for number, (original, _) in enumerate(messages)
    ]
    answers = {}
    for number, other in enumerate(closest):
        if other is not None and number < other and closest[other] == number:
            one, two = (set(stems(messages[n][0], stemmer)) for n in (number, other))
            if 0.3 <= len(one & two) / len(one | two) <= 0.7:
                answers[number] = other
    stored = {number: text for number, (_, text) in enumerate(messages) if number not in answers}
    places = {number: place for place, number in enumerate(stored)}
    return list(stored.values()), [(messages[number][1], places[other]) for number, other in answers.items()]


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="with catalogs, such as /usr/share/locale")
    parser.add_argument("--languages", nargs="+", default=sorted(STEMMED - {"en", "nn", "no"}))
    options = parser.parse_args()
    print("The right message in the top 3\nlanguage queries   BM25  recall")
    async with open_bench() as bench:
        for language in options.languages:
            messages = messages_in(options.folders, language)
            texts, queries = task_from(messages) if messages else ([], [])
            if len(queries) < FEWEST_QUERIES:
                print(f"{language:8} too few messages")
                continue
            memory, plain = await bench.space(languages=[language]), BM25(texts, language.replace("nb", "no"))
            # Two writers take turns, so that no record is lifted by its neighbour.
            facts = [{"text": text, "agent_id": number % 2} for number, text in enumerate(texts)]
            ids = await write_all(memory, "remember", facts)
            theirs = sum(answer in plain.best(query, 3) for query, answer in queries) / len(queries)
            ours = 0
            for query, answer in queries:
                ours += ids[answer] in [hit.id for hit in (await memory.recall(query, k=3)).hits]
            print(f"{language:8} {len(queries):7} {theirs:6.3f} {ours / len(queries):7.3f}", flush=True)


if __name__ == "__main__":
    asyncio.run(main())

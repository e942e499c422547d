"""Rooms from labels alone, on a real home's scans, beside scikit-learn's classifiers."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier

from locant.matching.locator import Locator
from tests.bench.published import header, row
from tests.matching.homes import find3_home

DRAWS = 50


def hits(survey, test):
    """The share of rooms right by a forest, by k-NN and by `extended`; then its confidence."""
    peers = RandomForestClassifier(random_state=0), KNeighborsClassifier()
    rooms = [peer.fit(survey.dense(), survey.labels.room).predict(test.dense()) for peer in peers]
    guesses = [fix.guess or fix for fix in Locator(survey).locate_many(test)]
    rooms.append([fix.room for fix in guesses])
    confidence = np.mean([fix.confidence or 0 for fix in guesses])
    return [*(np.mean(test.labels.room == each) for each in rooms), confidence]


def main():
    header("Sources", "Random forest", "k-NN", "`extended`", "Its mean confidence")
    survey, test = find3_home()
    row("All", *(f"{each:.1%}" for each in hits(survey, test)))
    heard = np.bincount(survey.columns, minlength=len(survey.sources)) / len(survey)
    for name, least in (("Any three", 0), ("Three of those in most scans", 0.5)):
        rng = np.random.default_rng(0)
        choice = np.array(survey.sources)[heard > least]
        draws = (rng.choice(choice, 3, replace=False).tolist() for _ in range(DRAWS))
        table = [hits(survey.with_sources(three), test.with_sources(three)) for three in draws]
        row(name, *(f"{each:.1%}" for each in np.mean(table, axis=0)))


if __name__ == "__main__":
    main()

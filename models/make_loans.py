"""Generate loans.csv: 400 made-up loans, rated by a rule plus an analyst's slips. No real data is involved.

python models/make_loans.py [OUT.csv]
"""

import csv
import random
import sys
from pathlib import Path

RATINGS = ["D", "C", "B", "A"]
COLLATERAL = ["none", "partial", "full"]
REGIONS = ["north", "south"]
HEADER = ["loan", "region", "exposure", "income", "debt", "arrears", "collateral", "confirmed", "rating"]


def make_loan(number, uniform):
    income = 20 + 5 * int(12 * (uniform() + uniform()))
    debt = 5 + 5 * int(14 * uniform())
    arrears = int(4 * uniform() ** 3)
    collateral = int(3 * uniform())
    score = income / 40 - debt / 30 - 0.5 * arrears + 0.45 * collateral
    deserved = sum(score > cut for cut in (-0.2, 0.75, 1.7))
    rank = sum(score + 0.9 * (uniform() - uniform()) > cut for cut in (-0.2, 0.75, 1.7))
    if uniform() < 0.07:
        rank = int(4 * uniform())
    # The committee reviews B and C, and confirms only what the rule gives, so it never contradicts itself.
    confirmed = uniform() < 0.15 and rank == deserved and RATINGS[rank] in ("B", "C")
    return [
        f"L{number:03}",
        REGIONS[int(2 * uniform())],
        10 + 10 * int(30 * uniform() ** 2),
        income,
        f"{debt}%",
        arrears,
        COLLATERAL[collateral],
        "yes" if confirmed else "no",
        RATINGS[rank],
    ]


def main():
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("loans.csv")
    uniform = random.Random(0).random  # the one method whose stream Python keeps across versions
    with target.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(HEADER)
        writer.writerows(make_loan(number, uniform) for number in range(1, 401))


if __name__ == "__main__":
    main()

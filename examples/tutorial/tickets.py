"""Made-up support tickets for the first tutorial. Their true teams are known, as yours are not.

make            writes tickets.csv and new_tickets.csv into the current folder
answer FILE N   stands in for a reviewer: answers the first N rows of a to_review.csv
check FILE      counts the wrong labels in a table of tickets
"""

import argparse
import csv
import random
from datetime import date, timedelta
from pathlib import Path

Row = dict[str, str]

TOPICS = {
    "account": ["cannot log in", "forgot my password", "want to change my email address"],
    "billing": ["was charged twice", "need a copy of the invoice", "see a wrong amount on my card"],
    "shipping": ["am still waiting for my parcel", "got a damaged box", "have no tracking number"],
    "technical": ["see the app crash", "get an error when I upload", "cannot pair the speaker"],
}
OPENINGS = ["Hello, I", "Hi, I", "Good morning. I", "Sorry to ask, but I", "Since Monday I", "I"]
ENDINGS = ["Please help.", "Thanks.", "What can I do?", "It is urgent.", "Call me.", "Any news?"]
REFUND = "I want a refund."
ROWS = 2000


def ticket(number: int) -> tuple[Row, str]:
    """A ticket as it was filed, and its true team."""
    draw = random.Random(number)
    team = draw.choice(list(TOPICS))
    has_order = team in ("billing", "shipping")
    ending = REFUND if has_order and draw.random() < 0.4 else draw.choice(ENDINGS)
    # A careless rule sends every refund to billing, and people slip on one ticket in ten.
    filed = "billing" if ending == REFUND else team
    if draw.random() < 0.1:
        filed = draw.choice([other for other in TOPICS if other != filed])
    row = {
        "ticket": f"T-{1000 + number}",
        "opened": str(date(2026, 1, 1) + timedelta(draw.randrange(365))),
        "channel": draw.choice(["chat", "email", "phone"]),
        "order_value": f"{draw.uniform(5, 400):.2f}" if draw.random() < 0.4 + has_order / 2 else "",
        "message": f"{draw.choice(OPENINGS)} {draw.choice(TOPICS[team])}. {ending}",
        "team": filed,
    }
    return row, team


def true_team(row: Row) -> str:
    return ticket(int(row["ticket"].removeprefix("T-")) - 1000)[1]


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(path: Path, rows: list[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def make() -> None:
    rows = [ticket(number)[0] for number in range(ROWS + 3)]
    for row in rows[ROWS:]:
        del row["team"]
    write(Path("tickets.csv"), rows[:ROWS])
    write(Path("new_tickets.csv"), rows[ROWS:])


def answer(path: Path, count: int) -> None:
    rows = read(path)
    for row in rows[:count]:
        row["answer"] = true_team(row)
    write(path, rows)


def check(path: Path) -> None:
    rows = read(path)
    print(f"{sum(row['team'] != true_team(row) for row in rows)} of {len(rows)} labels are wrong")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("make").set_defaults(run=make)
    for run in (answer, check):
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        command.add_argument("path", type=Path)
        if run is answer:
            command.add_argument("count", type=int)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()

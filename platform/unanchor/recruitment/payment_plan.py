"""Who is to be paid what and who has to wait, within the budget."""

from dataclasses import dataclass, replace
from decimal import Decimal

from unanchor.recruitment.account import BONUS, PART, REWARD
from unanchor.recruitment.campaign import describe, moves_real_money, tariff_of
from unanchor.recruitment.money import ZERO, show
from unanchor.recruitment.pay_request import Decision, PayRequest, by_person, check
from unanchor.recruitment.payment_lines import SENDS, Line, lines_for
from unanchor.recruitment.providers.recruiter import Payer
from unanchor.recruitment.spending import Books
from unanchor.recruitment.standing import Standing
from unanchor.spelling import count
from unanchor.store.launches import Launch

PROMISED = (BONUS, REWARD, PART)
"""In the order in which a tight budget pays them. The first was set aside with the places."""


@dataclass(frozen=True)
class PaymentPlan:
    standing: Standing
    lines: list[Line]
    waiting: list[Line]
    committed: Decimal
    """Once the lines have been carried out."""
    spare: Decimal
    """What the budget has left for fees that turn out higher than quoted."""
    over_budget: list[str]
    """For each group of payments that the budget cannot cover, what it would take."""
    notes: list[str]

    @property
    def launch(self) -> Launch:
        return self.standing.launch

    @property
    def spends_real_money(self) -> bool:
        return moves_real_money(self.launch)

    @property
    def digest(self) -> str:
        """Line by line, so that people who finish meanwhile do not spoil a confirmation."""
        return ".".join([self.launch.mode, *(line.digest for line in self.lines)])

    def waiting_for(self, decision: Decision) -> list[Line]:
        return [line for line in self.waiting if decision in line.choices]

    @property
    def by_hand(self) -> list[Line]:
        """What the researcher has to pay, since no money moves through a link."""
        return [line for line in self.waiting if line.method == "by hand"]

    @property
    def by_hand_summary(self) -> str:
        total = show(sum((line.amount for line in self.by_hand), ZERO), self._currency)
        people = len({line.account.person for line in self.by_hand})
        return f"You owe {total} to {count(people, 'person', 'people')}"

    @property
    def _currency(self) -> str:
        return tariff_of(self.launch).currency

    @property
    def rows(self) -> list[tuple[str, str]]:
        paying = [line for line in self.lines if line.action in ("approve", "mark paid", *SENDS)]
        amount = sum((line.amount for line in paying), ZERO)
        gross = sum((_cost(self.launch, line) for line in paying), ZERO)
        rows = [
            ("Through", describe(self.launch)),
            ("Payments", f"{len(paying):,}, of {show(amount, self._currency)} together"),
            ("With fees and tax", show(gross, self._currency)),
        ]
        if (budget := self.launch.terms.budget) is not None:
            after = f"{self.committed:,.2f} of {show(budget, self._currency)}"
            rows.append(("Committed afterwards", after))
        return rows


def _cost(launch: Launch, line: Line) -> Decimal:
    return line.amount if line.method == "by hand" else tariff_of(launch).gross(line.amount)


def draw_up(
    standing: Standing, payer: Payer | None, request: PayRequest, listed_at: float | None
) -> PaymentPlan:
    request = by_person(request, standing.accounts)
    check(request, standing, payer)
    lines = [
        line
        for account in standing.accounts
        for line in lines_for(account, standing, request, listed_at)
    ]
    launch, budget = standing.launch, standing.launch.terms.budget
    sending: dict[str, list[Line]] = {purpose: [] for purpose in PROMISED}
    for line in filter(_sends, lines):
        sending.setdefault(line.purpose, []).append(line)
    books = _after(standing.books, [line for line in lines if not _sends(line)])
    held, over_budget, spare = set(), [], Decimal("Infinity")
    # Each purpose is paid in full or not at all, so that a slip in a list favours nobody.
    for purpose, group in sending.items():
        if not group:
            continue
        with_group = _after(books, group)
        needed = _needed(with_group, group)
        if budget is None or needed <= budget:
            books, spare = with_group, spare if budget is None else budget - needed
            continue
        held.add(purpose)
        over_budget.append(
            f'recruitment.budget: paying "{purpose}" to {count(len(group), "person", "people")} '
            "needs a budget of "
            f"{show(needed, tariff_of(launch).currency)}, not {budget:,.2f}, so none of "
            "them gets it."
        )
    lines = [
        line.waits("over the budget") if _sends(line) and line.purpose in held else line
        for line in lines
    ]
    return PaymentPlan(
        standing,
        [line for line in lines if line.action != "wait"],
        [line for line in lines if line.action == "wait"],
        books.committed,
        spare,
        over_budget,
        standing.notes + _bonus_notes(standing, request, lines),
    )


def _sends(line: Line) -> bool:
    return line.action in SENDS and not line.payment


def _after(books: Books, lines: list[Line]) -> Books:
    """As they will be once these lines have been carried out."""
    accounts, launch = {account.person: account for account in books.accounts}, books.launch
    for line in lines:
        if entry := line.entry(launch):
            account = accounts[entry.person].with_payments([entry])
            if line.action == "complete":
                account = replace(account, status="approved")
                launch = replace(launch, payable=launch.payable + 1)
            elif line.action == "reject":
                account = replace(account, status="rejected")
            accounts[entry.person] = account
    return Books(launch, list(accounts.values()))


def _needed(books: Books, group: list[Line]) -> Decimal:
    """The budget that a group takes, leaving room for the debts that come before it."""
    purpose = group[0].purpose
    if purpose not in PROMISED or any(purpose in line.account.grants for line in group):
        return books.committed
    earlier = PROMISED[: PROMISED.index(purpose) + 1]
    return books.reserved + sum(books.debts[each] for each in earlier)


def _bonus_notes(standing: Standing, request: PayRequest, lines: list[Line]) -> list[str]:
    notes = []
    if repeats := sum(any(map(each.has, request.bonuses_for(each))) for each in standing.accounts):
        have = count(repeats, "person already has", "people already have")
        notes.append(f"{have} this bonus. Give it a label to pay another.")
    held_over = {
        line.account.person
        for line in lines
        if line.action == "wait" and not line.payment and line.purpose in line.account.grants
    }
    if held_over:
        notes.append(
            f"This bonus is still waiting for {len(held_over):,} of them, and is not remembered: "
            "ask for it again later, in the same way."
        )
    return notes

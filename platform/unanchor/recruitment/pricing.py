"""What a number of participants costs."""

from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_UP, Decimal

from unanchor.recruitment.money import CENT, ZERO
from unanchor.study.settings.recruitment import RecruitmentSettings

DEFAULT_CURRENCY = "USD"


@dataclass(frozen=True)
class Tariff:
    """What a service adds to each payment, fees and tax together."""

    currency: str
    rate: Decimal = Decimal(0)
    rounding: str = ROUND_UP
    """Up, unless the service's own rule is known, so that a quote is never too low."""

    def fee(self, amount: Decimal) -> Decimal:
        if not amount or not self.rate:
            return ZERO
        return max(CENT, (amount * self.rate).quantize(CENT, self.rounding))

    def gross(self, amount: Decimal) -> Decimal:
        return amount + self.fee(amount)


@dataclass(frozen=True)
class Cost:
    currency: str
    rewards: Decimal
    bonuses: Decimal
    fees: Decimal
    """With tax."""

    @property
    def total(self) -> Decimal:
        return self.rewards + self.bonuses + self.fees


def cost_of_places(places: int, reward: Decimal, bonus: Decimal, tariff: Tariff) -> Cost:
    fees = tariff.fee(reward) + tariff.fee(bonus)
    return Cost(tariff.currency, places * reward, places * bonus, places * fees)


def estimate_cost(participants: int, settings: RecruitmentSettings) -> Cost | None:
    """The cost at `fee_percent`, asking no service. None when the study sets no reward."""
    if settings.reward is None:
        return None
    tariff = Tariff(settings.currency or DEFAULT_CURRENCY, settings.fee_percent / 100)
    return cost_of_places(participants, settings.reward, settings.bonus, tariff)


def hourly_rate(reward: Decimal, minutes: float) -> Decimal:
    return (reward * 60 / Decimal(str(minutes))).quantize(CENT, ROUND_DOWN)

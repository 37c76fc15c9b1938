"""What participants are offered, in sentences, for a preregistration or a report."""

from unanchor.recruitment.money import show
from unanchor.study.settings.recruitment import RecruitmentSettings


def describe_offer(offer: RecruitmentSettings, *, screens: bool) -> list[str]:
    """Only a recruitment service `screens` people by country and approval."""
    sentences = []
    if offer.reward is not None:
        currency = offer.currency or ""
        bonus = f", with a bonus of {show(offer.bonus, currency).strip()}" * bool(offer.bonus)
        time = f" for about {offer.minutes:g} minutes" if offer.minutes else ""
        sentences.append(f"The reward is {show(offer.reward, currency).strip()}{time}{bonus}.")
    limits = {
        f"in {', '.join(offer.countries)}": offer.countries,
        f"with over {offer.approval_above}% of their work approved": offer.approval_above,
        f"with {offer.approved_at_least} or more approved tasks": offer.approved_at_least,
    }
    if screens and (applied := [words for words, limit in limits.items() if limit]):
        sentences.append(f"Any recruitment service is to admit only people {', '.join(applied)}.")
    return sentences

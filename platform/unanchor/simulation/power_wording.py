"""What `power` plans for, in words."""

from unanchor.analysis.account import Plan
from unanchor.analysis.primary import OUTCOMES
from unanchor.analysis.report.formats import Format
from unanchor.simulation.power import Goal


def describe_goal(goal: Goal, plan: Plan, shown: Format) -> str:
    """Completes "power to find …"."""
    label, size = OUTCOMES[plan.primary].label, shown.change(goal.size)
    if not goal.condition:
        return f"{label}, of {size} {shown.unit}"
    return (
        f"a difference in {label} of {size} {shown.unit}, for {goal.condition} against "
        f"{plan.reference}"
    )


def describe_no_effect(goal: Goal, plan: Plan, shown: Format) -> str:
    outcome, size = OUTCOMES[plan.primary], f"{shown.change(goal.size)} {shown.unit}"
    hopeless = "so no number of participants can be recommended"
    if not goal.condition:
        return f"These raters are not expected to show {outcome.label}, {hopeless}: it is {size}."
    who = f"{goal.condition} is not" if plan.condition else "No condition is"
    verb = "gain on" if outcome.better else "differ from"
    which = "It differs" if plan.condition else f"The nearest, {goal.condition}, differs"
    return (
        f"{who} expected to {verb} {plan.reference} in {outcome.label} with these raters, "
        f"{hopeless}. {which} by {size}."
    )

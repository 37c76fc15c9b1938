"""Reading a participant's link as it really arrives, after mailers and survey tools."""

import re
from urllib.parse import parse_qsl

from unanchor.flow.arrival import Refusal

MAX_LINK_LENGTH = 4000

# A tracker may append "?utm_source=x" to a link that already has a query.
_SECOND_QUERY = re.compile(r"\?(?=[\w.-]+=|&|$)")
_ESCAPED_AMPERSANDS = re.compile(r"^(amp;)+")
_NOT_IDS = ("trial", "condition")
_PLACEHOLDER = re.compile(
    r"""
      .*(\{\{|\$\{).*                       # {{%PROLIFIC_PID%}}, ${e://Field/id}
    | \{.*\} | \[.*\] | <+[\w -]+>+ | \*\|.*\|\*
    | %.+% | \ufffd.*%                        # %SURVEY_CODE%; the %AC of %ACCESS_CODE% decodes
    | \$[A-Z_]+ | \#\w+\#
    | undefined | null | nil | (?-i:None|NaN)
    | ((your|participant|worker|user|subject)[ _-]?)?id | prolific_pid | survey_code
    """,
    re.IGNORECASE | re.VERBOSE,
)


def read_link(link: str) -> dict[str, str]:
    """The query's values. A placeholder that nobody filled in counts as missing.

    Everyone who was sent that link would otherwise be one participant.
    """
    if len(link) > MAX_LINK_LENGTH:
        raise Refusal("bad_link", 414)
    pairs = [
        (_ESCAPED_AMPERSANDS.sub("", name), value)
        for name, value in parse_qsl(_SECOND_QUERY.sub("&", link))
    ]
    is_signed = any(name == "invite" for name, _ in pairs)  # the researcher listed that very id
    return {
        name: value
        for name, value in pairs
        if is_signed or name in _NOT_IDS or not _PLACEHOLDER.fullmatch(value.strip())
    }

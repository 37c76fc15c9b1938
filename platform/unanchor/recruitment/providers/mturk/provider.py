from unanchor.recruitment.providers.mturk import client
from unanchor.recruitment.providers.mturk.arrival import PREVIEW, MTurkArrivalCheck
from unanchor.recruitment.providers.mturk.recruiter import MTURK_TARIFF, MTurkRecruiter
from unanchor.recruitment.providers.provider import Provider, Service

PROVIDER = Provider(
    "MTurk",
    "MTurk",
    MTurkRecruiter,
    Service(
        MTurkArrivalCheck,
        link_parameter="hitId",
        credentials="the AWS keys",
        has_credentials=client.has_credentials,
        exclusion_key="exclude_qualifications",
        is_preview=lambda query: query.get("assignmentId") == PREVIEW,
        tariff=MTURK_TARIFF,
        posts_elsewhere=True,
        live_warning=client.CLOSED,
    ),
)

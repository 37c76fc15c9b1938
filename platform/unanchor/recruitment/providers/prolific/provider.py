from unanchor.recruitment.providers.prolific import client
from unanchor.recruitment.providers.prolific.arrival import (
    ProlificArrivalCheck,
    find_workspace,
    is_preview,
)
from unanchor.recruitment.providers.prolific.recruiter import ProlificRecruiter, least_hourly
from unanchor.recruitment.providers.provider import Provider, Service

PROVIDER = Provider(
    "Prolific",
    "Prolific",
    ProlificRecruiter,
    Service(
        ProlificArrivalCheck,
        link_parameter="STUDY_ID",
        credentials=client.TOKEN_VARIABLE,
        has_credentials=client.has_credentials,
        exclusion_key="exclude_studies",
        least_hourly=least_hourly,
        is_preview=is_preview,
        find_account=find_workspace,
        takes_returns=True,
        reopens_by_new_place=True,
    ),
)

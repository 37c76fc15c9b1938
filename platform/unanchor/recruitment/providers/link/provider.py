from unanchor.recruitment.providers.link.recruiter import LinkRecruiter
from unanchor.recruitment.providers.provider import Provider

PROVIDER = Provider("links", "Links that I hand out", LinkRecruiter)

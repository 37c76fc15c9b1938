"""A participant's way through a study: enrolment, their items, and the stages."""

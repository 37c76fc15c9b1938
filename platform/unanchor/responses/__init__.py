"""Kinds of answer, shared by items, the quiz and the questionnaire."""

"""Seeded problems over every feature, with expected answers enumerated without symprob."""

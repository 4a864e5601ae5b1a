"""The search behind `best_rules`: pairs, then triples, then extensions of sound rules.

No rule that adds items to X => y scores above what X => y would score with no counter-example.
So the score of the last rule on the board gives each consequent a least count, and those counts
rise as the board fills.
"""

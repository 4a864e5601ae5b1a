"""SPRINT decision trees."""

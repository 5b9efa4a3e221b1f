"""Triggers and arguments as spans that an encoder selects."""

"""Structured event records from news documents."""

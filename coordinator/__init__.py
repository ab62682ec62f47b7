"""Splits jobs, schedules their tasks and chains the results."""

"""Draws a trace: its nodes are placed on a grid, joined by wires, and then given sizes."""

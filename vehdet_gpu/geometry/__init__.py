"""Boxes, and maps from one plane to another."""

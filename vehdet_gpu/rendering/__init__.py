"""Overhead pictures with known truth."""

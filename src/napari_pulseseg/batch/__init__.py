"""Recipes, and running them over files."""

"""Reads and checks users' files. Nothing here analyzes or writes."""

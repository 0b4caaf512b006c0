"""Runs distinct code through workers, in this process or on Ray, and keeps what they find."""

"""The record: writing it, reading it, and verifying a recomputation against it."""
